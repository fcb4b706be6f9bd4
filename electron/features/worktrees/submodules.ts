import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Checkout } from '../../git/checkout';
import { changedEntries, SUBMODULE } from '../../git/diff';
import { updateSubmodules } from '../../git/submodules';
import { hasSubmodules } from '../../git/worktree';
import { decodePath } from '../../platform/path-bytes';

/** Git fetches with the user's credentials and outside any sandbox, so a sandboxed agent must not choose the addresses. */
export async function requireUsersSubmodules(root: string, userFolder: string): Promise<void> {
  if (!hasSubmodules(root)) return;
  const [theirs, users] = await Promise.all(
    [root, userFolder].map((folder) => readFile(join(folder, '.gitmodules'), 'utf8').catch(() => undefined)),
  );
  if (theirs !== users)
    throw new MusterError(
      'forbidden',
      `.gitmodules differs from yours. If you trust its addresses, run \`git submodule update --init\` in ${root}.`,
    );
}

/** A submodule that cannot be updated stays on its old commit. Snapshots do not count that as a change. */
export async function updateChangedSubmodules({ git, storeGit }: Checkout, from: string, to: string): Promise<void> {
  const entries = from === to ? [] : await changedEntries(storeGit, from, to);
  const paths = entries.flatMap(({ path, mode }) => (mode === SUBMODULE ? decodePath(path) : []));
  if (paths.length > 0) await updateSubmodules(git, paths).catch(() => {});
}
