// Runs one job with no terminal, under the keeper. It keeps the log and the time limit, so both hold while no host runs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { setDeadline } from '../platform/deadline';
import { lowerOwnPriority, lowerSessionPriority } from '../platform/priority';
import { findProcess } from '../platform/processes';
import { signalProcess } from '../platform/spawn';
import { stopTree } from '../platform/stop-tree';
import { JobLog } from './log';
import type { RunnerResult, RunnerSpec } from './record';

/** A process that has escaped the job can keep its output open for good. */
const TRAILING_OUTPUT_MS = 2000;
/**
 * Node's pipes are sockets, which `> /dev/stderr` cannot open, so the output goes through `cat`. That ignores SIGTERM,
 * and exits once it has passed on all that the other processes wrote.
 */
const THROUGH_A_PIPE = 'exec "$@" > >(trap "" TERM; exec cat) 2>&1';

async function run({ argv, cwd, env, logPath, limitMs }: RunnerSpec): Promise<RunnerResult> {
  const log = new JobLog(logPath);
  const mark = { MUSTER_RUNTIME: process.env.MUSTER_RUNTIME ?? '' };
  lowerOwnPriority();
  const child = spawn('bash', ['-c', THROUGH_A_PIPE, 'job', ...argv], {
    cwd,
    env: { ...env, ...mark },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  if (child.pid) void lowerSessionPriority(child.pid);
  child.stdout.on('data', (chunk: Buffer) => log.write(chunk));
  const drained = once(child.stdout, 'close');
  const root = child.pid === undefined ? undefined : findProcess(child.pid);
  const result = await Promise.race<RunnerResult>([
    once(child, 'exit').then(
      ([code, signal]) =>
        code === 0
          ? { state: 'passed', exitCode: 0 }
          : { state: 'failed', exitCode: code ?? undefined, cause: signal ? `it was killed by ${signal}` : undefined },
      (error: Error) => ({ state: 'failed', cause: `it could not start in ${cwd} (${error.message})` }),
    ),
    // At its low priority a job may get little of a busy machine.
    new Promise((resolve) =>
      setDeadline(
        () => (root ? [root.pid] : []),
        limitMs,
        () => resolve({ state: 'timed-out' }),
      ),
    ),
    // Its input ends when it is stopped, and when the keeper dies.
    once(process.stdin.resume(), 'end').then(() => ({ state: 'stopped' })),
    once(process, 'SIGTERM').then(() => ({ state: 'stopped' })),
  ]);
  // Where the environment of other processes cannot be read, only the process group shows that they are the job's.
  const stopping = stopTree({ roots: root ? [root] : [], mark: `MUSTER_RUNTIME=${mark.MUSTER_RUNTIME}` });
  if (child.pid) signalProcess(-child.pid, 'SIGTERM');
  await stopping;
  await Promise.race([drained, delay(TRAILING_OUTPUT_MS)]);
  return result;
}

process.on('SIGTERM', () => {});
const result = await run(JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as RunnerSpec);
process.stdout.on('error', () => process.exit(1)).write(`${JSON.stringify(result)}\n`, () => process.exit(0));
