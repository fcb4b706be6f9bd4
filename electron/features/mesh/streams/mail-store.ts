import { z } from 'zod';
import { replyTargetSchema } from '../../../agents/outbox-entry';
import type { Database } from '../../../store/database';
import type { Records } from '../../../store/records';
import { payloadSchemas } from './payloads';

interface Unsent {
  seq: number;
  id: string;
  subject: string;
  payload: string;
}

/** A message or a post that this host has sent, kept to match receipts and answers with. A stored format. */
const sentMessageSchema = z.object({
  id: z.string(),
  /** Sending again with the same key sends nothing. */
  key: z.string().optional(),
  /** Absent for a post, which any member may answer. */
  to: z.object({ peer: z.string(), agentId: z.string(), name: z.string() }).optional(),
  /** The agent that sent it. Absent for the user. */
  askerId: z.string().optional(),
  /** The replies that the asker owes again once it has the answer. They stay on this host, so no peer can forge them. */
  pendingReplies: z.array(replyTargetSchema),
  receipt: payloadSchemas.receipt.pick({ state: true, reason: true, code: true }).optional(),
  /** A task is waiting for the answer. */
  isOpen: z.boolean(),
});
export type SentMessage = z.infer<typeof sentMessageSchema>;

/** The payloads that the server does not have yet, the ids of those received, and the messages that were sent. */
export class MailStore {
  private readonly db: Database;
  private readonly records: Records;

  constructor(db: Database, records: Records) {
    this.db = db;
    this.records = records;
  }

  addUnsent({ id, subject, payload }: Omit<Unsent, 'seq'>): void {
    this.db.run('INSERT INTO mesh_unsent (id, subject, payload) VALUES (?, ?, ?)', id, subject, payload);
  }

  nextUnsent(): Unsent | undefined {
    return this.db.get('SELECT * FROM mesh_unsent ORDER BY seq LIMIT 1');
  }

  removeUnsent({ seq }: Unsent): void {
    this.db.run('DELETE FROM mesh_unsent WHERE seq = ?', seq);
  }

  countUnsent(): number {
    return this.db.get<{ count: number }>('SELECT count(*) AS count FROM mesh_unsent')?.count ?? 0;
  }

  /** Returns false if this payload has been received before. */
  markReceived(peer: string, id: string): boolean {
    const sql = 'INSERT INTO mesh_seen VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING at';
    return this.db.get(sql, `${peer} ${id}`, Date.now()) !== undefined;
  }

  saveSent(sent: SentMessage): void {
    const sql = `INSERT INTO mesh_sent VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (id) DO UPDATE SET is_open = ?4, record = ?5`;
    this.db.run(sql, sent.id, sent.key ?? null, Date.now(), Number(sent.isOpen), JSON.stringify(sent));
  }

  findSent(id: string | undefined): SentMessage | undefined {
    return this.readSent('WHERE id = ?', id ?? null)[0];
  }

  /** This works even if the record cannot be read, so that the message is not sent twice. */
  sentIdOf(key: string | undefined): string | undefined {
    return this.db.get<{ id: string }>('SELECT id FROM mesh_sent WHERE key = ?', key ?? null)?.id;
  }

  /** Returns the message or post that the peer answers, and stops waiting for it. Undefined if it was for another peer. */
  markAnswered(id: string | undefined, peer: string): SentMessage | undefined {
    const sent = this.findSent(id);
    if (!sent || (sent.to && sent.to.peer !== peer)) return undefined;
    this.saveSent({ ...sent, isOpen: false });
    return sent;
  }

  openSent(): SentMessage[] {
    return this.readSent('INDEXED BY open_mesh_sent WHERE is_open');
  }

  sentTo(peer: string): SentMessage[] {
    return this.readSent(`WHERE iif(json_valid(record), record ->> '$.to.peer', NULL) = ?`, peer);
  }

  deleteOlderThan(time: number): void {
    for (const table of ['mesh_seen', 'mesh_sent']) this.db.run(`DELETE FROM ${table} WHERE at < ?`, time);
  }

  /** Commits a change of the mail together with its effects. */
  transaction(change: () => void): void {
    this.db.transaction(change);
  }

  private readSent(condition: string, ...values: (string | null)[]): SentMessage[] {
    return this.db
      .all<{ id: string; record: string }>(`SELECT id, record FROM mesh_sent ${condition}`, ...values)
      .flatMap(
        ({ id, record }) =>
          this.records.parse({ subject: `the message ${id} to another host` }, sentMessageSchema, record) ?? [],
      );
  }
}
