import type { TurnCheckpoint } from '../../../shared/contract/checkpoints/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { AgentObjects, KeepObjects } from './agent-objects';
import { type Checkpoint, type History, historySchema, objectsIn } from './checkpoint';

const MAX_CHECKPOINTS = 50;
const MAX_AGE_MS = 30 * 86_400_000;

const isRecent = ({ at }: Checkpoint): boolean => Date.now() - at < MAX_AGE_MS;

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
  readonly keepObjects: KeepObjects;
  private readonly agents: Agents;
  private readonly slice: Slice<History, History>;

  constructor(agents: Agents, objects: AgentObjects) {
    const empty: History = { list: [] };
    this.agents = agents;
    this.slice = agents.slice('checkpoints', historySchema, { empty, isLazy: true });
    this.keepObjects = objects.addSlice(this.slice, objectsIn);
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
