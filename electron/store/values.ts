import type { z } from 'zod';
import type { Database } from './database';
import type { Records } from './records';
import { StagedMap } from './staged';

export interface ValueTable<Value> {
  /** A table with the columns `key` and `value`. */
  table: string;
  schema: z.ZodType<Value>;
  /** What one value is, as in "the schedule". Its key follows. */
  subject: string;
  /** For a table that is shared: only the keys that start with this, and without it. */
  prefix?: string;
}

/** JSON values by key, parsed when they are read. */
export class Values<Value> {
  private readonly db: Database;
  private readonly records: Records;
  private readonly options: Required<ValueTable<Value>>;

  constructor(db: Database, records: Records, { prefix = '', ...options }: ValueTable<Value>) {
    this.db = db;
    this.records = records;
    this.options = { ...options, prefix };
  }

  get(key: string): Value | undefined {
    const { table, prefix } = this.options;
    const row = this.db.get<{ value: string }>(`SELECT value FROM ${table} WHERE key = ?`, prefix + key);
    return row && this.parse(key, row.value);
  }

  /** Also true for a value that cannot be read. */
  has(key: string): boolean {
    const { table, prefix } = this.options;
    return this.db.get(`SELECT 1 FROM ${table} WHERE key = ?`, prefix + key) !== undefined;
  }

  entries(): [string, Value][] {
    const { table, prefix } = this.options;
    const sql = `SELECT * FROM ${table} WHERE substr(key, 1, length(?1)) = ?1`;
    return this.db.all<{ key: string; value: string }>(sql, prefix).flatMap((row): [string, Value][] => {
      const key = row.key.slice(prefix.length);
      const value = this.parse(key, row.value);
      return value === undefined ? [] : [[key, value]];
    });
  }

  set(key: string, value: Value): void {
    const { table, prefix, schema } = this.options;
    const sql = `INSERT INTO ${table} VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2 WHERE value != ?2`;
    this.db.run(sql, prefix + key, this.records.stringify(schema, value));
  }

  delete(key: string): void {
    const { table, prefix } = this.options;
    this.db.run(`DELETE FROM ${table} WHERE key = ?`, prefix + key);
  }

  /** Reads them all once, for values that are looked up often. All later changes must go through the map. */
  load(): StagedMap<string, Value> {
    return new StagedMap(this.db, this.entries(), (key, value) =>
      value === undefined ? this.delete(key) : this.set(key, value),
    );
  }

  private parse(key: string, json: string): Value | undefined {
    const { subject, schema } = this.options;
    return this.records.parse({ subject: `${subject} ${key}`.trimEnd() }, schema, json);
  }
}
