import type { Checkout } from '../../git/checkout';
import { changedEntries, SUBMODULE } from '../../git/diff';
import { decodePath } from '../../git/run';
import { updateSubmodules } from '../../git/worktree';

/** A submodule that cannot be updated stays on its old commit. Snapshots do not count that as a change. */
export async function updateChangedSubmodules({ git, storeGit }: Checkout, from: string, to: string): Promise<void> {
  const entries = from === to ? [] : await changedEntries(storeGit, from, to);
  const paths = entries.flatMap(({ path, mode }) => (mode === SUBMODULE ? decodePath(path) : []));
  if (paths.length > 0) await updateSubmodules(git, paths).catch(() => {});
}
