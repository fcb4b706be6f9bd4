// A merge that cannot conflict. It is for attributing lines, and its result need not be working code.
import { blobOf, changedEntries, type Entry, isAbsent, isPlainFile, lineEdits, saveBlob } from './diff';
import { mergeTrees } from './merge';
import type { Git } from './run';
import { treeWith } from './trees';

/** The lines of `base` that both sides have kept, with all that either has added. Undefined for a binary file. */
async function interleaveBlobs(git: Git, base: string, sides: string[]): Promise<string | undefined> {
  const texts = await Promise.all([base, ...sides].map((id) => blobOf(git, id)));
  if (texts.some((text) => text.includes('\0'))) return undefined;
  const [old = [], ...versions] = texts.map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const removed = new Set<number>();
  const added = new Map<number, string[]>();
  for (const [side, id] of sides.entries())
    for (const { start, count, newStart, newCount } of await lineEdits(git, base, id)) {
      for (let line = start; line < start + count; line++) removed.add(line);
      const lines = versions[side]?.slice(newStart - 1, newStart - 1 + newCount) ?? [];
      const other = added.get(start) ?? [];
      added.set(start, other.join('') === lines.join('') ? other : [...other, ...lines]);
    }
  const lines = [...old, ''].flatMap((line, at) => [
    ...(added.get(at + 1) ?? []),
    ...(line && !removed.has(at + 1) ? [line] : []),
  ]);
  return saveBlob(
    git,
    lines.map((line, at) => (line.endsWith('\n') || at === lines.length - 1 ? line : `${line}\n`)).join(''),
  );
}

/** Makes every change from `base` to `theirs` in `ours`, line by line where git finds a conflict. All three are trees. */
export async function interleaveTrees(git: Git, base: string, ours: string, theirs: string): Promise<string> {
  const merged = await mergeTrees(git, base, ours, theirs);
  if (merged.conflicts.length === 0) return merged.tree;
  const own = new Map((await changedEntries(git, base, ours)).map((entry) => [entry.path, entry]));
  const empty = await saveBlob(git, '');
  const orEmpty = (id: string): string => (isAbsent(id) ? empty : id);
  const isText = (mode: string): boolean => isAbsent(mode) || isPlainFile(mode);
  const entries: Entry[] = [];
  for (const their of await changedEntries(git, base, theirs)) {
    const our = own.get(their.path);
    const isShared = our && isPlainFile(their.mode) && isText(our.mode) && isText(our.oldMode);
    const id = isShared && (await interleaveBlobs(git, orEmpty(our.oldId), [orEmpty(our.id), their.id]));
    entries.push(id ? { ...their, id } : their);
  }
  return treeWith(git, ours, entries);
}
