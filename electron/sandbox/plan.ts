// Turns what a sandbox is for into its policy.
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import type { Allowances } from '../../shared/contract/sandbox/schemas';
import { isInside, realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import { type CliNeeds, endpointsOf, readIfThere, sharedSkills } from './cli-needs';
import { accessTo, type FilePolicy, type GitPolicy, type NetworkPolicy } from './policy';
import { mirrorsIn, REGISTRIES, registriesIn, registrySettings } from './registries';
import { dockerSockets, secretPaths } from './secrets';
import type { ProjectPlace } from './users-project';

export interface SandboxPurpose {
  /** The worktree, or the folder of an agent that works in place. */
  root: string;
  git: GitPolicy;
  /** Besides `root`. */
  writable: string[];
  /** What it needs to see, even inside a hidden folder. */
  readable: string[];
  /** Inside `root`. */
  readOnly: string[];
  /** Muster's data, and the folders of every CLI. */
  hidden: string[];
  /** The variables from which any CLI takes a key. */
  keyVariables: string[];
  /** The folder of its package caches. */
  caches: string;
  allowances: Allowances;
  env: Environment;
  /** `program` has the paths of the CLI itself. */
  cli?: CliNeeds & { program: string[]; project: ProjectPlace };
}

/** Full of other programs' sockets, which come and go. */
const SHARED_FOLDERS = ['/run', '/var/run', '/mnt/wslg', '/var/snap'];
/** NixOS keeps its programs under /run, and a desktop mounts its drives there. */
const IN_RUN = ['/run/current-system', '/run/wrappers', '/run/opengl-driver', '/run/media'];
/** sandbox-runtime makes these writable unless told otherwise. */
const WRITABLE_BY_DEFAULT = ['.npm/_logs', '.claude/debug'];
const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/i;

export const homeOf = (env: Environment): string => realPathOf(env.HOME ?? homedir());

export const isLoopback = (host: string): boolean => LOOPBACK.test(host);

export const withHome = (path: string, env: Environment): string => path.replace(/^~(?=\/|$)/, () => homeOf(env));

const real = (paths: string[]): string[] => [...new Set(paths.filter(isAbsolute).map(realPathOf))];

/** A program that is installed in a temp folder needs its libraries too, so the whole of its folder there is shown. */
function foldersIn(temp: string, paths: string[]): string[] {
  return real(paths).flatMap((path) => {
    const [name] = relative(temp, path).split('/');
    return name && isInside(temp, path) ? join(temp, name) : [];
  });
}

/** `programs` are those that the sandbox must be able to run. */
export function planFiles(purpose: SandboxPurpose, programs: string[]): FilePolicy {
  const { root, git, allowances, env, cli, caches } = purpose;
  const home = homeOf(env);
  const [read, write] = [allowances.read, allowances.write].map((paths) => paths.map((path) => withHome(path, env)));
  const own = real([...(cli?.state ?? []), ...(cli?.settings ?? []), ...(cli?.logins ?? [])]);
  const temps = real(['/tmp', env.TMPDIR ?? '']).filter((temp) => temp !== home);
  const writable = real([root, caches, ...purpose.writable, ...(write ?? []), ...(cli?.state ?? [])]);
  const readable = real([
    ...purpose.readable,
    ...(read ?? []),
    ...own,
    ...(cli ? sharedSkills(cli, home) : []),
    ...(git.worktree ? [git.worktree.commonDir] : []),
    ...(allowances.docker ? dockerSockets(home, env) : []),
    ...IN_RUN,
    ...programs,
    ...temps.flatMap((temp) => foldersIn(temp, [home, ...programs, ...(env.PATH ?? '').split(delimiter)])),
  ]);
  const secrets = real([
    ...(process.platform === 'linux' ? [...temps, ...SHARED_FOLDERS] : []),
    ...[env.XDG_RUNTIME_DIR ?? []].flat(),
    ...purpose.hidden,
    ...secretPaths(home, env),
    ...registrySettings(home, env),
    ...dockerSockets(home, env),
  ]);
  const isAllowed = (path: string): boolean =>
    readable.includes(path) || writable.includes(path) || own.some((folder) => isInside(folder, path));
  const hidden = secrets.filter((path) => !isAllowed(path));
  const byDefault = real(WRITABLE_BY_DEFAULT.map((path) => join(home, path)));
  const readOnly = real([...purpose.readOnly, ...(cli?.settings ?? [])]);
  const policy = { hidden, readable, writable, readOnly, socketFolders: real(write ?? []) };
  return { ...policy, readOnly: [...readOnly, ...byDefault.filter((path) => accessTo(policy, path) === 'read')] };
}

export function planNetwork({
  allowances,
  env,
  cli,
}: Pick<SandboxPurpose, 'allowances' | 'env' | 'cli'>): NetworkPolicy {
  const mirrors = registrySettings(homeOf(env), env).flatMap((path) => registriesIn(readIfThere(path)));
  const hosts = new Set(REGISTRIES);
  const ports = new Set(allowances.ports);
  for (const endpoint of [...allowances.hosts, ...(cli ? endpointsOf(cli, env) : []), ...mirrors, ...mirrorsIn(env)]) {
    const isAddress = endpoint.includes('://');
    const url = URL.parse(isAddress ? endpoint : `none://${endpoint}`);
    if (!url?.hostname) continue;
    const port = url.port || (isAddress ? (url.protocol === 'http:' ? '80' : '443') : '');
    // The proxy runs outside the sandbox, where a loopback name means the user's own services.
    if (!isLoopback(url.hostname)) hosts.add(port ? `${url.hostname}:${port}` : url.hostname);
    else if (port) ports.add(Number(port));
  }
  return { hosts: [...hosts], quietHosts: cli?.quietHosts ?? [], ports: allowances.docker ? 'all' : [...ports] };
}

/** Throws unless a sandbox around this folder would protect anything. */
export function requireOwnFolder(root: string, env: Environment): void {
  if (isInside(realPathOf(root), homeOf(env)))
    throw new MusterError('invalid', `A sandbox cannot be given ${root}, which holds your whole home folder.`);
}

/** A version manager may put a link in a hidden folder on the PATH, as fnm does. */
export const withVisiblePath = (files: FilePolicy, path = ''): string =>
  path
    .split(delimiter)
    .map((folder) => (isAbsolute(folder) && accessTo(files, folder) === 'none' ? realPathOf(folder) : folder))
    .join(delimiter);
