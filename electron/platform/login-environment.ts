import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { scrub } from './scrub';
import { capture, type Environment } from './spawn';

const LOGIN_TIMEOUT_MS = 10_000;

export interface LoginEnvironment {
  env: Environment;
  /** What `env` lacks, and why. */
  problem?: string;
  /** Present where a sandboxed agent works in place: `env` without the paths that the agent can write. */
  safeEnv?: Environment;
  /** Present if the shell has hooks that can give a folder variables of its own, as direnv's and mise's do. */
  readFolder?(folder: string, timeoutMs: number): Promise<LoginEnvironment | undefined>;
}

/** One way to start the shell. */
interface Attempt {
  isInteractive: boolean;
  variables?: Environment;
  /** The script is also sent on stdin, for a shell that replaces the first one. */
  isPiped?: boolean;
}

/** Tried in order, because start-up files may replace an interactive shell with `exec fish` or `exec tmux`. */
const ATTEMPTS: Attempt[] = [
  { isInteractive: true },
  // Most start-up files skip their multiplexer when they are already inside one. TMUX must name no socket
  // before its first comma: tmux would delete whatever is at that path.
  { isInteractive: true, isPiped: true, variables: { TMUX: ',0,0', STY: 'muster', ZELLIJ: '0' } },
  // Bash imports this as a function, which hides its builtin.
  { isInteractive: true, variables: { 'BASH_FUNC_exec%%': '() { :\n}' } },
  { isInteractive: false },
];

/** Given a file as the folder for its sockets, a tmux in the start-up files can neither start a session nor touch one. */
function fileForTmux(): string {
  const path = join(tmpdir(), `muster-shell-${randomUUID()}`);
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch {
    // A full disk must not cost the user their PATH.
  }
  return path;
}

/** What each shell runs before it shows a prompt, by the variable that only it has. `-c` shows no prompt. */
const PROMPT_HOOKS = {
  BASH_VERSION: `for hook in "\${PROMPT_COMMAND[@]}"; do eval "$hook"; done
    [ -n "\${PROMPT_COMMAND[*]-}" ] || [ "$(type -t cd)" != builtin ] && export MUSTER_HAS_HOOKS=1`,
  ZSH_VERSION: `for hook in precmd $precmd_functions; do (( $+functions[$hook] )) && $hook; done
    (( $#precmd_functions + $#chpwd_functions + $+functions[precmd] + $+functions[chpwd] )) && export MUSTER_HAS_HOOKS=1`,
  FISH_VERSION: 'emit fish_prompt; set -gx MUSTER_HAS_HOOKS 1',
};

/** Bash, zsh and fish can all parse this, so it also suits whichever of them the start-up files end in. */
const ENTER_FOLDER = [
  // With `set -u`, bash and zsh would end at the variable of another shell.
  'set +u 2>/dev/null',
  'test -n "$MUSTER_FOLDER" && cd "$MUSTER_FOLDER"',
  ...Object.entries(PROMPT_HOOKS).map(([name, hooks]) => `test -n "$${name}" && eval '${hooks}'`),
];

export function loginShell(env: Environment): string {
  return env.SHELL || userInfo().shell || env.COMSPEC || '/bin/sh';
}

function parseVariables(listing: string): Environment {
  const pairs = listing.split('\0').filter((pair) => pair.includes('='));
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));
}

interface ShellOutput {
  /** Absent if the shell did not get as far as printing it. */
  env?: Environment;
  hasHooks?: boolean;
  stderr: string;
  timedOut: boolean;
}

