import { deflateSync, inflateSync } from 'node:zlib';
import type { Database } from './database';

export class JobTable<Job extends { id: string; agentId?: string }> {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  /** Oldest first. */
  all(): Job[] {
    const stored = this.db.all<{ record: string }>('SELECT record FROM jobs ORDER BY rowid');
    return stored.map(({ record }) => JSON.parse(record) as Job);
  }

  save(job: Job): void {
    const sql =
      'INSERT INTO jobs VALUES (?1, ?2, ?3, NULL) ON CONFLICT (id) DO UPDATE SET record = ?3 WHERE record != ?3';
    this.db.run(sql, job.id, job.agentId ?? null, JSON.stringify(job));
  }

  remove(id: string): void {
    this.db.run('DELETE FROM jobs WHERE id = ?', id);
  }

  screen<Screen>(id: string): Screen | undefined {
    const { screen } = this.db.get<{ screen: Uint8Array | null }>('SELECT screen FROM jobs WHERE id = ?', id) ?? {};
    return screen ? (JSON.parse(inflateSync(screen).toString()) as Screen) : undefined;
  }

  saveScreen(id: string, screen: object): void {
    this.db.run('UPDATE jobs SET screen = ? WHERE id = ?', deflateSync(JSON.stringify(screen), { level: 1 }), id);
  }
}
