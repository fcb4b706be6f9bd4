import { join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { lockHolder } from '../../platform/processes';
import type { SessionFile, SessionFiles } from '../session-files';
import { readRollout } from './rollout';
import { codexHome } from './settings';

const LOCKS = 'thread-writer-locks';
const ROLLOUT = /^rollout-.*?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}).*\.jsonl$/;

/** The folders are years, months and days. */
function filesUnder(folder: string, isArchived: boolean): SessionFile[] {
  return namesIn(folder).flatMap((name) => {
    const [id, path] = [ROLLOUT.exec(name)?.[1], join(folder, name)];
    return id ? { id, path, isArchived } : /^\d+$/.test(name) ? filesUnder(path, isArchived) : [];
  });
}

/** A revert moves a thread to a new file, and the last one counts. */
function list(root: string): SessionFile[] {
  const all = [...filesUnder(join(root, 'archived_sessions'), true), ...filesUnder(join(root, 'sessions'), false)];
  return [...new Map(all.map((file) => [file.id, file])).values()];
}

/** A thread's id starts with the time at which it was made, and its file is in that day's folder. */
function dayFolder(root: string, id: string): string {
  const made = new Date(Number.parseInt(id.replace('-', '').slice(0, 12), 16));
  const parts = [made.getFullYear(), made.getMonth() + 1, made.getDate()];
  return join(root, 'sessions', ...parts.map((part) => String(part).padStart(2, '0')));
}

/** The threads that were made after this turn began, on the same day. */
export const threadsSince = (root: string, turnId: string): SessionFile[] =>
  filesUnder(dayFolder(root, turnId), false).filter(({ id }) => id > turnId);

export const sessionFiles: SessionFiles = {
  sessionVariable: 'CODEX_THREAD_ID',
  rootOf: codexHome,
  list,
  find: (root, id) =>
    filesUnder(dayFolder(root, id), false).findLast((file) => file.id === id) ??
    list(root).find((file) => file.id === id),
  reader: (reading) => (line) => readRollout(line, reading),

  owners: (root) =>
    namesIn(join(root, LOCKS)).flatMap((name) => {
      const sessionId = /^([\w-]+)\.lock$/.exec(name)?.[1];
      const pid = sessionId && lockHolder(join(root, LOCKS, name));
      return sessionId && pid ? { sessionId, pid } : [];
    }),

  foldersToWatch: (root, owners) => [join(root, LOCKS), ...owners.map(({ sessionId }) => dayFolder(root, sessionId))],
  memoryAt: ({ id }, _offset, { forkId }) => ({ finishedTurns: forkId ? { [id]: forkId } : {} }),
  queueArguments: (id, text) => ['queue', '--thread', id, `--message=${text}`],
};
