// Linux does not report what a sandbox refuses. So it is read from error messages, and checked against the policy.
import { constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Refusal } from '../../shared/contract/sandbox/schemas';
import { readProc } from '../platform/processes';
import { mayAccess, realPathOf, statOfTarget } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import {
  type Failure,
  failureIn,
  foldersEnteredBy,
  loopbackPortsIn,
  makesFolder,
  pathsIn,
  speaksOfWriting,
  subjectsOf,
} from './error-lines';
import { homeOf, withHome } from './plan';
import { type Access, accessTo, mayConnectTo, type Policy } from './policy';
import { listeningPorts } from './runner/loopback';
import { dockerSockets } from './secrets';

export const MAX_REFUSALS = 20;
/** Of a longer text, this much is read at each end. */
const END_CHARS = 100_000;
const MAX_LINE_CHARS = 1_000;
const MAX_ERROR_LINES = 200;
/** Each costs system calls and a pass over the policy, in the host's own thread. */
const MAX_PATHS = 200;
/** Of the paths that one line may be about. */
const MAX_CANDIDATES = 12;
const MAX_DEPTH = 40;
/** cargo names the path three lines above the cause. */
const LINES_ABOVE = 3;
/** A sandbox has its own. */
const KERNEL_FOLDERS = /^\/(proc|sys|dev)(\/|$)/;
/** Claude writes a file under this name first. */
const TEMP_SUFFIX = /\.tmp\.\d+\.\w+$/;

export type Rules = Pick<Policy, 'files' | 'network'>;

/** Linux lists a socket by the name that it was opened with, which may be relative. */
const isOpenOutside = (socket: string): boolean =>
  [...readProc('net/unix').matchAll(/^(?:\S+ +){7}(.+)$/gm)].some(([, name = '']) => socket.endsWith(name));

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** Judges the error lines of one command. */
class Judge {
  private readonly rules: Rules;
  private readonly env: Environment;
  private readonly command: string;
  private readonly cwd: string;
  private readonly paths = new Map<string, string | undefined>();
  private readonly accesses = new Map<string, Access>();
  private listening: number[] | undefined;

  constructor(command: string, cwd: string, rules: Rules, env: Environment) {
    this.rules = rules;
    this.env = env;
    this.command = command;
    this.cwd = resolve(cwd, ...foldersEnteredBy(command).map((folder) => this.expand(folder)));
  }

  /** `above` has the lines before it, nearest first. */
  refusalsOn(line: string, above: string[], failure: Failure, words: RegExp): Refusal[] {
    const subjects = subjectsOf(line, words);
    const inCommand = pathsIn(this.command);
    if (failure === 'docker') return this.socketAmong([...this.dockerSockets(), ...pathsIn(line)]);
    if (failure === 'ssh-agent') return this.socketAmong([this.env.SSH_AUTH_SOCK ?? []].flat());
    if (failure === 'connection') {
      const ports = [line, ...above, this.command].map(loopbackPortsIn).find(({ length }) => length > 0) ?? [];
      return [...this.socketAmong([...subjects, ...inCommand]), ...this.portsAmong(ports)];
    }
    const namesPath = subjects.some((subject) => subject.includes('/'));
    const nearby = namesPath ? [] : (above.map(pathsIn).find(({ length }) => length > 0) ?? inCommand);
    // A file tool may say only that its file is missing.
    const names = [...subjects, ...nearby, ...(failure === 'missing' ? inCommand : [])];
    const isFolder = makesFolder(namesPath ? line : [line, ...above].join(' '));
    for (const path of this.realPaths(names)) {
      const refusal = this.fileRefusal(path, failure, speaksOfWriting(line));
      if (refusal) return [refusal.kind === 'write' && isFolder ? { ...refusal, isFolder } : refusal];
    }
    return [];
  }

  refusalsOfFiles(names: string[], isWriting: boolean): Refusal[] {
    return this.realPaths(names).flatMap(
      (path) => this.fileRefusal(path, isWriting && !this.isInOwnTemp(path) ? 'read-only' : 'missing', false) ?? [],
    );
  }

  /** The sandbox has a /tmp of its own, so all that it can miss there is a file of the user's. */
  private isInOwnTemp(path: string): boolean {
    const { files } = this.rules;
    const withTemp = { ...files, writable: [...files.writable, '/tmp'] };
    return process.platform === 'linux' && this.accessTo(path) === 'none' && accessTo(withTemp, path) === 'write';
  }

