import { join } from 'node:path';
import type { Size } from '../../shared/contract/agents/terminal';
import type { Runtime } from '../keeper/client/runtime';
import { withTerminal } from '../platform/login-environment';
import { privateFolder } from '../platform/paths';
import type { Environment } from '../platform/spawn';
import type { Command } from '../sandbox/policy';
import type { JobRecord, RunnerSpec } from './record';

export interface SpawnDeps {
  home: string;
  entriesDir: string;
  terminalSize(): Size;
}

export const logPathOf = (home: string, id: string): string => join(home, 'jobs', `${id}.log`);

export function commandOf({ kind, cwd }: JobRecord, [file = '', ...args]: string[], env: Environment): Command {
  // CI keeps test runners out of watch mode. Git hooks do not get it, because some skip themselves when it is set.
  return { file, args, cwd, env: kind === 'hook' || kind === 'run' ? env : { ...env, CI: 'true' } };
}

/** Starts a job's process: `run` in a terminal, and every other kind under the runner. */
export function spawnJob(
  { home, entriesDir, terminalSize }: SpawnDeps,
  { id, kind, limitMs }: JobRecord,
  runtime: Runtime,
  { file, args, cwd, env }: Command,
): Promise<void> {
  if (limitMs === undefined)
    return runtime.spawn('terminal', {
      label: kind,
      file,
      args,
      cwd,
      env: withTerminal(env),
      terminal: { ...terminalSize(), osc: [] },
    });
  privateFolder(join(home, 'jobs'));
  const spec: RunnerSpec = { argv: [file, ...args], cwd, env, logPath: logPathOf(home, id), limitMs };
  return runtime.spawn('server', {
    label: kind,
    file: process.execPath,
    args: [join(entriesDir, 'job.js'), runtime.writeFile('job.json', JSON.stringify(spec))],
    cwd: home,
    env: { PATH: env.PATH ?? '', HOME: env.HOME ?? '', ELECTRON_RUN_AS_NODE: '1' },
  });
}
