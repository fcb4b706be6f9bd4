import { MusterError } from '../../../shared/errors';
import type { LineRange } from '../../../shared/work';
import { bytesOf } from './diff';
import type { Git } from './run';

/** Commits that only carry a tree into a merge need no identity, and are the same each time. */
const NOBODY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Muster'],
    [`GIT_${role}_EMAIL`, ''],
    [`GIT_${role}_DATE`, '@1 +0000'],
  ]),
);
const MAX_CONFLICT_BYTES = 5_000_000;

export interface Merged {
  /** With markers in the files that conflict. */
  tree: string;
  conflicts: string[];
}

export const parentFlags = (parents: string[]): string[] => parents.flatMap((parent) => ['-p', parent]);

export const carrier = (git: Git, tree: string, parents: string[] = []): Promise<string> =>
  git.text(['commit-tree', '--no-gpg-sign', '-m', 'Snapshot', ...parentFlags(parents), tree], { env: NOBODY });

/** Merges in the object store alone. No file, index or ref changes. */
export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<Merged> {
  const settings = ['-c', 'merge.conflictStyle=merge', '-c', 'merge.directoryRenames=false'];
  const flags = ['--write-tree', '--name-only', '--no-messages', '-z'];
  const { code, stdout } = await git.run([...settings, 'merge-tree', ...flags, ours, theirs], { expect: [1, 129] });
  const [tree, ...paths] = stdout.split('\0').filter(Boolean);
  if (code === 129) throw new MusterError('unsupported', 'This needs git 2.38 or later.');
  if (!tree) throw new MusterError('git', `git could not merge ${ours} and ${theirs}.`);
  // Where a file and a folder want one name, git makes up another for the file.
  const conflicts = [...new Set(paths.map((path) => path.replace(/~[0-9a-f]{40,64}$/, '')))];
  return { tree, conflicts: code === 0 || conflicts.length > 0 ? conflicts : ['.'] };
}

/** Makes the change from `base` to `theirs` in `ours`. All three are trees. */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string): Promise<Merged> {
  if (base === ours || ours === theirs) return { tree: theirs, conflicts: [] };
  if (base === theirs) return { tree: ours, conflicts: [] };
  // Before 2.40 git takes no base but the one that it finds.
  const root = await carrier(git, base);
  return mergeCommits(git, ...(await Promise.all([carrier(git, ours, [root]), carrier(git, theirs, [root])])));
}

/** The lines that are marked in a merged file, numbered as if our side had won. */
export function markedLines(text: string): LineRange[] {
  const ranges: LineRange[] = [];
  let number = 0;
  let first: number | undefined;
  let isTheirs = false;
  for (const line of text.split('\n')) {
    if (isTheirs) isTheirs = !/^>{7} /.test(line);
    else if (/^<{7} /.test(line)) first = number + 1;
    else if (first !== undefined && /^={7}\r?$/.test(line)) {
      ranges.push([first, Math.max(first, number)]);
      [first, isTheirs] = [undefined, true];
    } else number++;
  }
  return ranges;
}

export async function conflictLines(git: Git, { tree }: Merged, path: string): Promise<LineRange[]> {
  return markedLines((await bytesOf(git, tree, path, MAX_CONFLICT_BYTES).catch(() => '')) ?? '');
}
