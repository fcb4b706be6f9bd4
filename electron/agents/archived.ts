import { z } from 'zod';
import type { ArchiveMark } from '../store/agents';
import type { Store } from '../store/store';
import type { Hooks } from './hooks';
import { type AgentRecord, recordSchema } from './record';

const markSchema: z.ZodType<ArchiveMark> = z.object({ id: z.string(), at: z.number() });

export type ArchivedAgent = ArchiveMark & { record: AgentRecord };

/** The records of removed agents. Their rows and slices stay in the database under the same id. */
export class ArchivedAgents {
  private readonly store: Store;
  private readonly hooks: Hooks;

  constructor(store: Store, hooks: Hooks) {
    this.store = store;
    this.hooks = hooks;
  }

  /** Newest first. */
  all(): ArchivedAgent[] {
    return this.read().sort((a, b) => b.at - a.at);
  }

  get(agentId: string): ArchivedAgent | undefined {
    return this.read(agentId)[0];
  }

  /** Also one whose record cannot be read. */
  has(agentId: string): boolean {
    return this.store.agents.archived(agentId).length > 0;
  }

  update(agentId: string, fields: Partial<Pick<AgentRecord, 'workspaceId' | 'cwd' | 'settings'>>): void {
    const archived = this.get(agentId);
    if (!archived) return;
    const { record, ...mark } = archived;
    this.store.agents.archive({ ...record, ...fields }, mark);
  }

  /** Deletes an agent with its transcript. Its sessions are kept out of the history, unless it is a mirror or a feature keeps them. */
  erase({ id, kind, sessions }: AgentRecord): void {
    const isKept = (sessionId: string): boolean =>
      kind === 'mirror' || this.hooks.run('keepsSession', id, sessionId).includes(true);
    this.store.eraseAgent(
      id,
      sessions.map((session) => session.id).filter((sessionId) => !isKept(sessionId)),
    );
  }

  private read(agentId?: string): ArchivedAgent[] {
    const { agents, records } = this.store;
    return agents.archived(agentId).flatMap((row) => {
      const name = { subject: `the archived agent ${row.id}`, agentId: row.id };
      const mark = records.parse(name, markSchema, row.archive);
      const record = mark && records.parse(name, recordSchema, row.record);
      return mark && record ? { ...mark, record } : [];
    });
  }
}
