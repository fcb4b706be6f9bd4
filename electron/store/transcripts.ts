import { z } from 'zod';
import {
  type Row,
  type RowBody,
  type RowPage,
  rowBodySchema,
  type Todo,
} from '../../shared/contract/agents/transcript';
import { MAX_DETAIL_CHARS } from '../../shared/contract/limits';
import type { Database } from './database';
import type { Records } from './records';

const HISTORY_MESSAGES = 50;

/** Starts the id of a message that Muster wrote in the user's name. */
export const GENERATED = 'generated:';

interface StoredRow {
  id: number;
  agent_id: string;
  seq: number;
  key: string;
  rev: number;
  at: number;
  body: string;
}

/** A body is checked but not rebuilt: its JSON is compared with the stored text, so its keys must keep their order. */
const storedBodySchema = z.custom<RowBody>((body) => rowBodySchema.safeParse(body, { jitless: true }).success);

const UNREADABLE: RowBody = { kind: 'note', text: 'This row cannot be read.' };

/** Rows are upserted by a key that their source defines, so reading a source twice never doubles one. */
export class Transcripts {
  private readonly db: Database;
  private readonly records: Records;

  constructor(db: Database, records: Records) {
    this.db = db;
    this.records = records;
  }

  /** Returns the row if it is new or has changed. */
  upsert(agentId: string, key: string, row: { at: number; body: RowBody; detail?: string }): Row | undefined {
    const body = JSON.stringify(row.detail ? { ...row.body, hasDetail: true } : row.body);
    const stored = this.db.get<StoredRow>(
      `INSERT INTO transcript_rows (agent_id, seq, key, rev, at, body, is_active)
       VALUES (?1, (SELECT coalesce(max(seq), 0) + 1 FROM transcript_rows WHERE agent_id = ?1), ?2, 1, ?3, ?4, ?5)
       ON CONFLICT (agent_id, key) DO UPDATE SET rev = rev + 1, body = ?4, is_active = ?5 WHERE body != ?4
       RETURNING *`,
      agentId,
      key,
      Math.round(row.at),
      body,
      Number(row.body.kind === 'tool' && row.body.state === 'active'),
    );
    if (stored && row.detail) {
      const cut = row.detail.length - MAX_DETAIL_CHARS;
      const half = MAX_DETAIL_CHARS / 2;
      const text =
        cut > 0 ? `${row.detail.slice(0, half)}\n… ${cut} characters were cut\n${row.detail.slice(-half)}` : row.detail;
      this.db.run('INSERT OR REPLACE INTO row_details VALUES (?, ?)', stored.id, text);
    }
    return stored && { seq: stored.seq, at: stored.at, rev: stored.rev, ...JSON.parse(body) };
  }

  find(agentId: string, key: string): RowBody | undefined {
    const stored = this.db.get<StoredRow>('SELECT * FROM transcript_rows WHERE agent_id = ? AND key = ?', agentId, key);
    return stored && this.toBody(stored);
  }

  seqOf(agentId: string, key: string): number | undefined {
    return this.db.get<StoredRow>('SELECT seq FROM transcript_rows WHERE agent_id = ? AND key = ?', agentId, key)?.seq;
  }

  lastSeq(agentId: string): number {
    return this.db.get<StoredRow>('SELECT max(seq) AS seq FROM transcript_rows WHERE agent_id = ?', agentId)?.seq ?? 0;
  }

  /** The user's last messages, newest first. */
  history(agentId: string): string[] {
    const sql = `SELECT body ->> 'text' AS text FROM transcript_rows INDEXED BY own_messages
                 WHERE agent_id = ? AND body ->> 'from' = 'user' ORDER BY seq DESC LIMIT ?`;
    return [...new Set(this.db.all<{ text: string }>(sql, agentId, HISTORY_MESSAGES).map(({ text }) => text))];
  }

  /** The user's own messages that reached the agent after row `seq`, oldest first. Those that Muster wrote are left out. */
  promptsSince(agentId: string, seq: number): { text: string; seq: number }[] {
    const sql = `SELECT body ->> 'text' AS text, seq FROM transcript_rows INDEXED BY own_messages
                 WHERE agent_id = ? AND body ->> 'from' = 'user' AND key NOT LIKE 'message:${GENERATED}%'
                 AND body ->> '$.receipt.state' NOT IN ('queued', 'dropped', 'failed')
                 AND coalesce(body ->> 'after', seq) >= ?
                 ORDER BY seq LIMIT ${HISTORY_MESSAGES}`;
    return this.db.all(sql, agentId, seq);
  }

  /** The tool calls of the turn that ends in row `seq`. */
  callsOfTurn(agentId: string, seq: number): Extract<Row, { kind: 'tool' }>[] {
    const sql = `SELECT * FROM transcript_rows WHERE agent_id = ?1 AND seq < ?2 AND body ->> 'kind' = 'tool'
                 AND body ->> 'job' IS NULL AND seq > coalesce((SELECT seq FROM transcript_rows
                   WHERE agent_id = ?1 AND seq < ?2 AND body ->> 'kind' = 'turn' ORDER BY seq DESC LIMIT 1), 0)`;
    return this.db.all<StoredRow>(sql, agentId, seq).map(this.toRow) as Extract<Row, { kind: 'tool' }>[];
  }

