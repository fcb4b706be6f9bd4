import { readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { MusterError } from '../../../shared/errors';
import type { Checkout } from './checkout';
import type { Git } from './run';

/** In git's own folder for a worktree, so it goes when the worktree does, and is in none that the person makes. */
const MARK = 'muster-id';

function read(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

function gitDirOf(path: string): string | undefined {
  const pointer = read(join(path, '.git'))?.match(/^gitdir: (.+)/)?.[1];
  return pointer && resolve(path, pointer);
}

/** Whether the folder is still the worktree that Muster made under this id. */
export function isOwnWorktree(path: string, id: string): boolean {
  const gitDir = gitDirOf(path);
  return gitDir !== undefined && read(join(gitDir, MARK)) === id;
}

/** `revision` is a branch to check out, or a commit to detach at. The files come with `fill`. */
export async function addWorktree(git: Git, path: string, id: string, revision: string): Promise<void> {
  await git.run(['worktree', 'add', '--quiet', '--no-checkout', '--', path, revision]);
  writeFileSync(join(gitDirOf(path) ?? path, MARK), id);
}

export async function fill(git: Git): Promise<void> {
  await git.run(['reset', '--quiet', '--hard', '--no-recurse-submodules']);
}

export async function fillSubmodules(git: Git): Promise<void> {
  if (read(join(git.cwd, '.gitmodules'))) await git.run(['submodule', 'update', '--quiet', '--init', '--recursive']);
}

/** Makes git forget one worktree whose folder is gone. `git worktree prune` would forget the person's too. */
export async function forgetWorktree(git: Git, path: string): Promise<void> {
  await git.run(['worktree', 'remove', '--force', '--', path], { expect: [128] });
}

export function requireUnlocked({ root, gitDir }: Checkout): void {
  if (read(join(gitDir, 'locked')) !== undefined)
    throw new MusterError('in-use', `The worktree ${root} is locked; unlock it with \`git worktree unlock\` first.`);
}

/** Links are removed and never followed. */
export async function removeWorktree(git: Git, path: string, id: string): Promise<void> {
  const gitDir = gitDirOf(path);
  if (!gitDir || !isOwnWorktree(path, id)) return;
  await git.run(['worktree', 'remove', '--force', '--', path]).catch(async () => {
    for (const folder of [path, gitDir]) await rm(folder, { recursive: true, force: true });
  });
}
