import type { ChangedFile } from '../../../shared/contract/review/schemas';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import type { Supervisor } from '../../agents/supervisor';
import { type Checkout, type CheckoutState, parentsOf } from '../../git/checkout';
import { changedFiles } from '../../git/diff';
import { headBranch, tipOf } from '../../git/refs';
import { committable, unlandedFrom, withSubmodules } from './comparison';
import { type Fork, forkOf, type Target, targetOf } from './fork';
import type { Work } from './work';

/** An agent's files, and how they stand to its base. */
export interface Site extends CheckoutState {
  checkout: Checkout;
  branch?: string;
  base?: Target;
  fork: Fork;
  /** What would be committed. */
  tree: string;
  /** The trees that its changes lie between, as a review shows them. */
  from: string;
  to: string;
  files: ChangedFile[];
  /** Those that no base has: in place, only the uncommitted ones. */
  unlanded: ChangedFile[];
  submodules: string[];
  merge?: AgentGit['merge'];
  /** All that `fork` was worked out from, and all that `from` was. */
  keys: { fork: string; from: string };
}

/** `known` is the last that was read, of which all that still holds is reused. */
export async function readSite(
  { worktrees, sources, checkpoints, merges }: Work,
  agent: Supervisor,
  checkout: Checkout,
  state: CheckoutState,
  known: Site | undefined,
): Promise<Site> {
  const { git, storeGit } = checkout;
  const { snapshot, head } = state;
  const worktree = worktrees.around(agent.record.cwd);
  const [branch, baseBranch, tree] = await Promise.all([
    headBranch(git),
    worktree && sources.findBase(worktree, git),
    worktree ? committable(storeGit, state) : snapshot.tree,
  ]);
  if (worktree) await sources.followBranch(worktree, git, branch);
  const tip = baseBranch && (await tipOf(git, baseBranch));
  // With no base, changes count from the last commit of it that there was, or from the one that the agent started at.
  const other = tip ?? worktree?.fork ?? checkpoints.history(agent).start;
  const heads = parentsOf(state);
  const forkKey = `${heads} ${other} ${baseBranch?.hasDiverged}`;
  const findFork = async (): Promise<Fork> =>
    worktree && baseBranch
      ? (await targetOf(storeGit, worktree, heads, baseBranch)).fork
      : forkOf(storeGit, heads, other);
  const fork = known?.keys.fork === forkKey ? known.fork : await findFork();
  const base = baseBranch && tip ? { name: baseBranch.name, tip, fork } : undefined;

  const baseline = worktree ? undefined : checkpoints.baselineOf(agent, snapshot);
  const submodules = baseline?.submodules ?? snapshot.submodules ?? [];
  const keys = { fork: forkKey, from: JSON.stringify([forkKey, tree, baseline?.key, submodules]) };
  const compare = async (): Promise<Pick<Site, 'from' | 'to' | 'files' | 'unlanded'>> => {
    const own =
      (await baseline?.tree(storeGit)) ?? (base ? await unlandedFrom(storeGit, state, tree, base) : fork.tree);
    const [from, to] = await Promise.all([
      withSubmodules(storeGit, own, 'from', submodules),
      withSubmodules(storeGit, tree, 'to', submodules),
    ]);
    const files = from === to ? [] : await changedFiles(storeGit, from, to);
    const unlanded = worktree || !head || files.length === 0 ? files : await changedFiles(storeGit, head, tree);
    return { from, to, files, unlanded };
  };
  const { from, to, files, unlanded } = known?.keys.from === keys.from ? known : await compare();
  return {
    ...state,
    checkout,
    branch,
    base,
    fork,
    tree,
    from,
    to,
    files,
    unlanded,
    submodules: submodules.map(({ path }) => path),
    merge: worktree && (await merges.describe(worktree, checkout, state, files, fork.commit)),
    keys,
  };
}
