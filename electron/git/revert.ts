import { MusterError } from '../../shared/contract/errors';
import type { Hunk } from '../../shared/contract/review/schemas';
import { encodePath } from '../platform/path-bytes';
import { bytesOf, changedEntries, type FileRange, isAbsent, saveBlob } from './diff';
import type { Git } from './run';
import { treeWith } from './trees';

export type HunkRange = Omit<Hunk, 'lines'>;

/** The new text with one hunk as the old text has it. A side with no lines starts at the line that would be its first. */
export function withoutHunk(
  before: string,
  after: string,
  { oldStart, oldLines, newStart, newLines }: HunkRange,
): string {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, now] = [linesOf(before), linesOf(after)];
  const [oldAt, newAt] = [Math.max(0, oldStart - 1), Math.max(0, newStart - 1)];
  return [...now.slice(0, newAt), ...old.slice(oldAt, oldAt + oldLines), ...now.slice(newAt + newLines)].join('');
}

/** The tree `to` without its change to one file, or without one hunk of that. */
export async function revertedTree(
  git: Git,
  { from, to, path, oldPath = path }: FileRange,
  hunk?: HunkRange,
): Promise<string> {
  const back = (await changedEntries(git, to, from)).filter((entry) =>
    [path, oldPath].map(encodePath).includes(entry.path),
  );
  const mode = back.find((entry) => entry.path === encodePath(path))?.oldMode;
  if (!mode) throw new MusterError('not-found', `${path} is not among those changes.`);
  const [before, after] =
    hunk && !isAbsent(mode) ? await Promise.all([bytesOf(git, from, oldPath), bytesOf(git, to, path)]) : [];
  if (!hunk || before === undefined || after === undefined) return treeWith(git, to, back);
  return treeWith(git, to, [
    { path: encodePath(path), mode, id: await saveBlob(git, withoutHunk(before, after, hunk)) },
  ]);
}
