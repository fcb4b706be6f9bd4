import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { privateFolder } from './paths';

const MAX_LOG_BYTES = 2_000_000;

/** Logs what cannot be reported to a caller. Never give it an environment, a token or keystrokes. */
export type Log = (what: string, error?: unknown) => void;

export const logPath = (home: string, name: string): string => join(privateFolder(join(home, 'logs')), `${name}.log`);

export function openLog(home: string, name: string): Log {
  const path = logPath(home, name);
  return (what, error) => {
    const cause = error instanceof Error ? `: ${error.stack}` : '';
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.old`);
      appendFileSync(path, `${new Date().toISOString()} ${what}${cause}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not turn a log line into a failure.
    }
  };
}
