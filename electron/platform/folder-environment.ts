import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import type { LoginEnvironment } from './login-environment';
import type { Environment } from './spawn';

/** An .envrc may build its tools the first time that it is loaded. */
const FOLDER_TIMEOUT_MS = 300_000;

/** The folder whose environment a process gets. */
export interface EnvironmentSource {
  /** A trusted folder of the user's. Never a worktree, where an agent may have written the .envrc. */
  folder: string;
  /** For a process in a worktree: the root of the user's checkout, and that of the worktree. */
  worktree?: { source: string; path: string };
  /** The user has approved that it runs the worktree's code, as a check does. */
  runsAgentCode?: boolean;
  /** For a program that Muster runs unasked, outside any sandbox. It gets no path that a sandboxed agent can write. */
  isForMuster?: boolean;
}

/** These choose the programs, libraries and settings that are loaded without anyone asking for them. */
const LOADS_CODE =
  /^(PATH|(DY)?LD_\w+|(NODE|BUN)_OPTIONS|(BASH_)?ENV|ZDOTDIR|SHELL|GIT_\w+|(\w+_)?(HOME|CONFIG\w*|AGENT_DIR))$/;

/** With these, the hook of a shell in the worktree would unload the variables again. */
const HOOK_STATE = /^(DIRENV_(DIR|FILE|DIFF|WATCHES)|__MISE_(DIFF|SESSION|WATCH))$/;

/** Points a value's paths at the worktree, except those that only the user's checkout has, such as a virtualenv. */
export function inWorktree(value: string, { source, path }: NonNullable<EnvironmentSource['worktree']>): string {
  const paths = new RegExp(`(?<![\\w.-])${RegExp.escape(source)}(/[^:\\s"']*|(?![^:\\s"']))`, 'g');
  return value.replace(paths, (own, rest: string) => (existsSync(own) && !existsSync(path + rest) ? own : path + rest));
}

/** The environment of a terminal after `cd` to the folder. The shell's own hooks decide what is allowed to load. */
export async function readFolderEnvironment(
  login: LoginEnvironment,
  { folder, worktree, runsAgentCode }: EnvironmentSource,
): Promise<LoginEnvironment> {
  if (!login.readFolder) return login;
  // A worktree can have a folder that the user's checkout lacks.
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  const found = await login.readFolder(existing, FOLDER_TIMEOUT_MS);
  if (!found)
    throw new MusterError(
      'launch-failed',
      `Your shell did not finish loading the environment of ${existing}. Open a terminal there to see why.`,
    );
  if (!worktree) return found;
  const env: Environment = {};
  for (const [name, value] of Object.entries(found.env)) {
    if (HOOK_STATE.test(name)) continue;
    const stays = value === login.env[name] || (LOADS_CODE.test(name) && !runsAgentCode);
    env[name] = stays ? value : inWorktree(value, worktree);
  }
  return { ...found, env };
}
