import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { namesIn } from '../../platform/file-tail';
import { findProcess } from '../../platform/processes';
import { readJson } from './user-settings';

const entrySchema = z.object({
  pid: z.number(),
  sessionId: z.string(),
  status: z.string().optional(),
  procStart: z.string().optional(),
});

/** An entry of Claude's session registry. `status` is busy, waiting, idle, or shell: idle with a background command. */
export type LiveSession = z.output<typeof entrySchema>;

function read(path: string): LiveSession | undefined {
  try {
    const entry = entrySchema.parse(JSON.parse(readFileSync(path, 'utf8')));
    // An entry outlives a killed process, and its pid can be reused. Claude's start time is comparable only on Linux.
    const startTime = findProcess(entry.pid)?.startTime;
    const isSame =
      process.platform !== 'linux' || entry.procStart === undefined || startTime?.endsWith(`:${entry.procStart}`);
    return startTime !== undefined && isSame ? entry : undefined;
  } catch {
    return undefined;
  }
}

export function liveSessions(configDir: string): LiveSession[] {
  const folder = join(configDir, 'sessions');
  return namesIn(folder).flatMap((name) => (name.endsWith('.json') && read(join(folder, name))) || []);
}

/** A sandbox has a registry of its own, whose pids mean nothing outside it. */
export function sandboxedSession(registry: string): LiveSession | undefined {
  const name = namesIn(registry).find((each) => each.endsWith('.json'));
  return name === undefined ? undefined : entrySchema.safeParse(readJson(join(registry, name))).data;
}

/** The live entry of a process or, since a wrapper script has another pid than Claude, of a session. */
export function findLiveSession(
  configDir: string,
  { pid, sessionId }: { pid?: number; sessionId?: string },
): LiveSession | undefined {
  const own = pid === undefined ? undefined : read(join(configDir, 'sessions', `${pid}.json`));
  return own ?? liveSessions(configDir).find((entry) => entry.sessionId === sessionId);
}
