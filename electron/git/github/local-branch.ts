// What git's configuration and reflog say about where a local branch belongs.
import { isAncestor, resolve } from '../refs';
import type { Git } from '../run';
import type { Clone } from './clone';
import type { Remote } from './remotes';

/** A branch on GitHub. */
export interface RemoteBranch {
  /** `owner/name` */
  repository: string;
  branch: string;
}

export interface LocalBranch {
  name: string;
  /** The branch's name, followed by its earlier names. */
  names: string[];
  /** Read from the configuration, because a single-branch or bare clone has no remote-tracking ref. */
  upstream?: { remote: Remote; branch: string };
  /** `branch.NAME.pushRemote` */
  pushRemote?: Remote;
}

export async function configValue(git: Git, key: string): Promise<string | undefined> {
  return (await git.text(['config', '--get', key], { expect: [1] })) || undefined;
}

async function namesOf(git: Git, name: string): Promise<string[]> {
  const renames = ['log', '--walk-reflogs', '--no-show-signature', '--grep-reflog=^Branch: renamed ', '--format=%gs'];
  const names = [name];
  for (const line of (await git.text([...renames, `refs/heads/${name}`, '--'])).split('\n')) {
    const [, from, to] = /^Branch: renamed refs\/heads\/(\S+) to refs\/heads\/(\S+)$/.exec(line) ?? [];
    // A copy of a branch has the original's reflog, with renames that are not its own.
    if (from && to === names.at(-1)) names.push(from);
  }
  return names;
}

export async function readBranch(clone: Clone, name: string): Promise<LocalBranch> {
  const setting = (key: string): Promise<string | undefined> => configValue(clone.git, `branch.${name}.${key}`);
  const [names, remote, merge, pushRemote] = await Promise.all([
    namesOf(clone.git, name),
    setting('remote'),
    setting('merge'),
    setting('pushRemote'),
  ]);
  const branch = merge?.replace(/^refs\/heads\//, '');
  return {
    name,
    names,
    upstream: remote && branch ? { remote: await clone.remote(remote), branch } : undefined,
    pushRemote: pushRemote ? await clone.remote(pushRemote) : undefined,
  };
}

export async function tracks(clone: Clone, { upstream }: LocalBranch, wanted: RemoteBranch): Promise<boolean> {
  if (upstream?.branch !== wanted.branch) return false;
  for (const address of [upstream.remote.fetch, upstream.remote.push])
    if ((await clone.repository(address?.repository))?.name === wanted.repository) return true;
  return false;
}

/** `commit` need not be one that has been fetched. */
export async function hasCommit(git: Git, branch: string, commit: string): Promise<boolean> {
  return (await resolve(git, `${commit}^{commit}`)) !== undefined && isAncestor(git, commit, `refs/heads/${branch}`);
}

/** Gives a branch an upstream, unless it has one. */
export async function setUpstreamIfMissing(
  git: Git,
  branch: string,
  remote: string,
  remoteBranch: string,
): Promise<void> {
  if (await configValue(git, `branch.${branch}.merge`)) return;
  // In a mirror the branch would be its own upstream, and a fetch of that would overwrite it.
  if (await git.succeeds(['config', '--get', `remote.${remote}.fetch`, ':refs/(heads/)?\\*$'])) return;
  await git.run(['config', `branch.${branch}.remote`, remote]);
  await git.run(['config', `branch.${branch}.merge`, `refs/heads/${remoteBranch}`]);
}
