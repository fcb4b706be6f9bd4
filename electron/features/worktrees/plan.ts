// Decides what a worktree will be made from, and refuses what cannot work before the agent is added.
import { MusterError } from '../../../shared/contract/errors';
import type { WantedWorktree } from '../../../shared/contract/worktrees/inputs';
import { withSuffix } from '../../agents/names';
import { defaultRemote, fetch, findBranch, headBranch, listBranches, resolve } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { planPull } from './plan-pull';
import { slugOf, type Worktree } from './worktree';

export type Plan = Pick<Worktree, 'source' | 'base' | 'start' | 'pullRequest' | 'startedOnPull' | 'isForeign'> & {
  /** An existing branch to work on. Without it, the agent gets a new one. */
  branch?: string;
};

export function ownBranchName(name: string, branches: string[]): string {
  // A branch cannot also be a folder of branches.
  const prefix = branches.includes('muster') ? 'muster-' : 'muster/';
  return withSuffix(
    prefix + slugOf(name),
    branches.map((branch) => branch.split('/').slice(0, 2).join('/')),
  );
}

async function planBranch(git: Git, name: string): Promise<Pick<Plan, 'branch'>> {
  // The branch may have been pushed since the last fetch.
  const remote = (await listBranches(git, name)).length === 0 && (await defaultRemote(git));
  if (remote) await fetch(git, remote, `+refs/heads/${name}:refs/remotes/${remote}/${name}`).catch(() => {});
  const { checkout } = await findBranch(git, name);
  if (checkout)
    throw new MusterError('in-use', `${name} is checked out in ${checkout}, and git allows a branch only one folder.`);
  return { branch: name };
}

export async function plan({ git, root }: Repository, wanted: WantedWorktree): Promise<Plan> {
  const head = await resolve(git, 'HEAD');
  if (!head)
    throw new MusterError(
      'unsupported',
      `${root} has no commit yet to make a worktree from; commit first, or work in place.`,
    );
  const base = wanted.base ? (await findBranch(git, wanted.base)).name : await headBranch(git);
  const basics = { source: root, base };
  if (wanted.pullRequest)
    return { ...basics, ...(await planPull(git, wanted.pullRequest)), ...(wanted.base && { base }) };
  if (wanted.branch) return { ...basics, ...(await planBranch(git, wanted.branch)) };
  return { ...basics, start: base ? undefined : head };
}
