import { errorData, MusterError } from '../../shared/contract/errors';
import type { Git } from './run';

/** The id of a commit or tree. Undefined if there is none by that name. */
export async function resolve(git: Git, revision: string): Promise<string | undefined> {
  return (await git.text(['rev-parse', '-q', '--verify', '--end-of-options', revision], { expect: [1] })) || undefined;
}

export async function headBranch(git: Git): Promise<string | undefined> {
  return (await git.text(['symbolic-ref', '-q', 'HEAD'], { expect: [1] })).replace('refs/heads/', '') || undefined;
}

export const isAncestor = (git: Git, older: string, newer: string): Promise<boolean> =>
  git.succeeds(['merge-base', '--is-ancestor', older, newer]);

/** With several `heads`, the fork point of the merge that they would make. */
export async function forkPoint(git: Git, other: string, ...heads: string[]): Promise<string | undefined> {
  return (await git.text(['merge-base', other, ...heads], { expect: [1] })) || undefined;
}

export const treeOf = (git: Git, commit: string): Promise<string> => git.text(['rev-parse', `${commit}^{tree}`]);

export const emptyTree = (git: Git): Promise<string> => git.text(['mktree']);

export interface Branch {
  name: string;
  /** The branch's commit. Absent for a branch that only a remote has. */
  local?: string;
  /** The remote-tracking ref, with the remote and the branch's ref there. */
  upstream?: { ref: string; remote: string; remoteRef: string };
  isBehindUpstream: boolean;
  /** It and its upstream each have commits that the other lacks. */
  hasDiverged: boolean;
  /** The folder that has it checked out. */
  checkout?: string;
}

/** The branches, the most recently committed first. With `name`, only that branch. */
export async function listBranches(git: Git, name?: string): Promise<Branch[]> {
  const fields = 'refname objectname upstream upstream:remotename upstream:remoteref upstream:trackshort worktreepath';
  const format = fields.replace(/\S+/g, '%($&)').replaceAll(' ', '%00');
  const patterns = name ? [`refs/heads/${name}`, `refs/remotes/*/${name}`] : ['refs/heads', 'refs/remotes'];
  const listed = await git.text(['for-each-ref', '--sort=-committerdate', `--format=${format}`, ...patterns]);
  const found = new Map<string, Branch>();
  for (const line of listed.split('\n')) {
    const [own = '', local, ref, remote = '', remoteRef = '', track, checkout] = line.split('\0');
    const [, from, short] = /^refs\/(?:heads|remotes\/([^/]+))\/(.+)/.exec(own) ?? [];
    if (!short || short === 'HEAD' || (name && short !== name) || (from && found.has(short))) continue;
    const upstream = from
      ? { ref: own, remote: from, remoteRef: `refs/heads/${short}` }
      : ref && { ref, remote, remoteRef };
    found.set(short, {
      name: short,
      local: from ? undefined : local,
      upstream: upstream && upstream.remote !== '.' ? upstream : undefined,
      isBehindUpstream: track === '<',
      hasDiverged: track === '<>',
      checkout: checkout || undefined,
    });
  }
  return [...found.values()];
}

export async function findBranch(git: Git, name: string): Promise<Branch> {
  const [branch] = await listBranches(git, name);
  if (!branch) throw new MusterError('not-found', `There is no branch named ${name}.`);
  return branch;
}

/** Where new work on a branch starts: its fetched upstream, unless the local branch has commits of its own. */
export async function tipOf(git: Git, { name, local, upstream, isBehindUpstream }: Branch): Promise<string> {
  const tip = upstream && (isBehindUpstream || !local) ? await resolve(git, upstream.ref) : local;
  if (!tip) throw new MusterError('not-found', `There is no branch named ${name}.`);
  return tip;
}

const FETCH_MS = 30_000;

export async function fetch(git: Git, remote: string, refspec: string): Promise<void> {
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  await git.run(['fetch', ...flags, '--end-of-options', remote, refspec], { timeoutMs: FETCH_MS });
}

/** The current name of a branch that was renamed, from the reflog. */
export async function renamedTo(git: Git, name: string): Promise<string | undefined> {
  const wanted = `--grep-reflog=renamed refs/heads/${name} to `;
  const flags = ['--walk-reflogs', '--branches', '--fixed-strings', '--no-show-signature', '--max-count=1'];
  const selector = await git.text(['log', ...flags, wanted, '--format=%gD']);
  return selector.replace(/^refs\/heads\/|@\{.*$/g, '') || undefined;
}

export async function defaultRemote(git: Git): Promise<string | undefined> {
  const remotes = (await git.text(['remote'])).split('\n');
  return remotes.includes('origin') ? 'origin' : remotes[0] || undefined;
}

/** The branch, after a fetch of its upstream. If the fetch fails, `onFailure` gets the cause and the old state is used. */
export async function fetchBranch(git: Git, name: string, onFailure?: (cause: string) => void): Promise<Branch> {
  const branch = await findBranch(git, name);
  const { upstream } = branch;
  if (!upstream) return branch;
  await fetch(git, upstream.remote, `+${upstream.remoteRef}:${upstream.ref}`).catch((error: unknown) =>
    onFailure?.(errorData(error).message),
  );
  return findBranch(git, name);
}
