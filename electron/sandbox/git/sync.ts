// Keeps a view and the real git folder the same. The runners do it when either changes, and the host before it uses git.
import { createHash } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { type Agreed, Exchange } from './exchange';
import { layOut, submoduleFolders } from './layout';
import { withLock } from './lock';
import { operationFiles, STEP_FOLDERS } from './operations';
import { type GitView, readJson } from './places';
import { refFolders } from './refs';

const MAX_NOTICES = 50;
/** A file's time is only as exact as the kernel's tick, so a second change this soon may leave no sign. */
const TICK_MS = 20;
/** A pass that failed may have met a full disk, so it is made again although nothing has changed. */
const RETRY_MS = 10_000;

export interface SyncState extends Agreed {
  /** Of both sides at the start of the last whole pass. */
  fingerprint?: string;
  failedAt?: number;
  /** The digest of each config as it was last copied. */
  configs: Record<string, string>;
  /** What the user should know, each with when it first happened. */
  notices: { at: number; message: string }[];
}

export const readState = (view: GitView): SyncState =>
  readJson<SyncState>(view.scratch('state.json')) ?? { values: {}, index: {}, logOffset: 0, configs: {}, notices: [] };

export function saveState(view: GitView, state: SyncState): void {
  writeFileSync(view.scratch('state.new'), JSON.stringify(state), { flush: true });
  renameSync(view.scratch('state.new'), view.scratch('state.json'));
}

/** Undefined if it cannot be relied on. */
function fingerprintOf(view: GitView): string | undefined {
  const own = ['.', 'HEAD', 'index', 'logs/HEAD', ...operationFiles(view), ...STEP_FOLDERS].map((name) =>
    view.own(name),
  );
  try {
    const times = [view.inside, view.outside].flatMap((side) =>
      [
        ...own,
        'HEAD',
        'packed-refs',
        'config',
        'shallow',
        'objects/info',
        ...submoduleFolders(view),
        ...refFolders(side),
      ].map((name) => side.stat(name)?.ctimeMs ?? 0),
    );
    const isRecent = times.some((time) => Math.abs(Date.now() - time) < TICK_MS);
    return isRecent ? undefined : createHash('sha256').update(`${view.ref} ${times}`).digest('hex');
  } catch {
    // The pass meets the same error, and reports it.
    return undefined;
  }
}

const isCurrent = ({ fingerprint, failedAt }: SyncState, now: string | undefined): boolean =>
  now !== undefined && now === fingerprint && (!failedAt || Date.now() - failedAt < RETRY_MS);

/** For the holder of the view's lock. What cannot be copied becomes a notice, and the real git folder stays as it is. */
export async function syncLocked(view: GitView): Promise<void> {
  const state = readState(view);
  const fingerprint = fingerprintOf(view);
  if (!view.exists || isCurrent(state, fingerprint)) return;
  const before = JSON.stringify(state);
  const notify = (message: string): void => {
    if (state.notices.every((notice) => notice.message !== message))
      state.notices = [...state.notices, { at: Date.now(), message }].slice(-MAX_NOTICES);
  };
  for (let attempt = 1; attempt <= 3; attempt++) {
    try {
      layOut(view, state.configs);
      const exchange = new Exchange(view, state, { notify, save: () => saveState(view, state) });
      await exchange.run();
      Object.assign(state, { fingerprint: exchange.isDone ? fingerprint : undefined, failedAt: undefined });
      if (exchange.isDone) break;
    } catch (error) {
      Object.assign(state, { fingerprint, failedAt: Date.now() });
      // An earlier attempt may only have met a git that was running.
      if (attempt === 3)
        notify(`What git did in the sandbox was not copied to the repository: ${(error as Error).message}`);
    }
  }
  if (view.exists && JSON.stringify(state) !== before) saveState(view, state);
}

export async function sync(view: GitView): Promise<void> {
  if (view.exists && !isCurrent(readState(view), fingerprintOf(view))) await withLock(view.id, () => syncLocked(view));
}
