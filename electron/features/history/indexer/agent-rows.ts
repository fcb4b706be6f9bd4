import { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { type RowBody, rowBodySchema } from '../../../../shared/contract/agents/transcript';
import { parseJson } from '../../../platform/lines';
import { databasePath } from '../../../store/store';
import { ADOPTED_SLICE, adoptedSchema } from '../adopted';

export const indexedAgentSchema = z.object({ id: z.string(), provider: z.string(), cwd: z.string() });

/** The part of an agent's record that the indexer uses. */
const recordSchema = indexedAgentSchema.extend({ kind: z.string(), sessions: z.array(z.object({ id: z.string() })) });

export interface Ownership {
  agents: z.infer<typeof indexedAgentSchema>[];
  /** For a session that is or was an agent's, the offset in its file up to which it counts as an outside session. */
  limits: Map<string, number>;
}

/** The indexer's read-only view of Muster's own database. */
export class AgentRows {
  private readonly db: DatabaseSync;

  constructor(home: string) {
    this.db = new DatabaseSync(databasePath(home), { readOnly: true, timeout: 5000 });
  }

  /** Leaves out mirrors, and records that cannot be read. The host reports those. */
  ownership(): Ownership {
    const sql = `SELECT record, archive, value AS adopted
                 FROM agents LEFT JOIN agent_data ON agent_id = id AND key = ?`;
    const stored = this.db.prepare(sql).all(ADOPTED_SLICE) as {
      record: string;
      archive: string | null;
      adopted: string | null;
    }[];
    const forgotten = this.db.prepare('SELECT id FROM forgotten_sessions').all() as { id: string }[];
    const ownership: Ownership = { agents: [], limits: new Map(forgotten.map(({ id }) => [id, 0])) };
    for (const row of stored) {
      const record = recordSchema.safeParse(parseJson(row.record)).data;
      if (!record || record.kind === 'mirror') continue;
      const adopted = row.adopted === null ? undefined : adoptedSchema.safeParse(parseJson(row.adopted)).data;
      ownership.agents.push({ id: record.id, provider: record.provider, cwd: record.cwd });
      for (const { id } of record.sessions) {
        if (id !== adopted?.sessionId) ownership.limits.set(id, 0);
        // An adopted session is the user's own again once its agent has been removed.
        else if (row.archive === null) ownership.limits.set(id, adopted.offset);
      }
    }
    return ownership;
  }

  after(agentId: string, seq: number, limit: number): { seq: number; at: number; body: RowBody; detail?: string }[] {
    const sql = `SELECT seq, at, body, text FROM transcript_rows LEFT JOIN row_details ON row_id = id
                 WHERE agent_id = ? AND seq > ? ORDER BY seq LIMIT ?`;
    const stored = this.db.prepare(sql).all(agentId, seq, limit) as {
      seq: number;
      at: number;
      body: string;
      text: string | null;
    }[];
    return stored.map(({ body, text, ...position }) => ({
      ...position,
      body: rowBodySchema.safeParse(JSON.parse(body)).data ?? { kind: 'note', text: '' },
      detail: text ?? undefined,
    }));
  }
}
