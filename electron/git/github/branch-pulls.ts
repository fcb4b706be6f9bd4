// Finds a branch's pull request when Muster has no record of one. The name alone proves nothing: anyone can use it.
import { resolve } from '../refs';
import type { Git } from '../run';
import { areRelated, type Clone, findRemote, isSameName, ownerOf, type Repository, readClone } from './clone';
import { configValue, hasCommit, type LocalBranch, readBranch, tracks } from './local-branch';
import { type ListedPull, listPulls } from './pull-requests';
import type { Remote } from './remotes';

/** A remote that a branch may be pushed to. */
export interface Candidate {
  remote: Remote;
  /** Absent if it pushes to no repository on GitHub. */
  repository?: Repository;
}

/** The best first: the one in git's settings, or else where the branch came from, the user's fork, and `origin`. */
export async function pushCandidates(clone: Clone, local: LocalBranch): Promise<Candidate[]> {
  const { git, remotes, login, base } = clone;
  const candidate = async (remote: Remote): Promise<Candidate> => ({
    remote,
    repository: await clone.repository(remote.push?.repository),
  });
  if (local.pushRemote) return [await candidate(local.pushRemote)];
  const pushDefault = await configValue(git, 'remote.pushDefault');
  if (pushDefault) return [await candidate(await clone.remote(pushDefault))];

  const found: Candidate[] = [];
  // An upstream of another name is only where the branch started.
  if (local.upstream && local.names.includes(local.upstream.branch)) found.push(await candidate(local.upstream.remote));
  for (const remote of remotes.filter(({ push }) => push && isSameName(ownerOf(push.repository), login))) {
    const own = await candidate(remote);
    if (own.repository && areRelated(own.repository, base)) found.push(own);
  }
  const usual = remotes.find(({ name }) => name === 'origin') ?? findRemote(remotes, 'push', base.name);
  if (usual) found.push(await candidate(usual));
  return found.filter(({ remote }, index) => found.findIndex((other) => other.remote === remote) === index);
}

/** The branch's pull requests from one repository, the latest first. */
export async function pullsFrom(
  clone: Clone,
  local: LocalBranch,
  { name: repository }: Repository,
): Promise<ListedPull[]> {
  const { git, base, login } = clone;
  const tip = await resolve(git, `refs/heads/${local.name}`);
  const found: ListedPull[] = [];
  for (const branch of new Set(local.names)) {
    const head = { repository, branch };
    const isUpstream = await tracks(clone, local, head);
    const isFormerName = branch !== local.name;
    if (isFormerName && !isUpstream) continue;
    for (const pull of await listPulls(git, base.url, head)) {
      // A user who renames their copy of someone else's branch is starting work of their own.
      if (isFormerName && !isSameName(pull.author, login)) continue;
      // A name is used again after a merge, and by then every branch has the merged commits.
      const isOurs = pull.isOpen
        ? isUpstream || (await hasCommit(git, local.name, pull.commit))
        : isUpstream && pull.commit === tip;
      if (isOurs) found.push(pull);
    }
  }
  return found;
}

/** The address of a branch's pull request, an open one before any other. */
export async function findPull(git: Git, branch: string): Promise<string | undefined> {
  const clone = await readClone(git);
  const local = await readBranch(clone, branch);
  const found: ListedPull[] = [];
  for (const { repository } of await pushCandidates(clone, local))
    if (repository) found.push(...(await pullsFrom(clone, local, repository)));
  return (found.find(({ isOpen }) => isOpen) ?? found[0])?.url;
}
