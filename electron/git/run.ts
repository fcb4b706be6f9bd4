import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import { excerpt } from '../../shared/util/text';
import { type Environment, signalProcess, spawnIsolated } from '../platform/spawn';
import { sync } from '../sandbox/git/sync';
import { inPool } from './pool';
import { foreignError, type SandboxedFolder, sandboxedFolder } from './sandboxed-folders';

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 256_000_000;
const STDERR_CHARS = 4000;

/** A repository's configuration can name programs to run, and an agent can write to it. */
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];
const QUIET = ['core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'].flatMap((setting) => ['-c', setting]);

/** These would point every call at another repository. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

/** Commands that move a ref or write the real index, which must never name an object that only the store has. */
const NEEDS_OWN_OBJECTS = new Set(['branch', 'commit', 'fetch', 'merge', 'push', 'reset', 'update-ref', 'worktree']);

/** Commands that write a checkout. They print to a file, since a pipe would kill them half-way if the host died. */
const MUST_FINISH = new Set(['merge', 'reset']);

/** In the environment of every git that a host starts, so that the next host can wait for those left running. */
export const HOST_VARIABLE = 'MUSTER_GIT_FOR';

export interface GitContext {
  /** For temporary files. */
  scratch: string;
  /** Once it aborts, no command starts. The next host finishes what was under way. */
  closed: AbortSignal;
  /** The `sandboxGitFolder`. */
  sandboxRecords?: string;
  /** Where new objects go in place of the repository, and where others are found. */
  objects?: { write: string; read: string[] };
}

export interface RunOptions {
  input?: string;
  /** `latin1` keeps every byte, for contents and for names that need not be UTF-8. */
  encoding?: 'utf8' | 'latin1';
  /** Exit codes that are expected, and do not count as a failure. */
  expect?: number[];
  env?: Environment;
  timeoutMs?: number;
  maxBytes?: number;
  /** Runs the repository's hooks. Only for what the user explicitly asked for, such as a push. */
  withHooks?: boolean;
}

/** Node's descriptors close on exec. Only Electron's main process needs the extra shell that closes Chromium's. */
const spawnGit = Reflect.get(process, 'type') === 'browser' ? spawnIsolated : spawn;

const commandOf = (args: string[]): string => args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';

/** Git reads a quoted path as C would, so it may hold the list's separator. */
export const quotedPath = (path: string): string => `"${path.replace(/["\\]/g, '\\$&')}"`;

function failure(args: string[], stderr: string): MusterError {
  if (/git: not found|spawn git ENOENT/.test(stderr))
    return new MusterError('not-installed', 'git was not found on the PATH.');
  const lines = stderr.split('\n').filter((line) => line.trim() !== '');
  const cause = lines.find((line) => /^\s*(fatal|error|!)/.test(line)) ?? lines.at(-1) ?? 'it gave no reason';
  const words = excerpt(cause.replace(/^(fatal|error): /, ''), 400).replace(/[.:]$/, '');
  return new MusterError('git', `git ${commandOf(args)} failed: ${words}.`);
}

/** The user's own git, in one folder. It never prompts, and takes no lock that it does not need. */
export class Git {
  readonly cwd: string;
  readonly env: Environment;
  private readonly context: GitContext;

