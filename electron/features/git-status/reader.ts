import type { ChangedFile } from '../../../shared/contract/review/schemas';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import { type Checkout, parentsOf, type TimedState } from '../../git/checkout';
import { changedFiles } from '../../git/diff';
import { headBranch, tipOf } from '../../git/refs';
import type { CheckpointHistory } from '../checkpoints/history';
import { findBase, followOwnBranch } from '../worktrees/base-branches';
import { committableTree, comparisonTree, withSubmodules } from '../worktrees/comparison';
import { describeMerge } from '../worktrees/conflicts';
import { type MergeBase, mergeBaseOf, type Target, targetOf } from '../worktrees/merge-base';
import type { WorkingCopy } from '../worktrees/working-copy';
import { baselineOf } from './baseline';

/** An agent's files, compared with its base. */
export interface GitStatus extends TimedState {
  checkout: Checkout;
  branch?: string;
  base?: Target;
  mergeBase: MergeBase;
  /** What would be committed. */
  tree: string;
  /** The trees between which a review shows its changes. */
  from: string;
  to: string;
  files: ChangedFile[];
  /** The changes that the base does not have. For an agent in place, those are the uncommitted ones. */
  unlanded: ChangedFile[];
  submodules: string[];
  merge?: AgentGit['merge'];
  /** The inputs of `mergeBase` and of the comparison. While a key stays the same, that result is reused. */
  cacheKeys: { mergeBase: string; comparison: string };
}

/** `previous` is the agent's last status. What has not changed since is not worked out again. */
export async function readStatus(
  history: CheckpointHistory,
  { agent, worktree }: WorkingCopy,
  checkout: Checkout,
  state: TimedState,
  previous: GitStatus | undefined,
): Promise<GitStatus> {
  const { git, storeGit } = checkout;
  const { snapshot, head } = state;
  const [branch, baseBranch, tree] = await Promise.all([
    headBranch(git),
    worktree && findBase(worktree, git),
    worktree ? committableTree(storeGit, state) : snapshot.tree,
  ]);
  if (worktree) await followOwnBranch(worktree, git, branch);
  const tip = baseBranch && (await tipOf(git, baseBranch));
  // Without a base, the agent is compared with its last known merge base, or with the commit that it started at.
  const other = tip ?? worktree?.mergeBase ?? history.of(agent).start;
  const heads = parentsOf(state);
  const mergeBaseKey = `${heads} ${other} ${baseBranch?.hasDiverged}`;
  const readMergeBase = async (): Promise<MergeBase> =>
    worktree && baseBranch
      ? (await targetOf(storeGit, worktree, heads, baseBranch)).mergeBase
      : mergeBaseOf(storeGit, heads, other);
  const mergeBase = previous?.cacheKeys.mergeBase === mergeBaseKey ? previous.mergeBase : await readMergeBase();
  const base = baseBranch && tip ? { name: baseBranch.name, tip, mergeBase } : undefined;

  const hasOpenTurn = agent.record.state.turn !== undefined;
  const baseline = worktree ? undefined : baselineOf(history.of(agent), snapshot, hasOpenTurn);
  const submodules = baseline?.submodules ?? snapshot.submodules ?? [];
  const cacheKeys = {
    mergeBase: mergeBaseKey,
    comparison: JSON.stringify([mergeBaseKey, tree, baseline?.key, submodules]),
  };
  const compare = async (): Promise<Pick<GitStatus, 'from' | 'to' | 'files' | 'unlanded'>> => {
    const before =
      (await baseline?.tree(storeGit)) ?? (base ? await comparisonTree(storeGit, state, tree, base) : mergeBase.tree);
    const [from, to] = await Promise.all([
      withSubmodules(storeGit, before, 'from', submodules),
      withSubmodules(storeGit, tree, 'to', submodules),
    ]);
    const files = from === to ? [] : await changedFiles(storeGit, from, to);
    const unlanded = worktree || !head || files.length === 0 ? files : await changedFiles(storeGit, head, tree);
    return { from, to, files, unlanded };
  };
  const { from, to, files, unlanded } =
    previous?.cacheKeys.comparison === cacheKeys.comparison ? previous : await compare();
  return {
    ...state,
    checkout,
    branch,
    base,
    mergeBase,
    tree,
    from,
    to,
    files,
    unlanded,
    submodules: submodules.map(({ path }) => path),
    merge:
      worktree && (await describeMerge(worktree, { checkout, state, changed: files, mergeBase: mergeBase.commit })),
    cacheKeys,
  };
}
