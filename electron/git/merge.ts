import { rm, writeFile } from 'node:fs/promises';
import { MusterError } from '../../shared/contract/errors';
import { decodePath } from '../platform/path-bytes';
import { blobOf, changedEntries, type Entry, isPlainFile, saveBlob } from './diff';
import { asLines, type Git } from './run';
import { treeWith } from './trees';

/** Temporary commits need no real identity, and a fixed one gives them the same id each time. */
const FIXED_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Muster'],
    [`GIT_${role}_EMAIL`, ''],
    [`GIT_${role}_DATE`, '@1 +0000'],
  ]),
);

/** The same for a merge in the store and for one in a worktree, so that both find the same conflicts. */
export const MERGE_SETTINGS = ['-c', 'merge.directoryRenames=false'];

export type Side = 'ours' | 'theirs';

export interface MergeResult {
  /** With markers in the files that conflict. */
  tree: string;
  conflicts: string[];
}

export const parentFlags = (parents: string[]): string[] => parents.flatMap((parent) => ['-p', parent]);

export const temporaryCommit = (git: Git, tree: string, parents: string[] = []): Promise<string> =>
  git.text(['commit-tree', '--no-gpg-sign', '-m', 'Snapshot', ...parentFlags(parents), tree], { env: FIXED_IDENTITY });

const MERGE_TREE = [
  ...['-c', 'merge.conflictStyle=merge', ...MERGE_SETTINGS],
  ...['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z'],
];

function resultOf(isClean: boolean, tree: string, paths: string[]): MergeResult {
  // When a file and a folder have the same name, git makes up another name for the file.
  const conflicts = [...new Set(paths.map((path) => path.replace(/~[0-9a-f]{40,64}$/, '')))];
  return { tree, conflicts: isClean || conflicts.length > 0 ? conflicts : ['.'] };
}

/** Merges in the object store alone. No file, index or ref changes. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<MergeResult> {
  const { code, stdout } = await git.run([...MERGE_TREE, ours, theirs], { expect: [1, 129] });
  const [tree, ...paths] = stdout.split('\0').filter(Boolean);
  if (code === 129) throw new MusterError('unsupported', 'This needs git 2.38 or later.');
  if (!tree) throw new MusterError('git', `git could not merge ${ours} and ${theirs}.`);
  return resultOf(code === 0, tree, paths);
}

/**
 * Like `mergeCommits` for many pairs, in one process where git can. Undefined for a pair that cannot be merged. It is for
 * results that are thrown away, so it writes them in the cheapest way.
 */
export async function mergeEach(git: Git, pairs: [string, string][]): Promise<(MergeResult | undefined)[]> {
  const input = asLines(pairs.map((pair) => pair.join(' ')));
  // Git stops at a pair with no common history, and before 2.39 it takes one pair at a time.
  const args = ['-c', 'core.looseCompression=0', '-c', 'core.createObject=rename', ...MERGE_TREE, '--stdin'];
  const output = pairs.length > 1 ? await git.text(args, { input }).catch(() => '') : '';
  const results: (MergeResult | undefined)[] = output
    .split('\0\0')
    .slice(0, -1)
    .map((record) => {
      const [status, tree = '', ...paths] = record.split('\0');
      return resultOf(status === '1', tree, paths);
    });
  if (results.length === pairs.length) return results;
  results.length = 0;
  for (const pair of pairs) results.push(await mergeCommits(git, ...pair).catch(() => undefined));
  return results;
}

/** Makes the change from `base` to `theirs` in `ours`. All three are trees. */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string): Promise<MergeResult> {
  if (base === ours || ours === theirs) return { tree: theirs, conflicts: [] };
  if (base === theirs) return { tree: ours, conflicts: [] };
  // Before 2.40 git cannot be given a merge base, so the trees are put in temporary commits.
  const root = await temporaryCommit(git, base);
  return mergeCommits(
    git,
    ...(await Promise.all([temporaryCommit(git, ours, [root]), temporaryCommit(git, theirs, [root])])),
  );
}

/** Merges three versions of a file, taking `winner` in the lines that conflict. Undefined for a binary file. */
export async function mergeBlobs(
  git: Git,
  { base, ours, theirs }: Record<Side | 'base', string>,
  winner: Side,
): Promise<string | undefined> {
  const files = [ours, base, theirs].map((id) => ({ id, path: git.temporaryPath() }));
  try {
    for (const { id, path } of files) await writeFile(path, await blobOf(git, id), 'latin1');
    const args = ['merge-file', '--stdout', `--${winner}`, ...files.map(({ path }) => path)];
    const { code, stdout } = await git.run(args, { encoding: 'latin1', expect: [255] });
    return code === 0 ? await saveBlob(git, stdout) : undefined;
  } finally {
    await Promise.all(files.map(({ path }) => rm(path, { force: true })));
  }
}

/** The entries that reset a merge's conflicting paths, and the names that git made up for them, to what `tree` has. */
async function entriesFrom(git: Git, { tree: merged, conflicts }: MergeResult, tree: string): Promise<Entry[]> {
  const conflicting = ({ path }: Entry): boolean =>
    conflicts.some((name) => `${decodePath(path)}/`.startsWith(`${name}/`) || decodePath(path).startsWith(`${name}~`));
  return (await changedEntries(git, merged, tree)).filter(conflicting);
}

/** The merged tree, with each file that conflicts taken whole from `tree`. */
export async function resolveConflictsFrom(git: Git, merged: MergeResult, tree: string): Promise<string> {
  return merged.conflicts.length > 0 ? treeWith(git, merged.tree, await entriesFrom(git, merged, tree)) : merged.tree;
}

/** Like `mergeTrees`, but `theirs` wins each conflict: in a text file only in the conflicting lines. */
export async function mergeForcibly(git: Git, trees: Record<Side | 'base', string>): Promise<MergeResult> {
  const merged = await mergeTrees(git, trees.base, trees.ours, trees.theirs);
  if (merged.conflicts.length === 0) return merged;
  const changesOf = async (side: Side): Promise<Map<string, Entry>> =>
    new Map((await changedEntries(git, trees.base, trees[side])).map((entry) => [entry.path, entry]));
  const [ours, theirs] = await Promise.all([changesOf('ours'), changesOf('theirs')]);
  const entries = await entriesFrom(git, merged, trees.theirs);
  for (const entry of entries) {
    const [our, their] = [ours.get(entry.path), theirs.get(entry.path)];
    if (our && their && [our.oldMode, our.mode, their.mode].every(isPlainFile))
      entry.id = (await mergeBlobs(git, { base: our.oldId, ours: our.id, theirs: their.id }, 'theirs')) ?? entry.id;
  }
  return { ...merged, tree: await treeWith(git, merged.tree, entries) };
}
