// How a local repository relates to GitHub: its remotes, their repositories, and where its pull requests go.
import { z } from 'zod';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Git } from '../run';
import { ghJson, locate, repositoryQuery } from './gh';
import { type Remote, RemoteReader } from './remotes';

export interface Repository {
  /** `owner/name` */
  name: string;
  url: string;
  /** Absent while it is empty. */
  defaultBranch?: string;
  /** Absent if GitHub does not say, as for an app's token. */
  canPush?: boolean;
  /** What it was forked from, and what that was forked from. */
  ancestors: string[];
}

const QUERY = `query($owner: String!, $name: String!) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    nameWithOwner url viewerPermission defaultBranchRef { name } parent { nameWithOwner parent { nameWithOwner } }
  }
}`;

const named = z.object({ nameWithOwner: z.string() });
const answerSchema = z.object({
  data: z.object({
    viewer: z.object({ login: z.string() }),
    repository: named.extend({
      url: z.url(),
      viewerPermission: z.string().nullable(),
      defaultBranchRef: z.object({ name: z.string() }).nullable(),
      parent: named.extend({ parent: named.nullable() }).nullable(),
    }),
  }),
});

async function lookUp(git: Git, host: string, name: string): Promise<{ login: string; repository: Repository }> {
  const { viewer, repository } = (await ghJson(git, repositoryQuery(host, name, QUERY), answerSchema)).data;
  const { nameWithOwner, url, viewerPermission, defaultBranchRef, parent } = repository;
  return {
    login: viewer.login,
    repository: {
      name: nameWithOwner,
      url,
      defaultBranch: defaultBranchRef?.name,
      canPush: viewerPermission ? ['WRITE', 'MAINTAIN', 'ADMIN'].includes(viewerPermission) : undefined,
      ancestors: [parent, parent?.parent].flatMap((ancestor) => ancestor?.nameWithOwner ?? []),
    },
  };
}

export const ownerOf = (repository: string): string => repository.slice(0, repository.indexOf('/'));

/** GitHub ignores case in the names of users and repositories. */
export const isSameName = (a: string | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

/** Whether a pull request can go from one to the other. */
export const areRelated = (a: Repository, b: Repository): boolean =>
  [a.name, ...a.ancestors].some((name) => name === b.name || b.ancestors.includes(name));

/** Caches GitHub's answers, so read a new one for each operation. */
export interface Clone {
  git: Git;
  host: string;
  /** Who is logged in to gh. */
  login: string;
  /** The repository that pull requests are opened in, and whose numbers the user means. */
  base: Repository;
  remotes: Remote[];
  /** By a name or an address from git's configuration. */
  remote(setting: string): Promise<Remote>;
  /** Undefined if the repository is gone, or hidden from the user. */
  repository(name: string | undefined): Promise<Repository | undefined>;
}

export async function readClone(git: Git): Promise<Clone> {
  // gh takes what `gh repo set-default` chose, or else the remote `upstream`, `github` or `origin`.
  const { url } = await ghJson(git, ['repo', 'view', '--json=url'], z.object({ url: z.url() }));
  const { host, repository: name } = locate(url);
  const reader = new RemoteReader(git, host);
  const [{ login, repository: chosen }, remotes, isSetByUser] = await Promise.all([
    lookUp(git, host, name),
    reader.list(),
    git.succeeds(['config', '--get-regexp', '^remote\\..*\\.gh-resolved$']),
  ]);

  const known = new Map<string, Repository | undefined>([[name.toLowerCase(), chosen]]);
  async function repository(wanted: string | undefined): Promise<Repository | undefined> {
    if (!wanted) return undefined;
    const key = wanted.toLowerCase();
    if (known.has(key)) return known.get(key);
    const found = await lookUp(git, host, wanted).catch((error: unknown) => {
      if (errorData(error).code !== 'not-found') throw error;
    });
    known.set(key, found?.repository);
    return found?.repository;
  }

  // The user's own fork is there to contribute to its parent. A team's fork often has pull requests of its own.
  const isOwnFork = !isSetByUser && isSameName(ownerOf(name), login);
  const base = (isOwnFork && (await repository(chosen.ancestors[0]))) || chosen;
  const remote = async (setting: string): Promise<Remote> =>
    remotes.find((each) => each.name === setting) ?? reader.at(setting);
  return { git, host, login, base, remotes, remote, repository };
}

export const findRemote = (remotes: Remote[], use: 'fetch' | 'push', repository: string): Remote | undefined =>
  remotes.find((remote) => isSameName(remote[use]?.repository, repository));

/** An address for a repository that no remote stands for, in the form that the user's remotes have. */
export function addressOf({ remotes, host }: Clone, use: 'fetch' | 'push', repository: string): string {
  const prefix = remotes.map((remote) => remote[use]?.prefix).find(Boolean);
  if (!prefix) throw new MusterError('not-found', `No remote has an address on ${host} to ${use} with.`);
  return `${prefix}${repository}.git`;
}