  private fileRefusal(target: string, failure: Failure, isWriting: boolean): Refusal | undefined {
    const access = this.accessTo(target);
    if (access === 'write' || (failure === 'read-only' && this.isInOwnTemp(target))) return undefined;
    const stats = statOfTarget(target);
    if (stats?.isSocket()) return this.socketRefusal(target);
    const isWrite =
      failure === 'read-only' ||
      (access === 'read' ? failure === 'not-permitted' : isWriting && (failure !== 'missing' || !!stats));
    // What the user cannot do outside the sandbox either is not the sandbox's refusal.
    if (isWrite) return mayAccess(nearestExisting(target), constants.W_OK) ? { kind: 'write', target } : undefined;
    return access === 'none' && mayAccess(target, constants.R_OK) ? { kind: 'read', target } : undefined;
  }

  private socketRefusal(target: string): Refusal | undefined {
    if (mayConnectTo(this.rules.files, target) || !statOfTarget(target)?.isSocket()) return undefined;
    // Where the sandbox can write, a socket may be its own.
    if (this.accessTo(target) === 'write' && !isOpenOutside(target)) return undefined;
    if (this.dockerSockets().map(realPathOf).includes(target)) return { kind: 'docker', target };
    const { SSH_AUTH_SOCK } = this.env;
    return { kind: SSH_AUTH_SOCK && realPathOf(SSH_AUTH_SOCK) === target ? 'ssh-agent' : 'socket', target };
  }

  private socketAmong(names: string[]): Refusal[] {
    return this.realPaths(names)
      .flatMap((path) => this.socketRefusal(path) ?? [])
      .slice(0, 1);
  }

  private portsAmong(ports: number[]): Refusal[] {
    const allowed = this.rules.network.ports;
    const closed = allowed === 'all' ? [] : ports.filter((port) => !allowed.includes(port));
    if (closed.length > 0) this.listening ??= listeningPorts();
    return closed.filter((port) => this.listening?.includes(port)).map((port) => ({ kind: 'port', target: `${port}` }));
  }

  private accessTo(path: string): Access {
    const access = this.accesses.get(path) ?? accessTo(this.rules.files, path);
    this.accesses.set(path, access);
    return access;
  }

  private dockerSockets(): string[] {
    return dockerSockets(homeOf(this.env), this.env);
  }

  private expand(name: string): string {
    return withHome(name.replace(/^\$(HOME|\{HOME\})/, '~'), this.env);
  }

  private realPaths(names: string[]): string[] {
    return [...new Set(names)].slice(0, MAX_CANDIDATES).flatMap((name) => {
      if (!this.paths.has(name) && this.paths.size < MAX_PATHS) {
        const path = resolve(this.cwd, this.expand(name).replace(TEMP_SUFFIX, ''));
        const isPlain = !KERNEL_FOLDERS.test(path) && !/\p{C}/u.test(path) && path.split('/').length <= MAX_DEPTH;
        this.paths.set(name, isPlain ? realPathOf(path) : undefined);
      }
      return this.paths.get(name) ?? [];
    });
  }
}

/**
 * What `policy` refused a command that ran in `cwd`, in order and each once. `text` has the command, or a tool's name
 * and path, on its first line, and then the output. `env` is the user's, which says where their home and sockets are.
 */
export function refusalsIn(text: string, cwd: string, policy: Rules, env = process.env as Environment): Refusal[] {
  const read = text.length > 2 * END_CHARS ? `${text.slice(0, END_CHARS)}\n${text.slice(-END_CHARS)}` : text;
  const lines = read.split(/\r\n?|\n/).map((line) => stripVTControlCharacters(line.slice(0, MAX_LINE_CHARS)));
  const judge = new Judge(lines[0] ?? '', cwd, policy, env);
  const judged = new Set<string>();
  const refusals = new Map<string, Refusal>();
  for (const [index, line] of lines.entries()) {
    const found = index > 0 && failureIn(line);
    if (!found) continue;
    const above = lines.slice(Math.max(0, index - LINES_ABOVE), index).reverse();
    const passage = [line, ...above].join('\n');
    if (judged.has(passage)) continue;
    if (judged.add(passage).size > MAX_ERROR_LINES || refusals.size >= MAX_REFUSALS) break;
    for (const refusal of judge.refusalsOn(line, above, found.failure, found.words)) {
      const key = `${refusal.kind} ${refusal.target}`;
      if (!refusals.has(key)) refusals.set(key, refusal);
    }
  }
  return [...refusals.values()].slice(0, MAX_REFUSALS);
}

/** For a file tool that has failed on `paths`, whatever it said. */
export function refusalsOfFiles(
  access: 'read' | 'write',
  paths: string[],
  cwd: string,
  policy: Rules,
  env: Environment,
): Refusal[] {
  return new Judge('', cwd, policy, env).refusalsOfFiles(paths, access === 'write');
}
