import { watchFolder } from '../../platform/file-tail';
import type { Log } from '../../platform/log';
import { isAlive } from '../../platform/processes';
import { serial } from '../../platform/serial';
import type { SessionOwner } from '../../providers/session-files';
import type { SessionRoot } from '../history/protocol';
import type { SessionRoots } from '../history/session-roots';
import type { MirrorAdder } from './adder';
import type { Mirrors } from './mirrors';

/** The first scan is delayed, so that it does not slow the host's start. */
const FIRST_SCAN_MS = 1500;
const DEBOUNCE_MS = 100;
/** A session's file appears some time after its process, and searching for it can mean listing every session. */
const RETRY_MS = 700;
/** A killed process changes no file, and only its parent gets a signal. So the mirrors' processes are polled. */
const POLL_MS = 2000;

/** When a session's file was last searched for, or that the session is not to be mirrored. */
type Attempt = number | 'never';

interface ScannerDeps {
  sessionRoots: SessionRoots;
  adder: MirrorAdder;
  mirrors: Mirrors;
  /** Whether new sessions get a mirror without the user asking for one. */
  isEnabled(): boolean;
  log: Log;
}

/** Finds the sessions that run outside Muster, and keeps the mirrors on the roster in step with them. */
export class MirrorScanner {
  private readonly deps: ScannerDeps;
  private readonly stopWatching = new Map<string, () => void>();
  /** By session id and pid. */
  private attempts = new Map<string, Attempt>();
  private readonly withLock = serial();
  private readonly disposed = new AbortController();
  private scanTimer: NodeJS.Timeout | undefined;
  private pollTimer: NodeJS.Timeout | undefined;
  private hasScanned = false;

  constructor(deps: ScannerDeps) {
    this.deps = deps;
  }

  /** Call this when the workspaces, accounts or preferences change. Sessions that were passed over are tried again. */
  rescanSoon(): void {
    this.attempts.clear();
    this.scanIn(this.hasScanned || this.deps.mirrors.all().length > 0 ? DEBOUNCE_MS : FIRST_SCAN_MS);
  }

  /** Resolves once the mirrors are up to date. */
  scanNow(): Promise<void> {
    return this.withLock(() => this.scan({}));
  }

  /** Mirrors this session if it runs, even if its mirror was closed or mirrors are turned off. */
  scanFor(sessionId: string): Promise<void> {
    this.deps.mirrors.allowAgain(sessionId);
    this.attempts.clear();
    return this.withLock(() => this.scan({ wantedId: sessionId }));
  }

  dispose(): void {
    this.disposed.abort();
    clearTimeout(this.scanTimer);
    clearInterval(this.pollTimer);
    this.watch(new Set());
  }

  private get isDisposed(): boolean {
    return this.disposed.signal.aborted;
  }

  private scanIn(ms: number, isRetry = false): void {
    if (this.isDisposed) return;
    this.scanTimer ??= setTimeout(() => {
      this.scanTimer = undefined;
      this.withLock(() => this.scan({ isRetry })).catch(
        (error: unknown) => this.isDisposed || this.deps.log('Could not look for outside sessions', error),
      );
    }, ms).unref();
  }

  private async scan({ wantedId, isRetry = false }: { wantedId?: string; isRetry?: boolean }): Promise<void> {
    if (this.isDisposed) return;
    const { sessionRoots, mirrors } = this.deps;
    const isEnabled = this.deps.isEnabled();
    this.hasScanned = true;
    this.followAll();
    const roots = isEnabled || wantedId ? await sessionRoots.all() : [];
    if (this.isDisposed) return;
    const isCandidate = mirrors.candidateTest();

    const earlier = this.attempts;
    this.attempts = new Map();
    const folders = mirrors
      .all()
      .flatMap(({ agent, state }) => sessionRoots.filesOf(agent.record.provider).foldersToWatch(state.root, []));
    for (const root of roots) {
      const withoutFile: SessionOwner[] = [];
      for (const owner of sessionRoots.ownersIn(root)) {
        if (!(isEnabled || owner.sessionId === wantedId) || !isCandidate(owner)) continue;
        const key = `${owner.sessionId} ${owner.pid}`;
        const last = earlier.get(key);
        const isTooSoon = typeof last === 'number' && performance.now() - last < RETRY_MS && !isRetry;
        const attempt = last === 'never' || isTooSoon ? last : await this.tryAdd(root, owner);
        if (attempt !== undefined) this.attempts.set(key, attempt);
        if (typeof attempt === 'number') withoutFile.push(owner);
      }
      folders.push(...sessionRoots.filesOf(root.provider).foldersToWatch(root.root, withoutFile));
      // A running turn is about to write its file, and no watched folder may change until the turn ends.
      const isBusy = withoutFile.some(({ state }) => state === 'working' || state === 'blocked');
      if (isBusy || (withoutFile.length > 0 && !isRetry)) this.scanIn(RETRY_MS, true);
    }
    if (this.isDisposed) return;
    this.watch(new Set(folders));
    this.followAll();
    await mirrors.removeOldEnded();
  }

  /** Returns nothing if a mirror was added. */
  private async tryAdd(root: SessionRoot, owner: SessionOwner): Promise<Attempt | undefined> {
    const added = await this.deps.adder.add(root, owner, this.disposed.signal);
    if (added === 'never') return added;
    if (added === 'not-yet') return performance.now();
    this.followAll();
    await this.deps.mirrors.removeIfNeverFollowed(added);
    return undefined;
  }

  private followAll(): void {
    if (this.isDisposed) return;
    const { mirrors } = this.deps;
    mirrors.followAll();
    const running = mirrors.all().flatMap(({ state }) => state.owner ?? []);
    clearInterval(this.pollTimer);
    if (running.length > 0)
      this.pollTimer = setInterval(() => running.every(isAlive) || this.scanIn(0), POLL_MS).unref();
  }

  private watch(folders: Set<string>): void {
    for (const [folder, stop] of this.stopWatching) {
      if (folders.has(folder)) continue;
      stop();
      this.stopWatching.delete(folder);
    }
    const onChange = (): void => this.scanIn(DEBOUNCE_MS);
    for (const folder of folders.difference(this.stopWatching)) {
      this.stopWatching.set(folder, watchFolder(folder, onChange));
      // A session may have opened since the scan looked there.
      onChange();
    }
  }
}