async function readShellEnvironment(
  base: Environment,
  attempt: Attempt,
  folder: string,
  timeoutMs: number,
): Promise<ShellOutput> {
  const shell = loginShell(base);
  const mark = randomUUID();
  // Printed in two halves, so that a shell that echoes its commands does not print the mark.
  const printMark = `printf %s%s ${mark.slice(0, 8)} ${mark.slice(8)}`;
  const entering = /^(bash|zsh|fish)\b/.test(basename(shell)) ? ENTER_FOLDER : [];
  const script = [...entering, printMark, '/usr/bin/env -0', printMark].join('; ');
  const flags = [attempt.isInteractive && '-i', !/^t?csh$/.test(basename(shell)) && '-l', '-c'];
  const isComplete = (output: string): boolean => output.split(mark).length > 2;
  const file = fileForTmux();
  const added: Environment = { TMUX_TMPDIR: file, ...attempt.variables, MUSTER_FOLDER: folder };
  const { stdout, stderr, timedOut } = await capture(shell, [...flags.filter((flag) => flag !== false), script], {
    env: { ...base, ...added },
    cwd: base.HOME ?? homedir(),
    timeoutMs,
    isComplete,
    ...(attempt.isPiped && { input: `${script}\n`, closesInput: true }),
  });
  rmSync(file, { force: true });
  if (!isComplete(stdout)) return { stderr, timedOut };

  const { MUSTER_HAS_HOOKS, ...env } = parseVariables(stdout.split(mark)[1] ?? '');
  for (const name of Object.keys(added)) {
    const isSetByUser = name === 'TMUX_TMPDIR' && env[name] !== added[name];
    if (isSetByUser) continue;
    if (base[name] === undefined) delete env[name];
    else env[name] = base[name];
  }
  return { env, hasHooks: MUSTER_HAS_HOOKS !== undefined, stderr, timedOut };
}

/** What direnv and mise print about a file that the user has not approved. */
function refusalIn(stderr: string): string | undefined {
  const blocked = /direnv: error (.+) is blocked/.exec(stderr)?.[1];
  if (blocked) return `The variables of ${blocked} are missing until you run \`direnv allow\` there.`;
  const untrusted = /Config files? (?:in )?(.+) (?:is|are) not trusted/.exec(stderr)?.[1];
  return untrusted && `The variables of ${untrusted} are missing until you run \`mise trust\` there.`;
}

/** What a new terminal window would have. A desktop launch lacks all that the shell's start-up files add. */
export async function readLogin(
  inherited: NodeJS.ProcessEnv,
  identities: RegExp[],
  timeoutMs = LOGIN_TIMEOUT_MS,
): Promise<LoginEnvironment> {
  const base = scrub(inherited, identities);
  if (process.platform === 'win32') return { env: base };

  const cleaned = (printed: Environment): Environment => {
    const env = scrub(printed, identities);
    // Some system profiles reset PATH. What Muster was started with stays reachable, behind the shell's own.
    const folders = [env.PATH, base.PATH].flatMap((path) => path?.split(delimiter) ?? []);
    return { ...env, PATH: [...new Set(folders)].join(delimiter) };
  };
  const failed = (cause: string): LoginEnvironment => ({
    env: base,
    problem: `The login shell ${loginShell(base)} ${cause}, so what its start-up files add to PATH is missing.`,
  });

  for (const attempt of ATTEMPTS) {
    const { env, hasHooks, timedOut } = await readShellEnvironment(base, attempt, '', timeoutMs);
    if (timedOut) return failed(`did not finish starting within ${timeoutMs / 1000} s`);
    if (!env) continue;
    const readFolder: LoginEnvironment['readFolder'] = async (folder, limitMs) => {
      const answer = await readShellEnvironment(base, attempt, folder, limitMs);
      return answer.env && { env: cleaned(answer.env), problem: refusalIn(answer.stderr) };
    };
    return { env: cleaned(env), ...(hasHooks && { readFolder }) };
  }
  return failed('ended without printing its environment');
}

/** The variables that tell a program what kind of terminal it is in. */
export function withTerminal(env: Environment): Environment {
  const isUtf8 = /utf-?8/i.test(env.LC_ALL || env.LC_CTYPE || env.LANG || '');
  const locale: Environment = isUtf8 ? {} : { LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
  return { ...env, ...locale, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Muster' };
}

/** Hooks and tool calls must reach the keeper directly. */
export function withoutProxyForLoopback(env: Environment): Environment {
  return Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name)) ? exemptLoopback(env) : env;
}

/** Programs differ in which spelling they read, so both get all of the user's exemptions. */
export function exemptLoopback(env: Environment, names = ['127.0.0.1']): Environment {
  const hosts = [env.no_proxy, env.NO_PROXY].flatMap((list) => list?.split(/[,\s]+/) ?? []).filter(Boolean);
  // A star counts only when it stands alone.
  const exempt = hosts.includes('*') ? '*' : [...new Set([...hosts, ...names])].join(',');
  return { ...env, NO_PROXY: exempt, no_proxy: exempt };
}
