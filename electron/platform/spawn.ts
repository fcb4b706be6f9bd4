import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setDeadline } from './deadline';

export type Environment = Record<string, string>;

const CLOSE_INHERITED = 'for fd in /dev/fd/*; do fd=${fd##*/}; [ "$fd" -gt 2 ] && eval "exec $fd>&-"; done; exec "$@"';

/**
 * Starts a process that leads its own session and has only stdin, stdout and stderr. Node cannot close what a child
 * inherits (Chromium's descriptors, other terminals' masters), so bash does; `-p` keeps it from reading BASH_ENV.
 */
export function spawnIsolated(file: string, args: string[], options: SpawnOptions): ChildProcess {
  if (process.platform === 'win32') return spawn(file, args, { ...options, detached: true, windowsHide: true });
  const bash = existsSync('/bin/bash') ? '/bin/bash' : 'bash';
  return spawn(bash, ['--norc', '-p', '-c', CLOSE_INHERITED, 'muster', file, ...args], { ...options, detached: true });
}

export interface Captured {
  code: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

interface CaptureOptions {
  env: Environment;
  cwd: string;
  /** Time in which a busy machine keeps the program waiting does not count. */
  timeoutMs: number;
  /** Written to stdin, which then stays open unless `closesInput` is set. */
  input?: string;
  closesInput?: boolean;
  /** Returns true once the output is complete, to stop waiting for the process. */
  isComplete?(stdout: string): boolean;
  /** Sends SIGTERM once the output is complete, for a program that does not end when its input does. */
  killsWhenComplete?: boolean;
}

const MAX_CAPTURE_CHARS = 8_000_000;

/** Runs a short-lived program for its output. It never rejects: a failure to start is in `stderr`. */
export function capture(file: string, args: string[], options: CaptureOptions): Promise<Captured> {
  const { env, cwd, input } = options;
  const child = spawnIsolated(file, args, {
    env,
    cwd,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  const result: Captured = { code: null, stdout: '', stderr: '', timedOut: false };
  return new Promise((resolve) => {
    const finish = (): void => {
      cancelDeadline();
      for (const stream of child.stdio) stream?.destroy();
      resolve(result);
    };
    const cancelDeadline = setDeadline(
      () => (child.pid ? [child.pid] : []),
      options.timeoutMs,
      () => {
        result.timedOut = true;
        if (child.pid) signalProcess(-child.pid, 'SIGKILL');
        finish();
      },
    );
    child.stdin?.on('error', () => {}).write(input);
    if (options.closesInput) child.stdin?.end();
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      result.stdout = (result.stdout + text).slice(-MAX_CAPTURE_CHARS);
      if (!options.isComplete?.(result.stdout)) return;
      if (options.killsWhenComplete && child.pid) signalProcess(-child.pid, 'SIGTERM');
      // Earlier stderr may still be in its pipe. The event loop polls that between these two callbacks.
      setImmediate(() => setImmediate(finish));
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      result.stderr = (result.stderr + text).slice(-MAX_CAPTURE_CHARS);
    });
    child.on('error', (error) => {
      result.stderr = error.message;
      finish();
    });
    child.on('close', (code) => {
      result.code = code;
      finish();
    });
  });
}

/** Sends a signal to a process, or with a negative id to a group, that may be gone already. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It is gone, or belongs to another user. Callers that must know check the process table.
  }
}
