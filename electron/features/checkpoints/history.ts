import type { TurnCheckpoint } from '../../../shared/contract/checkpoints/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Git } from '../../git/run';
import type { SnapshotStore } from '../../git/store';
import { type Checkpoint, type History, historySchema, objectsIn } from './checkpoint';

const MAX_CHECKPOINTS = 50;
const MAX_AGE_MS = 30 * 86_400_000;

const isRecent = ({ at }: Checkpoint): boolean => Date.now() - at < MAX_AGE_MS;
const ownerOf = (agentId: string): string => `agents/${agentId}/checkpoints`;

/** Shows on a turn's last row whether it can be undone. `fields` are the row's other fields to set. */
export function markTurnRow(
  agent: AgentHandle,
  key: string,
  checkpoint: TurnCheckpoint,
  fields?: { files: string[] },
): void {
  const body = agent.transcript.findRow(key);
  if (body?.kind === 'turn') agent.report({ type: 'row', key, body: { ...body, ...fields, checkpoint } });
}

/** Each agent's stored checkpoints, and the git objects that they need. */
export class CheckpointHistory {
  private readonly agents: Agents;
  private readonly objects: SnapshotStore;
  private readonly slice: Slice<History, History>;

  constructor(agents: Agents, objects: SnapshotStore) {
    const empty: History = { list: [] };
    this.agents = agents;
    this.objects = objects;
    this.slice = agents.slice('checkpoints', historySchema, { empty, isLazy: true });
  }

  of(agent: AgentHandle): History {
    return this.slice.get(agent);
  }

  /** The time now, or a little later if one of the agent's checkpoints has that id. */
  nextId(agent: AgentHandle): number {
    return Math.max(Date.now(), (this.of(agent).list.at(-1)?.at ?? 0) + 1);
  }

  /** Also drops the checkpoints that are too many or too old. */
  update(agent: AgentHandle, fields: Partial<History>): void {
    if (agent.isDisposed) return;
    const history = { ...this.of(agent), ...fields };
    const list = history.list.slice(-MAX_CHECKPOINTS).filter(isRecent);
    this.slice.set(agent, { ...history, list });
    for (const { row } of history.list.filter((each) => !list.includes(each)))
      if (row) markTurnRow(agent, row.key, { state: 'none', reason: 'it is too old' });
  }

  /** The agent may be an archived one. */
  objectsOf(agentId: string): string[] {
    return objectsIn(this.slice.readStored(agentId));
  }

  /** Makes the snapshot store hold exactly the objects that the history names. It copies new ones from `source`. */
  keepObjects(agentId: string, source: Git | undefined): Promise<void> {
    return this.objects.keep(ownerOf(agentId), source, () => this.objectsOf(agentId));
  }

  releaseObjects(agentId: string): Promise<void> {
    return this.objects.release(ownerOf(agentId));
  }

  /** Drops the checkpoints that are too old, those of archived agents too. */
  async pruneAll(isClosed: () => boolean): Promise<void> {
    for (const [id, history] of this.slice.allStored()) {
      if (history.list.every(isRecent) || isClosed()) continue;
      const agent = this.agents.get(id);
      if (agent) this.update(agent, {});
      else if (this.agents.archived.has(id))
        this.slice.writeStored(id, { ...history, list: history.list.filter(isRecent) });
      await this.keepObjects(id, undefined);
    }
  }
}
