// Plans a worktree on a pull request that the user named by its number.
import { MusterError } from '../../../shared/contract/errors';
import { fastForward } from '../../git/fast-forward';
import { type Clone, findRemote, readClone } from '../../git/github/clone';
import { fetchPull, fetchPullWithoutGh } from '../../git/github/fetch-pull';
import { hasGh } from '../../git/github/gh';
import { hasCommit, type RemoteBranch, readBranch, setUpstreamIfMissing, tracks } from '../../git/github/local-branch';
import { headOf, summarizePull, viewPull } from '../../git/github/pull-requests';
import { isAncestor, listBranches } from '../../git/refs';
import type { Git } from '../../git/run';
import type { Worktree } from './worktree';

/** With `start` and no `branch`, the agent gets a new branch of its own there. */
type PullPlan = Partial<Pick<Worktree, 'base' | 'branch' | 'start' | 'pullRequest' | 'startedOnPull' | 'isForeign'>>;

/** Creates or updates a local branch named like the pull request's head. Returns false if other work has that name. */
async function prepareBranch(clone: Clone, head: RemoteBranch, commit: string): Promise<boolean> {
  const { git } = clone;
  const name = head.branch;
  const [branch] = await listBranches(git, name);
  if (branch?.local) {
    const local = await readBranch(clone, name);
    const isCurrent = await hasCommit(git, name, commit);
    const mayAdvance = !local.upstream || (await tracks(clone, local, head));
    if (!isCurrent && !(mayAdvance && (await isAncestor(git, branch.local, commit)))) return false;
    if (branch.checkout)
      throw new MusterError(
        'in-use',
        `${name} is checked out in ${branch.checkout}, and git allows a branch only one folder.`,
      );
    if (!isCurrent) await fastForward(git, branch, commit);
  } else {
    // Git refuses `fix` beside a branch `fix/total`.
    const { code } = await git.run(['branch', '--no-track', '--', name, commit], { expect: [128] });
    if (code !== 0) return false;
  }
  const remote = findRemote(clone.remotes, 'fetch', head.repository);
  if (remote) await setUpstreamIfMissing(git, name, remote.name, name);
  return true;
}

export async function planPull(git: Git, number: number): Promise<PullPlan> {
  if (!(await hasGh(git))) return { start: await fetchPullWithoutGh(git, number), isForeign: true };
  const clone = await readClone(git);
  const view = await viewPull(git, `${clone.base.url}/pull/${number}`);
  const [pullRequest] = await Promise.all([summarizePull(git, view), fetchPull(clone, view)]);
  const known = { base: view.baseRefName, pullRequest, startedOnPull: view.url };
  const start = view.headRefOid;

  const head = headOf(view);
  const repository = await clone.repository(head?.repository);
  if (!head || !repository || (view.isCrossRepository && !repository.canPush))
    return { ...known, start, isForeign: true };
  // The local `main` is not the `main` of a fork.
  const isShared = [view.baseRefName, repository.defaultBranch].includes(head.branch);
  const hasBranch = view.state === 'OPEN' && !isShared && (await prepareBranch(clone, head, start));
  return hasBranch ? { ...known, branch: head.branch } : { ...known, start };
}
