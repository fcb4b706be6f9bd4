import { closeSync, openSync, rmSync } from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { termsOf } from '../../../../shared/contract/history/query';
import { type IndexHit, indexPath } from '../protocol';
import { isIndexable, padded, quoted, snippetOf } from './search-text';

/** The index is a cache. It is rebuilt when its version changes. */
const VERSION = 2;
const SCHEMA = `
  CREATE TABLE sources (id INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;
  CREATE TABLE entries (id INTEGER PRIMARY KEY, source INTEGER NOT NULL, seq INTEGER NOT NULL, text TEXT NOT NULL) STRICT;
  CREATE UNIQUE INDEX entry_places ON entries (source, seq);
  CREATE VIRTUAL TABLE runs USING fts5 (text, content = '', columnsize = 0, tokenize = 'trigram');
  INSERT INTO runs (runs, rank) VALUES ('secure-delete', 1);
  PRAGMA user_version = ${VERSION}`;

/**
 * An entry's id is its time, so that the index gives the newest first and stops at the limit. In `runs` it is negated,
 * since FTS5 reads forwards twice as fast as backwards.
 */
const IDS_PER_MS = 16;
const LAST_MS = 2 ** 48;
/** A query whose words all have one or two letters cannot use the trigrams, so it reads only the newest entries. */
const SCANNED_ENTRIES = 100_000;

export function discardIndex(home: string): void {
  for (const ending of ['', '-wal', '-shm']) rmSync(indexPath(home) + ending, { force: true });
}

interface Query {
  text: string;
  /** The default is all of them. */
  sources?: number[];
  since?: number;
  until?: number;
  limit: number;
}

const idAt = (at: number): number => Math.min(Math.max(0, Math.round(at)), LAST_MS) * IDS_PER_MS;

/** The text of every transcript, by source and row. */
export class SearchIndex {
  private readonly db: DatabaseSync;
  private readonly statements = new Map<string, StatementSync>();
  /** Texts to add to `runs`, by id. They are added in rowid order, since FTS5 writes a segment for each one that is not. */
  private readonly pending = new Map<number, string>();
  private lastId = 0;
  private hasErased = false;

  constructor(home: string) {
    const open = (): DatabaseSync => {
      closeSync(openSync(indexPath(home), 'a', 0o600));
      return new DatabaseSync(indexPath(home), { timeout: 5000 });
    };
    this.db = open();
    const isCurrent = this.db.prepare('PRAGMA user_version').get()?.user_version === VERSION;
    if (!isCurrent) {
      this.db.close();
      discardIndex(home);
      this.db = open();
    }
    this.db.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000',
    );
    if (!isCurrent) this.write(() => this.db.exec(SCHEMA));
  }

  write<Result>(work: () => Result): Result {
    this.db.exec('BEGIN');
    const result = work();
    for (const [id, text] of [...this.pending].sort(([a], [b]) => b - a))
      this.prepare('INSERT INTO runs (rowid, text) VALUES (?, ?)').run(BigInt(-id), padded(text));
    this.pending.clear();
    this.db.exec('COMMIT');
    if (this.hasErased) this.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.hasErased = false;
    return result;
  }

  /** `record` is the JSON of what was saved. */
  sources(): { id: number; record: string }[] {
    return this.all('SELECT id, record FROM sources');
  }

  save(source: { id: number }): void {
    const sql = 'INSERT INTO sources VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2 WHERE record != ?2';
    this.prepare(sql).run(source.id, JSON.stringify(source));
  }

  put(source: number, seq: number, at: number, text: string): void {
    const [known] = this.all<{ id: number; text: string }>(
      'SELECT id, text FROM entries WHERE source = ? AND seq = ?',
      source,
      seq,
    );
    if ((known?.text ?? '') === text) return;
    if (known) this.delete(known);
    if (!text) return;
    // Rows from the same moment get consecutive ids.
    let id = this.lastId >= idAt(at) && this.lastId < idAt(at + 1000) ? this.lastId + 1 : idAt(at);
    while (this.prepare('INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)').run(id, source, seq, text).changes === 0)
      id++;
    this.pending.set(id, text);
    this.lastId = id;
  }

  /** Deletes a source's entries from this row on. */
  cut(source: number, fromSeq: number): void {
    const sql = 'SELECT id, text FROM entries WHERE source = ? AND seq >= ? ORDER BY seq DESC LIMIT 1000';
    for (;;) {
      const entries = this.all<{ id: number; text: string }>(sql, source, fromSeq);
      if (entries.length === 0) return;
      for (const entry of entries) this.delete(entry);
      this.hasErased = true;
    }
  }

  remove(source: number): void {
    this.cut(source, 0);
    this.prepare('DELETE FROM sources WHERE id = ?').run(source);
    this.hasErased = true;
  }

  search({ text, sources, since = 0, until = LAST_MS, limit }: Query): IndexHit[] {
    const terms = termsOf(text.normalize());
    if (terms.length === 0) return [];
    const long = terms.filter(isIndexable);
    const short = terms.filter((term) => !isIndexable(term));
    const candidates =
      long.length > 0
        ? 'runs JOIN entries ON id = -runs.rowid WHERE runs MATCH ?1 AND runs.rowid BETWEEN -?3 AND -?2'
        : `(SELECT * FROM entries WHERE id BETWEEN ?2 AND ?3 ORDER BY id DESC LIMIT ${SCANNED_ENTRIES}) entries WHERE ?1 = ''`;
    const sql = `SELECT id, source, seq, entries.text FROM ${candidates}
                 AND (?4 IS NULL OR +source IN (SELECT value FROM json_each(?4)))
                 AND NOT EXISTS (SELECT 1 FROM json_each(?5) WHERE instr(lower(entries.text), lower(value)) = 0)
                 ORDER BY ${long.length > 0 ? 'runs.rowid' : 'entries.id DESC'} LIMIT ?6`;
    const values = [
      long.map(quoted).join(' '),
      BigInt(idAt(since)),
      BigInt(idAt(until)),
      sources ? JSON.stringify(sources) : null,
      JSON.stringify(short),
      limit,
    ];
    return this.all<Omit<IndexHit, 'at' | 'snippet'> & { id: number; text: string }>(sql, ...values).map(
      ({ id, source, seq, text: whole }) => ({
        source,
        seq,
        at: Math.floor(id / IDS_PER_MS),
        snippet: snippetOf(whole, [...long, ...short]),
      }),
    );
  }

  private delete({ id, text }: { id: number; text: string }): void {
    if (!this.pending.delete(id))
      this.prepare("INSERT INTO runs (runs, rowid, text) VALUES ('delete', ?, ?)").run(BigInt(-id), padded(text));
    this.prepare('DELETE FROM entries WHERE id = ?').run(id);
  }

  private all<Result>(sql: string, ...values: SQLInputValue[]): Result[] {
    return this.prepare(sql).all(...values) as Result[];
  }

  private prepare(sql: string): StatementSync {
    const statement = this.statements.get(sql) ?? this.db.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}
