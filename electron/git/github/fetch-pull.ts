// Fetches a pull request's commits, and what is needed to compare them with its base.
import { MusterError } from '../../../shared/contract/errors';
import { defaultRemote, fetch, fetchBranch, forkPoint, listBranches, tipOf } from '../refs';
import type { Git } from '../run';
import { addressOf, type Clone, findRemote } from './clone';
import type { PullView } from './pull-requests';
import { shownRemote } from './remotes';

/** A shallow clone may have to fetch a whole history. */
const FETCH_MS = 300_000;

async function fetchObjects(git: Git, remote: string, wanted: string, more: string[] = []): Promise<void> {
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap=', ...more];
  await git.run(['fetch', ...flags, '--end-of-options', remote, wanted], { timeoutMs: FETCH_MS });
}

/** Looks the commit up first, so that it can be fetched by its id without creating a ref. */
async function remoteHead(git: Git, remote: string, number: number): Promise<string> {
  const ref = `refs/pull/${number}/head`;
  const lines = (await git.text(['ls-remote', '--end-of-options', remote, ref], { timeoutMs: FETCH_MS })).split('\n');
  const commit = lines.map((line) => line.split('\t')).find(([, name]) => name === ref)?.[0];
  if (!commit) throw new MusterError('not-found', `${shownRemote(remote)} has no pull request ${number}.`);
  return commit;
}

/** The remote that gh would take. */
async function likelyRemote(git: Git): Promise<string> {
  const [chosen, names] = await Promise.all([
    git.text(['config', '--get-regexp', '^remote\\..*\\.gh-resolved$', '^base$'], { expect: [1] }),
    git.text(['remote']),
  ]);
  const remote =
    /^remote\.(.+)\.gh-resolved /m.exec(chosen)?.[1] ??
    ['upstream', 'github'].find((name) => names.split('\n').includes(name)) ??
    (await defaultRemote(git));
  if (!remote) throw new MusterError('not-found', `${git.cwd} has no remote to fetch a pull request from.`);
  return remote;
}

/** Returns the pull request's commit. */
export async function fetchPullWithoutGh(git: Git, number: number): Promise<string> {
  const remote = await likelyRemote(git);
  const commit = await remoteHead(git, remote, number);
  await fetchObjects(git, remote, commit);
  return commit;
}

/** Fetches `headRefOid` of a pull request in the clone's base repository, and its base branch. */
export async function fetchPull(clone: Clone, view: PullView): Promise<void> {
  const { git } = clone;
  const { number, url, headRefOid, baseRefName: base } = view;
  const named = findRemote(clone.remotes, 'fetch', clone.base.name)?.name;
  const remote = named ?? addressOf(clone, 'fetch', clone.base.name);
  const commit = await remoteHead(git, remote, number);
  if (commit !== headRefOid)
    throw new MusterError(
      'git',
      `GitHub reports ${headRefOid.slice(0, 8)} as the head of ${url}, but git finds ${commit.slice(0, 8)} there; if it was just pushed to, try again.`,
    );
  await fetchObjects(git, remote, commit);

  if ((await listBranches(git, base)).length > 0) await fetchBranch(git, base);
  else {
    const ref = named ? `refs/remotes/${named}/${base}` : `refs/heads/${base}`;
    // The base of a closed pull request may be gone.
    await fetch(git, remote, `refs/heads/${base}:${ref}`).catch(() => {});
  }
  const [baseBranch] = await listBranches(git, base);
  const isShallow = (await git.text(['rev-parse', '--is-shallow-repository'])) === 'true';
  // Without the merge base, the pull request would show no changes and could not land.
  if (isShallow && baseBranch && !(await forkPoint(git, commit, await tipOf(git, baseBranch))))
    await fetchObjects(git, remote, `refs/heads/${base}`, ['--unshallow']);
}
