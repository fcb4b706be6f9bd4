// Runs git outside the sandbox, always on a real git folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { excerpt } from '../../../shared/util/text';
import type { Environment } from '../../platform/spawn';

const TIMEOUT_MS = 300_000;
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'core.splitIndex=false', 'gc.auto=0'];

export interface GitPlace {
  root: string;
  gitDir: string;
  env: Environment;
}

interface Options {
  /** Text, or an open file. */
  input?: string | number;
  output?: number;
  env?: Environment;
  /** For reading the setting that names them. */
  withHooks?: boolean;
}

/** What finds the user's git and its settings. */
export const gitEnvironment = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(([name]) =>
      /^(PATH|HOME|XDG_CONFIG_HOME|GIT_EXEC_PATH|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/.test(name),
    ),
  );

/** Input and output have one character for each byte. */
export async function outsideGit(place: GitPlace, args: string[], options: Options = {}): Promise<string> {
  const { input = '', output = 'pipe', env, withHooks } = options;
  const settings = SETTINGS.slice(withHooks ? 1 : 0).flatMap((setting) => ['-c', setting]);
  const child = spawn('git', ['-C', place.root, `--git-dir=${place.gitDir}`, ...settings, ...args], {
    cwd: '/',
    // A stop of the agent must not end it half-way.
    detached: true,
    env: { ...gitEnvironment(place.env), LC_ALL: 'C', GIT_NO_LAZY_FETCH: '1', GIT_NO_REPLACE_OBJECTS: '1', ...env },
    stdio: [typeof input === 'number' ? input : 'pipe', output, 'pipe'],
    timeout: TIMEOUT_MS,
  });
  child.stdin?.on('error', () => {}).end(input, 'latin1');
  const [[code], printed, complaint] = await Promise.all([
    once(child, 'close'),
    child.stdout ? text(child.stdout.setEncoding('latin1')) : '',
    child.stderr ? text(child.stderr) : '',
  ]);
  if (code !== 0) throw new Error(excerpt(complaint.trim().split('\n')[0] || `git ${args[0]} failed`, 200));
  return printed;
}
