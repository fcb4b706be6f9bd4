import { deflateSync, inflateSync } from 'node:zlib';
import { lastScreenSchema } from '../agents/viewers';
import type { LastScreen } from '../keeper/protocol';
import { StagedMap } from '../store/staged';
import type { Store } from '../store/store';
import { type JobRecord, jobRecordSchema } from './record';

/** The stored jobs, and the last screen of each that had a terminal. */
export class JobTable {
  /** By id, oldest first. */
  readonly records: StagedMap<string, JobRecord>;
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
    this.records = new StagedMap(store.db, this.read(), (id, record) => this.write(id, record));
  }

  screen(id: string): LastScreen | undefined {
    const { db, records } = this.store;
    const { screen } = db.get<{ screen: Uint8Array | null }>('SELECT screen FROM jobs WHERE id = ?', id) ?? {};
    const name = { subject: `the last screen of the job ${id}`, agentId: this.records.get(id)?.agentId };
    return screen ? records.parse(name, lastScreenSchema, inflateSync(screen).toString()) : undefined;
  }

  saveScreen(id: string, screen: LastScreen): void {
    this.store.db.run('UPDATE jobs SET screen = ? WHERE id = ?', deflateSync(JSON.stringify(screen), { level: 1 }), id);
  }

  private read(): [string, JobRecord][] {
    const { db, records } = this.store;
    const sql = 'SELECT id, agent_id, record FROM jobs ORDER BY rowid';
    return db
      .all<{ id: string; agent_id: string | null; record: string }>(sql)
      .flatMap((row): [string, JobRecord][] => {
        const name = { subject: `the job ${row.id}`, agentId: row.agent_id ?? undefined };
        const record = records.parse(name, jobRecordSchema, row.record);
        return record ? [[row.id, record]] : [];
      });
  }

  private write(id: string, record: JobRecord | undefined): void {
    const { db } = this.store;
    if (!record) return db.run('DELETE FROM jobs WHERE id = ?', id);
    const sql =
      'INSERT INTO jobs VALUES (?1, ?2, ?3, NULL) ON CONFLICT (id) DO UPDATE SET record = ?3 WHERE record != ?3';
    db.run(sql, id, record.agentId ?? null, this.store.records.stringify(jobRecordSchema, record));
  }
}
