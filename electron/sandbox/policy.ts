// What one sandbox may reach. The host plans it, and the runner enforces it.
import { existsSync } from 'node:fs';
import { MusterError } from '../../shared/contract/errors';
import { isInside } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';

/** Real paths. A path takes the rule of the nearest folder above it that has one, and is otherwise only readable. */
export interface FilePolicy {
  hidden: string[];
  readable: string[];
  writable: string[];
  /** Inside what is writable. These win over a deeper `writable`. */
  readOnly: string[];
  /** Where it may reach other programs' sockets. Elsewhere it reaches only those that `readable` names. */
  socketFolders: string[];
}

export interface NetworkPolicy {
  hosts: string[];
  /** Hosts that a CLI calls by itself and works without. They are refused with no report. */
  quietHosts: string[];
  /** The loopback ports outside the sandbox that it may reach. */
  ports: number[] | 'all';
}

/** The sandbox sees `from` at the path `to`. Only Linux can do that. */
export interface Replacement {
  from: string;
  to: string;
}

export interface GitPolicy {
  /** The real path of the sandbox's folder. */
  root: string;
  /** The `sandboxGitFolder`. */
  records: string;
  /** From the user's login shell, for the git that runs outside the sandbox. */
  env: Environment;
  /** The repository of the worktree in which the sandbox may commit, and the one branch that it may move. */
  worktree: { commonDir: string; branch: string | undefined } | undefined;
}

export interface Policy {
  files: FilePolicy;
  network: NetworkPolicy;
  replacements: Replacement[];
  git: GitPolicy;
}

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
}

/** What a runner reports, as one line each of its sandbox's events file. */
export type SandboxEvent =
  | { type: 'host-refused'; host: string; port: number }
  /** Something that git did in the sandbox stays there. `message` is for the user. */
  | { type: 'git-refused'; message: string }
  /** The port was taken outside the sandbox, so the user reaches its server at another. */
  | { type: 'port-moved'; port: number; to: number };

export interface ListeningPort {
  port: number;
  /** What listens, such as `vite`, if one of the agent's commands started it. The CLI's own listeners have none. */
  program?: string;
}

/** A server at `port` in a sandbox is at `to` outside it. */
export interface SharedPort extends ListeningPort {
  to: number;
}

export type Access = 'none' | 'read' | 'write';

export function accessTo({ hidden, readable, writable, readOnly }: FilePolicy, path: string): Access {
  const depthIn = (folders: string[]): number =>
    Math.max(-1, ...folders.filter((folder) => isInside(folder, path)).map(({ length }) => length));
  const [none, read, write] = [depthIn(hidden), depthIn(readable), depthIn(writable)];
  if (none > Math.max(read, write)) return 'none';
  return write >= 0 && write >= none && depthIn(readOnly) < 0 ? 'write' : 'read';
}

/** The entries of the user's /tmp that a sandbox sees in its own. */
export const shownInTemp = ({ readable, writable }: Pick<FilePolicy, 'readable' | 'writable'>): string[] => [
  ...new Set([...readable, ...writable].flatMap((path) => /^\/tmp\/[^/]+/.exec(path) ?? [])),
];

/** For the socket of a program outside the sandbox. */
export const mayConnectTo = (files: FilePolicy, path: string): boolean =>
  accessTo(files, path) !== 'none' &&
  (files.readable.includes(path) || files.socketFolders.some((folder) => isInside(folder, path)));

/** For an enforcer that would read such a path as a pattern, and so miss it. `subject` starts the error's sentence. */
export function requirePlainPaths(subject: string, paths: string[]): void {
  const odd = paths.find((path) => hasGlobCharacter(path) && existsSync(path));
  if (odd)
    throw new MusterError(
      'unsupported',
      `${subject} cannot take a path with *, ?, [ or ] in it. Use another mode, or move ${odd}`,
    );
}

export const hasGlobCharacter = (path: string): boolean => /[*?[\]]/.test(path);
