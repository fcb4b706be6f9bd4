// Pushes a branch to the place that was chosen for it, and opens its pull request.
import { isAbsolute } from 'node:path';
import { errorData, MusterError } from '../../../shared/errors';
import type { Git } from '../git/run';
import { offerUpstream } from './local-branch';
import { createPull, type PullView, viewPull } from './pull-requests';
import type { PushTarget } from './push-target';
import { shownRemote } from './remotes';

/** Where the user has git push submodules too, it only checks that they are pushed: they are other repositories. */
async function submoduleMode(git: Git): Promise<'check' | 'no'> {
  const keys = '^(push\\.recursesubmodules|submodule\\.recurse)$';
  return (await git.holds(['config', '--get-regexp', keys, '!^(no|false|off|0)$'])) ? 'check' : 'no';
}

function behindError({ cwd }: Git, { branch, remote, head, pullUrl }: PushTarget): MusterError {
  const merge = `run \`git pull --no-rebase ${shownRemote(remote)} ${head.branch}\` in ${cwd} first`;
  const rename = pullUrl ? '' : ', or rename the branch if those are other work';
  return new MusterError(
    'git',
    `${head.branch} in ${head.repository} has commits that ${branch} lacks; ${merge}${rename}.`,
  );
}

/**
 * Pushes the one branch and nothing else, never by force, and returns its commit. Hooks run, since pre-push is how Git
 * LFS sends its files: those in `hooksFolder`, or else the ones that git finds from `git.cwd`.
 */
export async function pushBranch(git: Git, target: PushTarget, hooksFolder?: string): Promise<string> {
  // Git would look for a relative one in the agent's files.
  if (hooksFolder !== undefined && !isAbsolute(hooksFolder)) throw new Error(`${hooksFolder} is not an absolute path.`);
  const { branch, remote, head } = target;
  const settings = [`remote.${remote}.mirror=false`, ...(hooksFolder ? [`core.hooksPath=${hooksFolder}`] : [])];
  const flags = ['--quiet', '--no-follow-tags', `--recurse-submodules=${await submoduleMode(git)}`];
  // With both sides named, push.default and remote.NAME.push have no say.
  const refspec = `refs/heads/${branch}:refs/heads/${head.branch}`;
  const commit = await git.text(['rev-parse', '--verify', `refs/heads/${branch}`]);
  const args = [
    ...settings.flatMap((setting) => ['-c', setting]),
    'push',
    ...flags,
    '--end-of-options',
    remote,
    refspec,
  ];
  await git.run(args, { withHooks: true }).catch((error: unknown) => {
    throw /fetch first|non-fast-forward/.test(errorData(error).message) ? behindError(git, target) : error;
  });
  await offerUpstream(git, branch, remote, head.branch);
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
