import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

const read = (path: string): Promise<string | undefined> => readFile(path, 'utf8').catch(() => undefined);

/** The checked-out branch, or the start of a detached commit. Read from HEAD, since nothing may run before trust. */
export async function currentBranch(folder: string): Promise<string | undefined> {
  const dotGit = join(folder, '.git');
  // In a worktree or a submodule, `.git` is a file that points to the real one.
  const pointer = (await read(dotGit))?.match(/^gitdir: (.+)/)?.[1];
  const head = await read(join(pointer ? resolve(folder, pointer) : dotGit, 'HEAD'));
  if (head === undefined) return dirname(folder) === folder ? undefined : currentBranch(dirname(folder));
  // A repository that keeps its refs in a reftable has this placeholder in HEAD.
  if (head.includes('refs/heads/.invalid')) return undefined;
  return head.match(/^ref: refs\/heads\/(.+)/)?.[1] ?? head.match(/^[0-9a-f]{7}/)?.[0];
}