  constructor(cwd: string, env: Environment, context: GitContext) {
    this.cwd = cwd;
    this.context = context;
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => !REDIRECTS.test(name)));
  }

  at(cwd: string): Git {
    return new Git(cwd, this.env, this.context);
  }

  withObjects(write: string, read: string[]): Git {
    return new Git(this.cwd, this.env, { ...this.context, objects: { write, read } });
  }

  /** A path that nothing else uses. The caller removes what it puts there. */
  temporaryPath(): string {
    return join(this.context.scratch, randomUUID());
  }

  /** Undefined unless a sandbox has run in its folder. */
  get sandboxed(): SandboxedFolder | undefined {
    const { sandboxRecords } = this.context;
    return sandboxRecords ? sandboxedFolder(sandboxRecords, this.cwd, this.env) : undefined;
  }

  /** Exchanges changes with the folder's sandbox. `run` does so itself; call this before reading git's files directly. */
  async syncSandbox(): Promise<void> {
    const view = this.sandboxed?.view;
    if (view && !this.context.closed.aborted) await sync(view);
  }

  async run(args: string[], options: RunOptions = {}): Promise<{ code: number; stdout: string }> {
    const { sandboxed } = this;
    if (!sandboxed) return inPool(() => this.start(args, options));
    if (sandboxed.isForeign) throw foreignError(this.cwd);
    await this.syncSandbox();
    try {
      return await inPool(() => this.start(args, { ...options, env: { ...sandboxed.variables, ...options.env } }));
    } finally {
      if (NEEDS_OWN_OBJECTS.has(commandOf(args))) await this.syncSandbox();
    }
  }

  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).stdout.replace(/\n$/, '');
  }

  /** The fields of output that `-z` separates. */
  async fields(args: string[], options?: RunOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.split('\0').slice(0, -1);
  }

  async lines(args: string[], options?: RunOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.split('\n').filter(Boolean);
  }

  /** For a command that answers by exiting 0 or 1. */
  async succeeds(args: string[]): Promise<boolean> {
    return (await this.run(args, { expect: [1] })).code === 0;
  }

  private async start(args: string[], options: RunOptions): Promise<{ code: number; stdout: string }> {
    const { input = '', encoding = 'utf8', expect = [], timeoutMs = TIMEOUT_MS, maxBytes = MAX_OUTPUT_BYTES } = options;
    const { closed, objects, scratch } = this.context;
    if (closed.aborted) throw new MusterError('no-host', 'The host has quit.');
    if (objects && NEEDS_OWN_OBJECTS.has(commandOf(args))) throw new Error(`git ${commandOf(args)} ran on the store.`);
    const env = {
      ...this.env,
      LC_ALL: 'C',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
      [HOST_VARIABLE]: scratch,
      ...(objects && {
        GIT_OBJECT_DIRECTORY: objects.write,
        GIT_ALTERNATE_OBJECT_DIRECTORIES: objects.read.map(quotedPath).join(delimiter),
      }),
      ...options.env,
    };
    const settings = [...QUIET, ...(options.withHooks ? [] : NO_HOOKS)];
    const logPath = MUST_FINISH.has(commandOf(args)) ? this.temporaryPath() : undefined;
    const output = logPath ? openSync(logPath, 'w') : 'pipe';
    const child = spawnGit('git', ['-C', this.cwd, ...settings, ...args], {
      cwd: '/',
      detached: true,
      windowsHide: true,
      env,
      stdio: ['pipe', output, output],
    });
    if (output !== 'pipe') closeSync(output);
    const { promise, resolve, reject } = Promise.withResolvers<{ code: number; stdout: string }>();
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    const abandon = (error: Error): void => {
      // Git removes its lock files on this signal.
      if (child.pid) signalProcess(-child.pid, 'SIGTERM');
      for (const stream of child.stdio) stream?.destroy();
      reject(error);
    };
    const deadline = setTimeout(() => abandon(failure(args, `no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    child.stdin?.on('error', () => {}).end(input, encoding);
    child.stdout?.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else abandon(new MusterError('too-large', `Git's answer is larger than ${maxBytes / 1e6} MB.`));
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_CHARS);
    });
    child.on('error', ({ message }) => reject(failure(args, message)));
    child.on('close', (code) => {
      if (code === 0 || expect.includes(code ?? -1))
        resolve({ code: code ?? 0, stdout: Buffer.concat(chunks).toString(encoding) });
      else reject(failure(args, logPath && existsSync(logPath) ? readFileSync(logPath, 'utf8') : stderr));
    });
    return promise.finally(() => {
      clearTimeout(deadline);
      if (logPath) rmSync(logPath, { force: true });
    });
  }
}

export const nulTerminated = (fields: string[]): string => fields.map((field) => `${field}\0`).join('');

export const asLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
