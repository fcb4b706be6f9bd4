import { join } from 'node:path';
import type { Size } from '../../shared/contract/agents/terminal';
import type { Runtime } from '../keeper/client/runtime';
import { withTerminal } from '../platform/login-environment';
import { privateFolder } from '../platform/paths';
import type { Environment } from '../platform/spawn';
import type { JobRecord, RunnerSpec } from './record';

export interface SpawnDeps {
  home: string;
  entriesDir: string;
  terminalSize(): Size;
}

export const logPathOf = (home: string, id: string): string => join(home, 'jobs', `${id}.log`);

/** Starts a job's process: `run` in a terminal, and every other kind under the runner. */
export function spawnJob(
  { home, entriesDir, terminalSize }: SpawnDeps,
  { id, kind, cwd, limitMs }: JobRecord,
  runtime: Runtime,
  argv: string[],
  env: Environment,
): Promise<void> {
  const [file = '', ...args] = argv;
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
  // CI keeps test runners out of watch mode. Git hooks do not get it, because some skip themselves when it is set.
  const spec: RunnerSpec = {
    argv,
    cwd,
    env: { ...env, ...(kind !== 'hook' && { CI: 'true' }) },
    logPath: logPathOf(home, id),
    limitMs,
  };
  return runtime.spawn('server', {
    label: kind,
    file: process.execPath,
    args: [join(entriesDir, 'job.js'), runtime.writeFile('job.json', JSON.stringify(spec))],
    cwd: home,
    env: { PATH: env.PATH ?? '', HOME: env.HOME ?? '', ELECTRON_RUN_AS_NODE: '1' },
  });
}
