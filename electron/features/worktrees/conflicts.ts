// Finds a worktree's unresolved conflicts, and stores the versions that the user has chosen.

import type { ChangedFile } from '../../../shared/contract/review/schemas';
import type { AgentGit, Conflict } from '../../../shared/contract/worktrees/schemas';
import type { Checkout, CheckoutState } from '../../git/checkout';
import {
  beforeMerges,
  type ConflictChoices,
  hasMarkers,
  openConflicts,
  unmergedPaths,
  versionOf,
} from '../../git/conflicts';
import { listTree } from '../../git/trees';
import { decodePath } from '../../platform/path-bytes';
import type { Worktree } from './worktree';

/** A worktree's files, and what they change since the merge base. */
interface Comparison {
  checkout: Checkout;
  state: CheckoutState;
  changed: ChangedFile[];
  mergeBase: string | undefined;
}

/** The versions that the user has chosen in this unfinished merge. */
export const choicesFor = ({ choices }: Worktree, merging: string): ConflictChoices =>
  choices?.merging === merging ? choices.versions : {};

/** For the roster. It runs no git in a worktree that has never had a conflict. */
export async function describeMerge(worktree: Worktree, comparison: Comparison): Promise<AgentGit['merge']> {
  const isOpen = comparison.state.merging.length > 0;
  if (!isOpen && !comparison.changed.some(({ path }) => worktree.conflicts?.includes(path))) return undefined;
  const conflicts = await unresolvedConflicts(worktree, comparison);
  return isOpen || conflicts.length > 0 ? { isOpen, conflicts } : undefined;
}

/** The open conflicts of an unfinished merge, and the markers that earlier conflicts have left. */
export async function unresolvedConflicts(
  worktree: Worktree,
  { checkout, state, changed, mergeBase }: Comparison,
): Promise<Conflict[]> {
  const { snapshot, head = '', merging } = state;
  const { unmerged, open } = await openConflicts(checkout, state, choicesFor(worktree, merging.join()));
  rememberConflicts(worktree, unmerged);
  const earlier = changed.filter(
    ({ path, oldPath = path }) =>
      !unmerged.includes(path) && worktree.conflicts?.some((old) => old === path || old === oldPath),
  );
  if (earlier.length === 0) return open;
  const own =
    (mergeBase && (await beforeMerges(checkout.git, mergeBase, head))) || (merging.length > 0 ? head : undefined);
  const sides = [mergeBase, own].filter((commit) => commit !== undefined);
  for (const { path } of earlier)
    if (await hasMarkers(checkout.storeGit, snapshot.tree, path, sides)) open.push({ path, kind: 'markers' });
  return open;
}

/** From here on, these files are searched for conflict markers. */
export function rememberConflicts(worktree: Worktree, paths: string[]): void {
  const conflicts = [...new Set([...(worktree.conflicts ?? []), ...paths])];
  if (conflicts.length > (worktree.conflicts?.length ?? 0)) worktree.update({ conflicts });
}

export function saveChoices(worktree: Worktree, merging: string, chosen: ConflictChoices): void {
  worktree.update({ choices: { merging, versions: { ...choicesFor(worktree, merging), ...chosen } } });
}

/** An archive cannot hold the index, so staged resolutions are saved as choices. They apply again after a restore. */
export async function saveStagedAsChoices(
  worktree: Worktree,
  { git, storeGit }: Checkout,
  state: CheckoutState,
): Promise<void> {
  if (state.merging.length === 0) return;
  const [unmerged, files] = await Promise.all([unmergedPaths(git), listTree(storeGit, state.snapshot.tree)]);
  const present = new Map(files.values().map((entry) => [decodePath(entry.path), entry]));
  const staged = (worktree.conflicts ?? []).filter((path) => !unmerged.has(path));
  saveChoices(
    worktree,
    state.merging.join(),
    Object.fromEntries(staged.map((path) => [path, versionOf(present.get(path))])),
  );
}
