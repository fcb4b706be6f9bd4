// Builds trees in temporary indexes. Paths in entries are encoded, with one character for each byte.

import { rm } from 'node:fs/promises';
import { encodePath } from '../platform/path-bytes';
import type { Entry } from './diff';
import { OWN_INDEX, onIndex } from './index-copy';
import { type Git, nulTerminated, type RunOptions } from './run';

export type TreeEntry = Pick<Entry, 'path' | 'mode' | 'id'>;

/** Calls `use` with a temporary index that holds `tree`, if given, and the entries. An entry with a zero mode is removed. */
export async function withIndex<Result>(
  git: Git,
  tree: string | undefined,
  entries: TreeEntry[],
  use: (options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const path = git.temporaryPath();
  const options = onIndex(path);
  try {
    if (tree) await git.run([...OWN_INDEX, 'read-tree', '--no-sparse-checkout', tree], options);
    const input = nulTerminated(entries.map((entry) => `${entry.mode} ${entry.id}\t${entry.path}`));
    await git.run([...OWN_INDEX, 'update-index', '--replace', '-z', '--index-info'], { ...options, input });
    return await use(options);
  } finally {
    await rm(path, { force: true });
  }
}

export async function treeWith(git: Git, tree: string, entries: TreeEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  return withIndex(git, tree, entries, (options) => git.text([...OWN_INDEX, 'write-tree'], options));
}

export const absentEntry = (path: string, likeId: string): TreeEntry => ({
  path,
  mode: '000000',
  id: '0'.repeat(likeId.length),
});

/** Every file of a tree, by path. */
export async function listTree(git: Git, tree: string): Promise<Map<string, TreeEntry>> {
  const lines = await git.fields(['ls-tree', '-r', '-z', '--full-tree', tree], { encoding: 'latin1' });
  return new Map(
    lines.map((line) => {
      const [mode = '', , id = ''] = line.slice(0, line.indexOf('\t')).split(' ');
      const path = line.slice(line.indexOf('\t') + 1);
      return [path, { path, mode, id }];
    }),
  );
}

/** The tree with the files of other trees in the place of some submodules. */
export async function withSubtrees(git: Git, tree: string, subtrees: [path: string, tree: string][]): Promise<string> {
  const entries: TreeEntry[] = [];
  for (const [path, subtree] of subtrees) {
    entries.push(absentEntry(encodePath(path), tree));
    for (const entry of (await listTree(git, subtree)).values())
      entries.push({ ...entry, path: `${encodePath(path)}/${entry.path}` });
  }
  return treeWith(git, tree, entries);
}
