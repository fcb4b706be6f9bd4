import { DatabaseSync } from 'node:sqlite';
import type { RowBody } from '../../../shared/contract/agents/transcript';
import type { AgentRecord } from '../../agents/record';
import { databasePath } from '../../store/store';

export type OwnAgent = Pick<AgentRecord, 'id' | 'provider' | 'cwd'>;

export interface Ownership {
  agents: OwnAgent[];
  /** For a session that is or was an agent's, the offset in its file up to which it counts as an outside one. */
  limits: Map<string, number>;
}

/** The indexer's view of Muster's own database, which it only reads. */
export class OwnRows {
  private readonly db: DatabaseSync;

  constructor(home: string) {
    this.db = new DatabaseSync(databasePath(home), { readOnly: true, timeout: 5000 });
  }

  ownership(): Ownership {
    const sql = `SELECT id, record ->> 'provider' AS provider, record ->> 'cwd' AS cwd, record ->> 'sessions' AS sessions,
                 record ->> 'adopted' AS adopted, archive FROM agents WHERE record ->> 'mirror' IS NULL`;
    const stored = this.db.prepare(sql).all() as (OwnAgent & {
      sessions: string;
      adopted: string | null;
      archive: string | null;
    })[];
    const limits = new Map(
      this.db
        .prepare('SELECT id FROM forgotten_sessions')
        .all()
        .map(({ id }) => [id as string, 0]),
    );
    for (const agent of stored) {
      const adopted = JSON.parse(agent.adopted ?? 'null') as AgentRecord['adopted'];
      for (const { id } of JSON.parse(agent.sessions) as AgentRecord['sessions']) {
        if (id !== adopted?.sessionId) limits.set(id, 0);
        // An adopted session is the user's own again once its agent has been removed.
        else if (agent.archive === null) limits.set(id, adopted.offset);
      }
    }
    return { agents: stored.map(({ id, provider, cwd }) => ({ id, provider, cwd })), limits };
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
    return stored.map(({ body, text, ...place }) => ({
      ...place,
      body: JSON.parse(body) as RowBody,
      detail: text ?? undefined,
    }));
  }
}
