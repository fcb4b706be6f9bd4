// Pushes a branch to the place that was chosen for it, and opens its pull request.
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Git } from '../run';
import { setUpstreamIfMissing } from './local-branch';
import { createPull, type PullView, viewPull } from './pull-requests';
import type { PushTarget } from './push-target';
import { shownRemote } from './remotes';

/** If the user's git would push submodules too, only check that they are pushed: they are other repositories. */
async function submoduleMode(git: Git): Promise<'check' | 'no'> {
  const keys = '^(push\\.recursesubmodules|submodule\\.recurse)$';
  return (await git.succeeds(['config', '--get-regexp', keys, '!^(no|false|off|0)$'])) ? 'check' : 'no';
}

function behindError({ cwd }: Git, { branch, remote, head, pullUrl }: PushTarget): MusterError {
  const merge = `run \`git pull --no-rebase ${shownRemote(remote)} ${head.branch}\` in ${cwd} first`;
  const rename = pullUrl ? '' : ', or rename the branch if those are other work';
  return new MusterError(
    'git',
    `${head.branch} in ${head.repository} has commits that ${branch} lacks; ${merge}${rename}.`,
  );
}

/** The arguments that push this one branch and nothing else, never by force. */
export async function pushArguments(
  git: Git,
  { branch, remote, head }: PushTarget,
  ...more: string[]
): Promise<string[]> {
  const flags = ['--quiet', '--no-follow-tags', `--recurse-submodules=${await submoduleMode(git)}`, ...more];
  // With both sides named, push.default and remote.NAME.push have no effect.
  return [
    '-c',
    `remote.${remote}.mirror=false`,
    'push',
    ...flags,
    '--end-of-options',
    remote,
    `refs/heads/${branch}:refs/heads/${head.branch}`,
  ];
}

/** Throws if git or the remote would refuse the push. It runs no hook. */
export const requirePushable = (git: Git, target: PushTarget): Promise<void> => push(git, target, '--dry-run');

async function push(git: Git, target: PushTarget, ...more: string[]): Promise<void> {
  await git.run(await pushArguments(git, target, ...more)).catch((error: unknown) => {
    throw /fetch first|non-fast-forward/.test(errorData(error).message) ? behindError(git, target) : error;
  });
}

/** Git LFS uploads its files in the pre-push hook, so they are uploaded here when that hook is not run. */
export async function pushLargeFiles(git: Git, { branch, remote }: PushTarget): Promise<void> {
  if (await git.succeeds(['grep', '-q', 'filter=lfs', `refs/heads/${branch}`, '--', '*.gitattributes']))
    await git.run(['lfs', 'push', remote, `refs/heads/${branch}`]);
}

/** Returns the commit that was pushed. The caller has run the pre-push hook. */
export async function pushBranch(git: Git, target: PushTarget): Promise<string> {
  const { branch, remote, head } = target;
  const commit = await git.text(['rev-parse', '--verify', `refs/heads/${branch}`]);
  await push(git, target);
  await setUpstreamIfMissing(git, branch, remote, head.branch);
  return commit;
}

/** For a branch that has been pushed. The first line of `message` is a new pull request's title, and the rest its body. */
export async function findOrCreatePull(git: Git, target: PushTarget, message: string): Promise<PullView> {
  const { branch, head, pullUrl } = target;
  // It may have been merged or closed during the push.
  const known = pullUrl ? await viewPull(git, pullUrl) : undefined;
  if (known?.state === 'OPEN') return known;
  const url = await createPull(git, target, message).catch((error: unknown) => {
    const { code, message: cause } = errorData(error);
    throw new MusterError(code, `${branch} was pushed to ${head.repository}, but no pull request was opened: ${cause}`);
  });
  return viewPull(git, url);
}
