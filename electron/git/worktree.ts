import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import type { Trash } from '../platform/trash';
import type { RepositoryLocation } from './location';
import type { Git } from './run';

/** Marks a worktree that Muster made. It is in git's folder for that worktree, so it is deleted with it. */
const MARK = 'muster-id';

function read(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** Git's own folder for a working tree, read from its `.git` as it is now. */
export function gitDirOf(path: string): string {
  const pointer = read(join(path, '.git'))?.match(/^gitdir: (.+)/)?.[1];
  return resolve(path, pointer ?? '.git');
}

export function linkedGitDirs(commonDir: string): string[] {
  const folder = join(commonDir, 'worktrees');
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** The ids of the worktrees that Muster made from the repository in this folder. It runs no git. */
export const ownWorktreesOf = (root: string): string[] =>
  linkedGitDirs(gitDirOf(root)).flatMap((gitDir) => read(join(gitDir, MARK)) ?? []);

/**
 * Where the user has the project's files. A folder with a bare repository has none of its own, so there it is the
 * user's worktree of the default branch. It runs no git.
 */
export function userFolderOf(folder: string): string {
  const commonDir = existsSync(join(folder, '.git')) ? gitDirOf(folder) : folder;
  if (!/^\s*bare\s*=\s*true/m.test(read(join(commonDir, 'config')) ?? '')) return folder;
  const theirs = linkedGitDirs(commonDir).filter((gitDir) => !existsSync(join(gitDir, MARK)));
  const gitDir = theirs.find((each) => read(join(each, 'HEAD')) === read(join(commonDir, 'HEAD'))) ?? theirs[0];
  const pointer = gitDir && read(join(gitDir, 'gitdir'))?.trim();
  return gitDir && pointer ? dirname(resolve(gitDir, pointer)) : folder;
}

/** Whether the folder is still the worktree that Muster made under this id. */
export function isOwnWorktree(path: string, id: string): boolean {
  return read(join(gitDirOf(path), MARK)) === id;
}

/** `revision` is a branch to check out, or a commit to detach at. Call `checkOutFiles` to get the files. */
export async function addWorktree(git: Git, path: string, id: string, revision: string): Promise<void> {
  await git.run(['worktree', 'add', '--quiet', '--no-checkout', '--', path, revision]);
  writeFileSync(join(gitDirOf(path), MARK), id);
}

/** git-crypt looks for its keys in each worktree's git folder. With a link, locking the repository locks every worktree. */
export async function linkGitCryptKeys({ gitDir, commonDir }: RepositoryLocation, toGitDir: string): Promise<void> {
  const keys = [gitDir, commonDir].map((folder) => join(folder, 'git-crypt')).find((path) => existsSync(path));
  if (!keys) return;
  await rm(join(toGitDir, 'git-crypt'), { force: true });
  await symlink(relative(toGitDir, keys), join(toGitDir, 'git-crypt'));
}

export async function checkOutFiles(git: Git): Promise<void> {
  await git.run(['reset', '--quiet', '--hard', '--no-recurse-submodules']);
}

export const hasSubmodules = (root: string): boolean => existsSync(join(root, '.gitmodules'));

/** Makes git forget one worktree whose folder is gone. `git worktree prune` would forget the user's too. */
export async function forgetWorktree(git: Git, path: string): Promise<void> {
  await git.run(['worktree', 'remove', '--force', '--', path], { expect: [128] });
}

export function requireUnlocked({ root, gitDir }: RepositoryLocation): void {
  if (read(join(gitDir, 'locked')) !== undefined)
    throw new MusterError('in-use', `The worktree ${root} is locked; unlock it with \`git worktree unlock\` first.`);
}

/** The folder is gone from its path when this resolves, and the trash deletes its files. */
export async function removeWorktree(trash: Trash, git: Git | undefined, path: string, id: string): Promise<void> {
  const view = git?.at(path).sandboxed?.view;
  if (isOwnWorktree(path, id)) for (const folder of [path, view?.folder ?? []].flat()) trash.discard(folder);
  // Version 0.1 has the folder under this name while it deletes it, and may have quit half-way.
  trash.discard(join(dirname(path), `.${basename(path)}.${id}`));
  if (git && !existsSync(path)) await forgetWorktree(git, path);
}
