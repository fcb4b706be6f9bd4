// Finds where an agent's branch left its base, and so which of its commits are its own.
import { type MergeResult, mergeCommits, mergeTrees, resolveConflictsFrom, temporaryCommit } from '../../git/merge';
import { type Branch, emptyTree, forkPoint, tipOf, treeOf } from '../../git/refs';
import type { Git } from '../../git/run';
import type { Worktree } from './worktree';

export interface MergeBase {
  commit?: string;
  /** The tree that the branch's own changes are compared with. */
  tree: string;
  /** How many commits of the base the branch lacks. */
  behind: number;
  /**
   * The tips of stray commits: those that the branch got from its base and that the base does not have. That happens
   * when the base was rewritten, has diverged from its remote, or was replaced by another branch. They are not the
   * agent's work, so they never land.
   */
  strayTips?: string[];
}

/** A base branch as it is now, and its merge base with an agent's branch. */
export interface Target {
  name: string;
  tip: string;
  mergeBase: MergeBase;
}

/** `heads` includes those of an unfinished merge, so what that merge has brought in never counts as the branch's own. */
export async function mergeBaseOf(git: Git, heads: string[], other: string | undefined): Promise<MergeBase> {
  const empty = await emptyTree(git);
  const [head] = heads;
  if (!head || other === empty) return { tree: empty, behind: 0 };
  const commit = other && (await forkPoint(git, other, ...heads).catch(() => undefined));
  const count = ['rev-list', '--count', other ?? '', '--not', ...heads];
  const [tree, behind] = await Promise.all([
    treeOf(git, commit ?? head),
    commit && commit !== other ? git.text(count) : 0,
  ]);
  return { commit, tree, behind: Number(behind) };
}

async function findStrayTips(
  git: Git,
  worktree: Worktree,
  heads: string[],
  base: Branch,
  { tip, mergeBase }: Target,
): Promise<string[]> {
  const candidates = [worktree.mergeBase, base.hasDiverged ? base.upstream?.ref : undefined];
  const strayTips = new Set<string>();
  for (const candidate of candidates) {
    if (!candidate || candidate === mergeBase.commit || heads.length === 0) continue;
    const inherited = await forkPoint(git, candidate, ...heads).catch(() => undefined);
    if (!inherited) continue;
    const missingFromBase = await git.lines(['rev-list', inherited, '--not', tip, ...strayTips]);
    // If the user has only undone the agent's landing, those commits are the agent's own work again.
    if (missingFromBase.some((commit) => !worktree.landed?.includes(commit))) strayTips.add(inherited);
  }
  return [...strayTips];
}

export async function targetOf(git: Git, worktree: Worktree, heads: string[], base: Branch): Promise<Target> {
  const tip = await tipOf(git, base);
  const mergeBase = await mergeBaseOf(git, heads, tip);
  const target = { name: base.name, tip, mergeBase };
  const strayTips = await findStrayTips(git, worktree, heads, base, target);
  const [first, ...others] = strayTips;
  if (!first) return target;
  let inherited = first;
  for (const other of [...others, ...(mergeBase.commit ? [mergeBase.commit] : [])]) {
    const merged = await mergeCommits(git, inherited, other);
    inherited = await temporaryCommit(git, await resolveConflictsFrom(git, merged, other), [inherited, other]);
  }
  return { ...target, mergeBase: { ...mergeBase, commit: first, tree: await treeOf(git, inherited), strayTips } };
}

/** Merges the agent's own changes in the commit `work` with the base. The agent's side is "ours". */
export async function mergeWithBase(git: Git, work: string, { tip, mergeBase }: Target): Promise<MergeResult> {
  if (!mergeBase.strayTips) return mergeCommits(git, work, tip);
  return mergeTrees(git, mergeBase.tree, await treeOf(git, work), await treeOf(git, tip));
}

/** The arguments for `rev-list` and `log` that select the agent's own commits. */
export const ownRange = (head: string, { tip, mergeBase }: Target): string[] => [
  head,
  '--not',
  tip,
  ...(mergeBase.strayTips ?? []),
];
