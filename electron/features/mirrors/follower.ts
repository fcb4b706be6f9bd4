import { isDeepStrictEqual } from 'node:util';
import { imageType } from '../../../shared/util/files';
import type { AgentHandle } from '../../agents/handle';
import { watchFile } from '../../platform/file-tail';
import { findProcess } from '../../platform/processes';
import type { ReaderContext, SessionFile, SessionFiles, SessionOwner } from '../../providers/session-files';
import type { KeptFiles } from '../../store/kept-files';
import type { MirrorSlice } from './state';
import { type MirroredSession, MirrorUpdate } from './update';

/** A provider says that it is idle a moment before its file has the turn's last rows. */
const FILE_LAG_MS = 450;
/** Most tool calls end sooner than this, and should not make the status flicker. */
const OPEN_CALL_MS = 1000;

interface FollowerDeps {
  slice: MirrorSlice;
  files: SessionFiles;
  keptFiles: KeptFiles;
}

/** Keeps one mirror up to date with its session's file, and with the state that the session's process reports. */
export class Follower {
  private readonly agent: AgentHandle;
  private readonly slice: MirrorSlice;
  private readonly session: MirroredSession;
  private watching: { path: string; stop?(): void } | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private openCallTimer: NodeJS.Timeout | undefined;
  private neverAsks = false;

  constructor(agent: AgentHandle, file: SessionFile, { slice, files, keptFiles }: FollowerDeps) {
    const { id, cwd } = agent.record;
    const context: ReaderContext = {
      cwd,
      file,
      findRow: (key) => agent.transcript.findRow(key),
      keepImage: (mediaType, base64) =>
        imageType(mediaType.replace('image/', '.')) && keptFiles.keepImage(id, mediaType, base64),
    };
    this.agent = agent;
    this.slice = slice;
    this.session = { agent, files, cwd, keepImage: context.keepImage, readLine: files.reader(context) };
  }

  /** `owner` is the process that has the session now, if any. */
  follow(owner: SessionOwner | undefined): void {
    const process = owner && findProcess(owner.pid);
    this.commit((update) =>
      update.followOwner(process && { pid: process.pid, startTime: process.startTime, state: owner?.state }),
    );
    this.waitForMore();
  }

  dispose(): void {
    clearTimeout(this.openCallTimer);
    clearTimeout(this.idleTimer);
    this.watch(undefined);
  }

  private commit(change: (update: MirrorUpdate) => void): void {
    const { agent, slice } = this;
    const before = slice.get(agent);
    if (!before || agent.isDisposed) return;
    const update = new MirrorUpdate(this.session, before, this.neverAsks);
    agent.commit(() => {
      change(update);
      if (!isDeepStrictEqual(update.state, before)) slice.set(agent, update.state);
    });
    this.neverAsks = update.neverAsks;
    if (update.mayCallWait === undefined) return;
    clearTimeout(this.openCallTimer);
    if (update.mayCallWait && update.state.owner)
      this.openCallTimer = setTimeout(() => this.commit(({ state }) => (state.mayWait = true)), OPEN_CALL_MS);
  }

  /** Watches the file while it has a writer, and ends a turn that it leaves open although the process is idle. */
  private waitForMore(): void {
    const { agent, slice } = this;
    const { owner, file } = slice.get(agent) ?? {};
    this.watch(owner && file?.path);
    clearTimeout(this.idleTimer);
    if (owner?.state === 'idle' && agent.record.state.turn && !slice.get(agent)?.stale)
      this.idleTimer = setTimeout(() => this.commit((update) => update.endTurn()), FILE_LAG_MS);
  }

  private watch(path: string | undefined): void {
    if (path === this.watching?.path) return;
    this.watching?.stop?.();
    this.watching = path === undefined ? undefined : { path };
    if (!this.watching) return;
    try {
      this.watching.stop = watchFile(this.watching.path, () => {
        this.commit((update) => update.read());
        this.waitForMore();
      });
    } catch (error) {
      this.commit((update) => update.markStale(error));
    }
  }
}