  /** The last messages that are not the user's, newest first. */
  teamMessages(agentId: string, limit: number): Row[] {
    const sql = `SELECT * FROM transcript_rows INDEXED BY team_messages
                 WHERE agent_id = ? AND body ->> 'from' != 'user' ORDER BY seq DESC LIMIT ?`;
    return this.db.all<StoredRow>(sql, agentId, limit).map(this.toRow);
  }

  /** What the agent itself said last in its last turn, which has ended. */
  lastWords(agentId: string): string | undefined {
    const sql = `SELECT * FROM transcript_rows WHERE agent_id = ? AND body ->> 'kind' IN ('said', 'turn')
                 AND body ->> 'parent' IS NULL ORDER BY seq DESC LIMIT 2`;
    const [, before] = this.db.all<StoredRow>(sql, agentId).map(this.toBody);
    return before?.kind === 'said' ? before.text : undefined;
  }

  /** The to-do list as the agent itself left it in its last turn, which has ended. */
  lastTodos(agentId: string): Todo[] {
    const sql = `SELECT * FROM transcript_rows WHERE agent_id = ? AND body ->> 'parent' IS NULL
                 AND (body ->> 'kind' = 'turn' OR body -> 'todos' IS NOT NULL) ORDER BY seq DESC LIMIT 2`;
    const [, before] = this.db.all<StoredRow>(sql, agentId).map(this.toBody);
    return (before?.kind === 'note' && before.todos) || [];
  }

  /** Gives an agent with no rows those of another up to `seq`, but for messages that had not gone by then. */
  copy(fromAgentId: string, toAgentId: string, seq: number): void {
    this.db.run(
      `INSERT INTO transcript_rows (agent_id, seq, key, rev, at, body, is_active)
       SELECT ?2, seq, key, rev, at, json_remove(body, '$.checkpoint'), 0 FROM transcript_rows WHERE agent_id = ?1 AND seq <= ?3
       AND coalesce(body ->> '$.receipt.state', 'delivered') = 'delivered' AND coalesce(body ->> 'after', 0) < ?3`,
      fromAgentId,
      toAgentId,
      seq,
    );
    this.db.run(
      `INSERT INTO row_details SELECT copy.id, text FROM transcript_rows copy
       JOIN transcript_rows source ON source.agent_id = ?1 AND source.seq = copy.seq
       JOIN row_details ON row_id = source.id WHERE copy.agent_id = ?2`,
      fromAgentId,
      toAgentId,
    );
  }

  /** What all of an agent's turns have taken. */
  totals(agentId: string): { durationMs: number; costUsd: number } {
    const sql = `SELECT total(body ->> 'durationMs') AS durationMs, total(body ->> 'costUsd') AS costUsd
                 FROM transcript_rows WHERE agent_id = ? AND body ->> 'kind' = 'turn'`;
    return this.db.get(sql, agentId) as { durationMs: number; costUsd: number };
  }

  /** The keys of tool calls that have not finished. */
  activeKeys(agentId: string): string[] {
    const sql = 'SELECT key FROM transcript_rows INDEXED BY active_rows WHERE agent_id = ? AND is_active';
    return this.db.all<StoredRow>(sql, agentId).map(({ key }) => key);
  }

  page(agentId: string, { before, after, limit }: { before?: number; after?: number; limit: number }): RowPage {
    const stored = this.db.all<StoredRow>(
      `SELECT * FROM transcript_rows WHERE agent_id = ? AND seq > ? AND seq < ?
       ORDER BY seq ${after === undefined ? 'DESC' : 'ASC'} LIMIT ?`,
      agentId,
      after ?? 0,
      before ?? Number.MAX_SAFE_INTEGER,
      limit,
    );
    const rows = stored.map(this.toRow).sort((a, b) => a.seq - b.seq);
    const first = rows[0]?.seq ?? 1;
    const late = this.db.all<StoredRow>(
      `SELECT * FROM transcript_rows INDEXED BY late_rows
       WHERE agent_id = ?1 AND body ->> 'after' BETWEEN ?2 AND ?3 AND seq < ?2`,
      agentId,
      first,
      rows.at(-1)?.seq ?? 0,
    );
    const earlier = this.db.get('SELECT 1 FROM transcript_rows WHERE agent_id = ? AND seq < ? LIMIT 1', agentId, first);
    return { rows, hasEarlier: earlier !== undefined, late: late.map(this.toRow) };
  }

  detail(agentId: string, seq: number): string | undefined {
    const sql = 'SELECT text FROM row_details JOIN transcript_rows ON id = row_id WHERE agent_id = ? AND seq = ?';
    return this.db.get<{ text: string }>(sql, agentId, seq)?.text;
  }

  private readonly toBody = ({ agent_id: agentId, seq, body }: StoredRow): RowBody =>
    this.records.parse({ subject: `row ${seq} of the agent ${agentId}`, agentId }, storedBodySchema, body) ??
    UNREADABLE;

  private readonly toRow = (stored: StoredRow): Row => {
    const { seq, at, rev } = stored;
    return { seq, at, rev, ...this.toBody(stored) };
  };
}
