// Where an agent's branch left its base, and so which of its commits are its own.
import { type MergeResult, mergeCommits, mergeTrees, resolveConflictsFrom, temporaryCommit } from '../../git/merge';
import { type Branch, emptyTree, forkPoint, tipOf, treeOf } from '../../git/refs';
import type { Git } from '../../git/run';
import type { Worktree } from './worktrees';

export interface Fork {
  commit?: string;
  /** What the branch's own changes count from. */
  tree: string;
  /** The commits of the other that it lacks. */
  behind: number;
  /**
   * The tips of commits that it got from its base and that the base does not have now: it was rewritten, has diverged from
   * its remote, or is another branch. They are not the agent's work, so they never land.
   */
  stray?: string[];
}

/** A base as it is now, and how an agent's branch stands to it. */
export interface Target {
  name: string;
  tip: string;
  fork: Fork;
}

/** An unfinished merge counts as made, so what it has brought in is never the branch's own. */
export async function forkOf(git: Git, heads: string[], other: string | undefined): Promise<Fork> {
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

async function strayTips(
  git: Git,
  worktree: Worktree,
  heads: string[],
  base: Branch,
  tip: string,
  met?: string,
): Promise<string[]> {
  const sources = [worktree.fork, base.hasDiverged ? base.upstream?.ref : undefined];
  const stray = new Set<string>();
  for (const source of sources) {
    const had =
      source && source !== met && heads.length > 0
        ? await forkPoint(git, source, ...heads).catch(() => undefined)
        : undefined;
    const lacking = had ? await git.lines(['rev-list', had, '--not', tip, ...stray]) : [];
    // If the user has only taken its landing back, that is its own work again.
    if (had && lacking.some((commit) => !worktree.landed?.includes(commit))) stray.add(had);
  }
  return [...stray];
}

export async function targetOf(git: Git, worktree: Worktree, heads: string[], base: Branch): Promise<Target> {
  const tip = await tipOf(git, base);
  const fork = await forkOf(git, heads, tip);
  const stray = await strayTips(git, worktree, heads, base, tip, fork.commit);
  const [first] = stray;
  if (!first) return { name: base.name, tip, fork };
  let inherited = first;
  for (const other of [...stray.slice(1), ...(fork.commit ? [fork.commit] : [])]) {
    const merged = await mergeCommits(git, inherited, other);
    inherited = await temporaryCommit(git, await resolveConflictsFrom(git, merged, other), [inherited, other]);
  }
  return { name: base.name, tip, fork: { ...fork, commit: first, tree: await treeOf(git, inherited), stray } };
}

/** Merges the agent's own changes, as the commit `work` has them, with the base. The agent's side is ours. */
export async function mergeWithBase(git: Git, work: string, { tip, fork }: Target): Promise<MergeResult> {
  if (!fork.stray) return mergeCommits(git, work, tip);
  return mergeTrees(git, fork.tree, await treeOf(git, work), await treeOf(git, tip));
}

/** For `rev-list` and `log`: the agent's own commits. */
export const ownRange = (head: string, { tip, fork }: Target): string[] => [head, '--not', tip, ...(fork.stray ?? [])];
