import { randomUUID } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { basename, delimiter } from 'node:path';
import { scrub } from './scrub';
import { capture, type Environment } from './spawn';

const LOGIN_TIMEOUT_MS = 10_000;

export interface Login {
  env: Environment;
  /** Why `env` is only what Muster was started with. */
  problem?: string;
}

export function loginShell(env: Environment): string {
  return env.SHELL || userInfo().shell || env.COMSPEC || '/bin/sh';
}

function parseVariables(listing: string): Environment {
  const pairs = listing.split('\0').filter((pair) => pair.includes('='));
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));
}

/** What a new terminal window would have. A desktop launch lacks all that the shell's start-up files add. */
export async function readLogin(
  inherited: NodeJS.ProcessEnv,
  identities: RegExp[],
  timeoutMs = LOGIN_TIMEOUT_MS,
): Promise<Login> {
  const base = scrub(inherited, identities);
  if (process.platform === 'win32') return { env: base };

  const shell = loginShell(base);
  const mark = randomUUID();
  // Printed in two halves, so that a shell that echoes its commands does not print the mark.
  const printMark = `printf %s%s ${mark.slice(0, 8)} ${mark.slice(8)}`;
  const flags = /^t?csh$/.test(basename(shell)) ? ['-ic'] : ['-i', '-l', '-c'];
  const isComplete = (output: string): boolean => output.split(mark).length > 2;
  const { stdout, timedOut } = await capture(shell, [...flags, `${printMark}; /usr/bin/env -0; ${printMark}`], {
    env: base,
    cwd: base.HOME ?? homedir(),
    timeoutMs,
    isComplete,
  });
  if (!isComplete(stdout)) {
    const cause = timedOut
      ? `did not finish starting within ${timeoutMs / 1000} s`
      : 'ended without telling its environment';
    return {
      env: base,
      problem: `The login shell ${shell} ${cause}, so what its start-up files add to PATH is missing.`,
    };
  }

  const env = scrub(parseVariables(stdout.split(mark)[1] ?? ''), identities);
  // Some system profiles reset PATH. What Muster was started with stays reachable, behind the shell's own.
  const folders = [env.PATH, base.PATH].flatMap((path) => path?.split(delimiter) ?? []);
  return { env: { ...env, PATH: [...new Set(folders)].join(delimiter) } };
}

/** The variables that tell a program what kind of terminal it is in. */
export function withTerminal(env: Environment): Environment {
  const isUtf8 = /utf-?8/i.test(env.LC_ALL || env.LC_CTYPE || env.LANG || '');
  const locale: Environment = isUtf8 ? {} : { LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' };
  return { ...env, ...locale, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'Muster' };
}

/** Hooks and tool calls must reach the keeper directly. */
export function withoutProxyForLoopback(env: Environment): Environment {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return env;
  const exempt = [env.no_proxy ?? env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: exempt, no_proxy: exempt };
}
