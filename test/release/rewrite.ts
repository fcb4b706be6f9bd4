// Changes text all through a folder: in the names of files, in text files and in SQLite databases.
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { deflateSync, inflateSync } from 'node:zlib';

const ZLIB_FIRST_BYTE = 0x78;

function rewriteValue(value, change, path) {
  if (typeof value === 'string') return change(value, path);
  if (typeof value === 'bigint') return BigInt(change(`${value}`, path));
  // A terminal's last screen is stored compressed.
  if (value?.[0] === ZLIB_FIRST_BYTE) return deflateSync(change(inflateSync(value).toString(), path));
  return value;
}

/** Value by value, since a long value is split over pages in the file. */
function rewriteDatabase(path, change) {
  using db = new DatabaseSync(path, { enableForeignKeyConstraints: false });
  db.function('rewritten', { useBigIntArguments: true }, (value) => rewriteValue(value, change, path));
  const columns = db
    .prepare(
      `SELECT t.name AS owner, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
       WHERE t.type = 'table' AND t.name NOT LIKE '%\\_migrations' ESCAPE '\\'`,
    )
    .all();
  db.exec('PRAGMA synchronous = OFF');
  for (const { owner, name } of columns)
    db.exec(`UPDATE "${owner}" SET "${name}" = rewritten("${name}") WHERE "${name}" IS NOT rewritten("${name}")`);
  // Or the old text would stay in free pages.
  db.exec('VACUUM');
}

function rewriteFile(path, change) {
  // One character is then one byte.
  const text = readFileSync(path, 'latin1');
  if (text.startsWith('SQLite format 3\0')) return rewriteDatabase(path, change);
  const changed = text.includes('\0') ? text : change(text, path);
  if (path.endsWith('.jsonl') && changed.length !== text.length)
    throw new Error(`${path} must keep its length, since Muster stores byte offsets into it.`);
  if (changed !== text) writeFileSync(path, changed, 'latin1');
}

/** `change(text, path)` returns the new text. Symbolic links are not followed. */
export function rewriteFolder(folder, change) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    // SQLite takes these into their database.
    if (/-(wal|shm)$/.test(entry.name)) continue;
    const path = join(folder, change(entry.name, folder));
    renameSync(join(folder, entry.name), path);
    if (entry.isDirectory()) rewriteFolder(path, change);
    else if (entry.isFile()) rewriteFile(path, change);
  }
}

/** Replaces each key with its value. */
export const replacing = (replacements) => (text) =>
  Object.entries(replacements).reduce((changed, [from, to]) => changed.replaceAll(from, to), text);

/** Moves the times within a day or two of `from`, in epoch milliseconds or ISO form, so that `from` becomes `to`. */
export function shiftingTimes(from, to) {
  const shifted = (time) => (Math.abs(time - from) < 2 * 86_400_000 ? time + to - from : time);
  return (text) =>
    text
      .replace(/(?<![\w.-])1\d{12}(?![\w-])/g, (time) => `${shifted(Number(time))}`)
      .replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) => new Date(shifted(Date.parse(time))).toISOString());
}
