import type { ChildProcess } from 'node:child_process';
import { spawnIsolated } from './spawn';

/** Linux may share the CPU out by session before it looks at a process's priority, so the session gets one too. */
const LOWER = '{ echo 19 > /proc/self/autogroup; } 2> /dev/null; exec nice -n 19 sh -c "$@"';

/** Runs a shell script that needs only the system's tools. It gets the CPU and the disk when nothing else wants them. */
export function spawnLowPriority(script: string, args: string[], stdout: 'pipe' | 'ignore'): ChildProcess {
  const { HOME, PATH } = process.env;
  return spawnIsolated('sh', ['-c', LOWER, 'muster', script, 'muster', ...args], {
    cwd: '/',
    env: { HOME, PATH: ['/usr/bin', '/bin', PATH].filter(Boolean).join(':'), LC_ALL: 'C' },
    stdio: ['ignore', stdout, 'ignore'],
  });
}
