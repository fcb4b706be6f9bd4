// The reasons for which an agent's work is not committed, landed or pushed.

import { existsSync } from 'node:fs';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import { changedEntries } from '../../git/diff';
import type { Branch } from '../../git/refs';
import { isIgnored, overwrittenPaths, statusLines, unpushedSubmodules } from '../../git/unsaved';
import { decodePath } from '../../platform/path-bytes';
import type { MergeBase } from '../worktrees/merge-base';
import type { PendingWork } from './pending-work';

/** Muster's own commits leave out the files that `copy` brought in, but the agent may have committed one. */
export async function requireNoCopiedFiles(
  { copy, checkout, head, tree }: PendingWork,
  mergeBase: MergeBase,
  keepsCommits: boolean,
): Promise<void> {
  const { storeGit: git, snapshotter } = checkout;
  const isCopied = await snapshotter.privatePathFilter();
  if (!isCopied) return;
  const added = ['--name-only', '--no-renames', '--diff-filter=A', '-z'];
  const log = ['log', ...added, '--format=', '--no-show-signature', `${mergeBase.commit}..${head}`];
  const inCommits = keepsCommits && mergeBase.commit ? await git.fields(log, { encoding: 'latin1' }) : [];
  const inTree = await git.fields(['diff-tree', '-r', ...added, mergeBase.tree, tree], { encoding: 'latin1' });
  const copied = [...new Set([...inTree, ...inCommits])].filter(isCopied).map(decodePath);
  if (copied.length > 0)
    throw new MusterError(
      'dirty',
      `${copy.name} has committed ${listed(copied)}, which was only copied into its worktree; have it take that out of its commits. Nothing was changed.`,
    );
}

export function requireNoSubmoduleChanges({ copy, snapshot }: PendingWork): void {
  const paths = snapshot.submodules?.map(({ path }) => path) ?? [];
  if (paths.length > 0)
    throw new MusterError(
      'dirty',
      `${copy.name} has uncommitted changes in the submodule ${listed(paths)}; commit and push them there first. Nothing was changed.`,
    );
}

export async function requireSubmodulesPushed(pending: PendingWork, from: string, to: string): Promise<void> {
  const { git, storeGit } = pending.checkout;
  requireNoSubmoduleChanges(pending);
  const unpushed = await unpushedSubmodules(git, await changedEntries(storeGit, from, to));
  if (unpushed.length > 0)
    throw new MusterError(
      'dirty',
      `Only the worktree of ${pending.copy.name} has the commit of the submodule ${listed(unpushed)}; push that first. Nothing was changed.`,
    );
}

/** Git moves no branch that a worktree has checked out, even if that worktree's folder has been deleted. */
export function requireCheckoutExists({ name, checkout }: Branch): void {
  if (checkout && !existsSync(checkout))
    throw new MusterError(
      'not-found',
      `${name} is checked out in ${checkout}, which is gone; bring it back, or have git forget it with \`git worktree remove\`. Nothing was changed.`,
    );
}

/** Git would overwrite an ignored file without warning. */
export async function requireNoIgnoredOverwritten(
  { checkout: { git, storeGit }, tree }: PendingWork,
  base: string,
  to: string,
): Promise<void> {
  const paths = await overwrittenPaths(storeGit, (await statusLines(git)).filter(isIgnored), tree, to);
  if (paths.length > 0)
    throw new MusterError(
      'dirty',
      `${base} would overwrite the ignored ${listed(paths)} in ${git.cwd}; move that away, and update the agent.`,
    );
}
