// Decides where a branch is pushed for its pull request. Nothing here changes anything.
import { MusterError } from '../../../shared/contract/errors';
import type { Git } from '../run';
import { type Candidate, pullsFrom, pushCandidates } from './branch-pulls';
import { addressOf, areRelated, type Clone, findRemote, ownerOf, type Repository, readClone } from './clone';
import { locate } from './gh';
import { type LocalBranch, type RemoteBranch, readBranch, tracks } from './local-branch';
import { headOf, viewPull } from './pull-requests';
import { shownRemote } from './remotes';

export interface PushRequest {
  /** The local branch. */
  branch: string;
  /** The branch that the work is meant for. Without one, that is the repository's default branch. */
  base?: string;
  /** The pull request that was last seen, which may be another branch's. */
  pullUrl?: string;
  /** The pull request that was picked up by its number, and the local branch that it was put on. */
  startedOn?: { pullUrl: string; branch: string };
}

export interface PushTarget {
  /** The local branch. */
  branch: string;
  /** A remote's name, or an address. */
  remote: string;
  host: string;
  head: RemoteBranch;
  base: RemoteBranch;
  /** The open pull request of `head`, if it has one. */
  pullUrl?: string;
}

type Destination = Omit<PushTarget, 'branch' | 'host'>;

const refusal = (message: string): MusterError => new MusterError('unsupported', message);

/** The remote for the repository that a pull request comes from. It never bypasses the user's settings. */
async function remoteForPull(clone: Clone, local: LocalBranch, repository: string): Promise<string> {
  const { pushRemote, upstream } = local;
  const preferred = pushRemote ?? upstream?.remote;
  if (preferred && (await clone.repository(preferred.push?.repository))?.name === repository) return preferred.name;
  if (pushRemote)
    throw refusal(
      `${local.name} is set to push to ${shownRemote(pushRemote.name)}, but its pull request comes from ${repository}.`,
    );
  const pushing = findRemote(clone.remotes, 'push', repository);
  const fetching = findRemote(clone.remotes, 'fetch', repository);
  if (fetching && !pushing)
    throw refusal(
      `The remote ${fetching.name} is set not to push to ${repository}, where the pull request comes from.`,
    );
  return pushing?.name ?? addressOf(clone, 'push', repository);
}

/** The head of the pull request that Muster has a record of, if that is open and is this branch's. */
async function toKnownPull(clone: Clone, local: LocalBranch, request: PushRequest): Promise<Destination | undefined> {
  const { startedOn } = request;
  const startedUrl = startedOn && local.names.includes(startedOn.branch) ? startedOn.pullUrl : undefined;
  for (const url of new Set([startedUrl, request.pullUrl])) {
    if (!url || locate(url).host !== clone.host) continue;
    const view = await viewPull(clone.git, url);
    const head = headOf(view);
    if (view.state !== 'OPEN' || !head) continue;
    if (url !== startedUrl && !local.names.includes(head.branch) && !(await tracks(clone, local, head))) continue;
    if ((await clone.repository(head.repository))?.canPush === false) {
      if (url === startedUrl) throw refusal(`You cannot push to ${head.repository}, where ${url} comes from.`);
      continue;
    }
    const base = { repository: locate(view.url).repository, branch: view.baseRefName };
    return { remote: await remoteForPull(clone, local, head.repository), head, base, pullUrl: view.url };
  }
  return undefined;
}

function nowhereToPush({ host, base }: Clone, candidates: Candidate[]): MusterError {
  const { remote, repository } = candidates.at(-1) ?? {};
  const advice = 'name the remote to push to with `git config remote.pushDefault NAME`';
  if (repository)
    return refusal(`You cannot push to ${repository.name}; fork it with \`gh repo fork --remote\`, or ${advice}.`);
  return refusal(
    remote
      ? `${shownRemote(remote.name)}, where the branch would be pushed, is not a repository on ${host}; ${advice}.`
      : `No remote pushes to ${base.name} or to your fork of it; ${advice}.`,
  );
}

function requireOpenable(head: Repository, base: Repository): void {
  const advice = 'choose where pull requests go with `gh repo set-default`';
  if (!areRelated(head, base)) throw refusal(`${head.name} is not a fork of ${base.name}; ${advice}.`);
  // `owner:branch` would name the base repository's own branch.
  if (head.name !== base.name && ownerOf(head.name) === ownerOf(base.name))
    throw refusal(
      `gh cannot open a pull request from ${head.name} to ${base.name}, which has the same owner; ${advice}.`,
    );
}

/** The head of the open pull request that GitHub has for the branch, or else the branch's own name. */
async function toOwnBranch(clone: Clone, local: LocalBranch, request: PushRequest): Promise<Destination> {
  const candidates = await pushCandidates(clone, local);
  const usable = candidates.flatMap(({ remote, repository }) =>
    repository && repository.canPush !== false ? { remote: remote.name, repository } : [],
  );
  for (const { remote, repository } of usable) {
    const open = (await pullsFrom(clone, local, repository)).filter(({ isOpen }) => isOpen);
    const pull = open.find(({ base }) => base.branch === request.base) ?? open[0];
    if (pull) return { remote, head: pull.head, base: pull.base, pullUrl: pull.url };
  }
  const [first] = usable;
  if (!first) throw nowhereToPush(clone, candidates);
  requireOpenable(first.repository, clone.base);
  const baseBranch = request.base ?? clone.base.defaultBranch;
  if (!baseBranch) throw refusal(`${clone.base.name} has no branch yet for a pull request to go into.`);
  return {
    remote: first.remote,
    head: { repository: first.repository.name, branch: local.name },
    base: { repository: clone.base.name, branch: baseBranch },
  };
}

/** A push to one of these branches would skip the review that a pull request is for. */
async function refuseProtected(clone: Clone, { head, base }: Destination, request: PushRequest): Promise<void> {
  const advice = 'move the work to another branch with `git switch -c NAME`';
  for (const { repository } of [head, base])
    if ((await clone.repository(repository))?.defaultBranch === head.branch)
      throw refusal(`${head.branch} is the default branch of ${repository}, so Muster does not push to it; ${advice}.`);
  if (head.branch === base.branch || head.branch === request.base)
    throw refusal(`${head.branch} is the base of the pull request, so Muster does not push to it; ${advice}.`);
}

/** Throws, with the reason, if there is no safe place. */
export async function choosePushTarget(git: Git, request: PushRequest): Promise<PushTarget> {
  const clone = await readClone(git);
  const local = await readBranch(clone, request.branch);
  const destination = (await toKnownPull(clone, local, request)) ?? (await toOwnBranch(clone, local, request));
  await refuseProtected(clone, destination, request);
  return { ...destination, branch: request.branch, host: clone.host };
}
