import type { Database } from './database';

export interface Unsent {
  seq: number;
  id: string;
  subject: string;
  payload: string;
}

/** What a host has yet to hand to the mesh, what it has had from there, and what it expects word of. */
export class MeshMail {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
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

  /** False if it has been seen before. */
  see(key: string): boolean {
    const sql = 'INSERT INTO mesh_seen VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING at';
    return this.db.get(sql, key, Date.now()) !== undefined;
  }

  saveSent<Sent extends { id: string; key?: string; isOpen: boolean }>(sent: Sent): void {
    const sql = `INSERT INTO mesh_sent VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (id) DO UPDATE SET is_open = ?4, record = ?5`;
    this.db.run(sql, sent.id, sent.key ?? null, Date.now(), Number(sent.isOpen), JSON.stringify(sent));
  }

  findSent<Sent>(column: 'id' | 'key', value: string | undefined): Sent | undefined {
    return this.sent<Sent>(`SELECT record FROM mesh_sent WHERE ${column} = ?`, value ?? null)[0];
  }

  openSent<Sent>(): Sent[] {
    return this.sent('SELECT record FROM mesh_sent INDEXED BY open_mesh_sent WHERE is_open');
  }

  sentTo<Sent>(peer: string): Sent[] {
    return this.sent(`SELECT record FROM mesh_sent WHERE record ->> '$.to.peer' = ?`, peer);
  }

  forgetBefore(time: number): void {
    for (const table of ['mesh_seen', 'mesh_sent']) this.db.run(`DELETE FROM ${table} WHERE at < ?`, time);
  }

  /** For a host that leaves its space. */
  clear(): void {
    for (const table of ['mesh_unsent', 'mesh_sent', 'mesh_peers', 'mesh_offers', 'mesh_notes'])
      this.db.run(`DELETE FROM ${table}`);
  }

  private sent<Sent>(sql: string, ...values: (string | null)[]): Sent[] {
    return this.db.all<{ record: string }>(sql, ...values).map(({ record }) => JSON.parse(record) as Sent);
  }
}
