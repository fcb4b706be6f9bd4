import { writeFile } from 'node:fs/promises';
import { getPriority, setPriority } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';

const LOW_NICENESS = 10;
/** Linux takes one change of a session's priority in this time, from all users together. */
const SESSION_RETRY_MS = 100;
const SESSION_ATTEMPTS = 50;

/** Gives this process, and all that it starts afterwards, a low priority. */
export function lowerOwnPriority(): void {
  if (getPriority() < LOW_NICENESS) setPriority(LOW_NICENESS);
}

/** Many Linux systems share the CPU among sessions first, so that niceness counts only within one. */
export async function lowerSessionPriority(leader: number): Promise<void> {
  for (let attempt = 0; attempt < SESSION_ATTEMPTS; attempt++) {
    const isTooSoon = await writeFile(`/proc/${leader}/autogroup`, `${LOW_NICENESS}`, { flag: 'r+' }).then(
      () => false,
      (error: NodeJS.ErrnoException) => error.code === 'EAGAIN',
    );
    if (!isTooSoon) return;
    await delay(SESSION_RETRY_MS);
  }
}
