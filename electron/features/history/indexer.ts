import { statSync } from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Indexing } from '../../../shared/contract/history/schemas';
import { excerpt } from '../../../shared/util/text';
import { serial } from '../../platform/serial';
import { builtIn } from '../../providers/registry';
import type { SessionFacts, SessionFile, SessionFiles } from '../../providers/session-files';
import { type OwnAgent, OwnRows } from './own-rows';
import type { Described, Root } from './protocol';
import { SearchIndex } from './search-index';
import { searchText } from './search-text';
import { isActive, RESULT_REACH_BYTES, type ReadRow, readForwards, readHead, SessionReader } from './session-reader';

/** A question waits no longer than this behind the indexing. */
const SLICE_MS = 60;
const TAIL_BYTES = 256_000;
const KEEP_PLACE_BYTES = 4_000_000;
const OWN_ROWS_AT_ONCE = 200;
const TITLE_CHARS = 120;

/** `cursor` is how far the entries can no longer change. */
export type Source = { id: number; cursor: number } & (AgentSource | FileSource);
type AgentSource = { agent: OwnAgent };
type FileSource = {
  session: Described & { file: SessionFile };
  /** The part of the file that counts, and the part of that which is indexed. */
  size: number;
  indexedSize: number;
  inode: number;
  isOwned: boolean;
};

export const filesOf = (provider: string): SessionFiles => builtIn(provider)?.sessionFiles as SessionFiles;

const keyOf = (source: AgentSource | Pick<FileSource, 'session'>): string =>
  'agent' in source ? source.agent.id : `${source.session.root} ${source.session.sessionId}`;

function learn(session: Described, { title, model, permissions }: SessionFacts): void {
  Object.assign(
    session,
    title && { title: excerpt(title, TITLE_CHARS) },
    model && { model },
    permissions && { permissions },
  );
}

/** Reads only the two ends of the file. */
export function describeFile(root: Root, file: SessionFile): FileSource['session'] {
  const opened = { files: filesOf(root.provider), file };
  const { size, mtimeMs } = statSync(file.path);
  const { cwd, opening = '', parentId = file.parentId, ...facts } = readHead(opened);
  const session = {
    ...root,
    sessionId: file.id,
    file: { ...file, parentId },
    cwd,
    title: excerpt(opening, TITLE_CHARS),
    updatedAt: Math.round(mtimeMs),
  };
  learn(session, facts);
  learn(session, readForwards({ ...opened, cwd }, Math.max(0, size - TAIL_BYTES), () => false).facts);
  return session;
}

/** Keeps the index up with the transcripts and the session files, in slices between which questions are answered. */
export class Indexer {
  readonly index: SearchIndex<Source>;
  readonly sources: Map<string, Source>;
  private readonly own: OwnRows;
  private readonly onProgress: (indexing: Indexing) => void;
  private nextId: number;
  private readonly inOrder = serial();
  private reading: Promise<void> | undefined;

  constructor(home: string, onProgress: (indexing: Indexing) => void) {
    this.index = new SearchIndex(home);
    this.own = new OwnRows(home);
    this.onProgress = onProgress;
    this.sources = new Map(this.index.sources().map((source) => [keyOf(source), source]));
    this.nextId = this.sources.values().reduce((most, { id }) => Math.max(most, id), 0) + 1;
  }

  /** Resolves once every session is known and Muster's own rows are in. The files' text follows. */
  scan(roots: Root[]): Promise<void> {
    return this.inOrder(() => this.inSlices(this.look(roots)));
  }

  /** Resolves once the text of all that the last scan saw is in. */
  read(): Promise<void> {
    this.reading ??= this.inSlices(this.readFiles()).finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  /** Takes out the agents that are gone, and the files that an agent has or had. Returns what is left to go by. */
  prune(): ReturnType<OwnRows['ownership']> {
    const ownership = this.own.ownership();
    const ids = new Set(ownership.agents.map(({ id }) => id));
    const isGone = (source: Source): boolean =>
      'agent' in source
        ? !ids.has(source.agent.id)
        : ownership.limits.get(source.session.file.parentId ?? source.session.sessionId) === 0;
    for (const source of [...this.sources.values()].filter(isGone)) this.drop(source);
    return ownership;
  }

  private async inSlices(steps: Generator<void>): Promise<void> {
    for (let isDone = false; !isDone; await breathe()) {
      const deadline = performance.now() + SLICE_MS;
      this.index.write(() => {
        while (!isDone && performance.now() < deadline) isDone = steps.next().done === true;
      });
    }
  }

  private drop(source: Source): void {
    this.sources.delete(keyOf(source));
    this.index.remove(source.id);
  }

  private add<Kind extends AgentSource | FileSource>(kind: Kind): Source & Kind {
    const source = { id: this.nextId++, cursor: 0, ...kind } as Source & Kind;
    this.sources.set(keyOf(source), source);
    return source;
  }

  private isCurrent(source: Source): boolean {
    return this.sources.get(keyOf(source)) === source;
  }

  private *look(roots: Root[]): Generator<void> {
    const { agents, limits } = this.prune();
    const seen = new Set<Source | undefined>();
    for (const root of roots) {
      for (const file of filesOf(root.provider).list(root.root)) {
        const key = `${root.root} ${file.id}`;
        try {
          if (limits.get(file.parentId ?? file.id) !== 0) seen.add(this.lookAt(root, file, key, limits));
        } catch (error) {
          // A file that cannot be read now keeps what is known of it.
          if (!(error as NodeJS.ErrnoException).syscall) throw error;
          seen.add(this.sources.get(key));
        }
        yield;
      }
    }
    for (const source of [...this.sources.values()])
      if ('session' in source && !seen.has(source)) yield this.drop(source);
    for (const agent of agents)
      yield* this.readAgent(Object.assign(this.sources.get(agent.id) ?? this.add({ agent }), { agent }));
  }

  private lookAt(root: Root, file: SessionFile, key: string, limits: Map<string, number>): Source | undefined {
    const { size: whole, ino: inode, mtimeMs } = statSync(file.path);
    const size = Math.min(whole, limits.get(file.id) ?? whole);
    let source = this.sources.get(key) as (Source & FileSource) | undefined;
    const isRewritten = source && (source.inode !== inode || whole < source.size);
    if (source && (isRewritten || (source.session.title === '' && size > source.size))) this.drop(source);
    if (!source || !this.isCurrent(source)) {
      const session = describeFile(root, file);
      if (limits.get(session.file.parentId ?? '') === 0) return undefined;
      source = this.add({ session, size, indexedSize: 0, inode, isOwned: false });
    }
    const now = {
      size,
      isOwned: limits.has(file.id),
      indexedSize: Math.min(source.indexedSize, size),
      cursor: Math.min(source.cursor, size),
    };
    const isSame = source.size === size && source.isOwned === now.isOwned && source.session.file.path === file.path;
    if (isSame && source.indexedSize > 0) return source;
    if (size < source.size) this.index.cut(source.id, size);
    Object.assign(source.session, {
      updatedAt: Math.round(mtimeMs),
      file: { ...source.session.file, path: file.path, isArchived: file.isArchived },
    });
    this.index.save(Object.assign(source, now));
    return source;
  }

  private *readAgent(source: Source & AgentSource): Generator<void> {
    let isSettled = true;
    for (let after = source.cursor; this.isCurrent(source); ) {
      const rows = this.own.after(source.agent.id, after, OWN_ROWS_AT_ONCE);
      if (rows.length === 0) return;
      for (const { seq, at, body, detail } of rows) {
        this.index.put(source.id, seq, at, searchText(body, detail));
        isSettled &&=
          !(body.kind === 'tool' && body.state === 'active') &&
          !(body.kind === 'message' && body.receipt.state === 'queued');
        if (isSettled) source.cursor = seq;
        after = seq;
      }
      yield this.index.save(source);
    }
  }

  private unread(): (Source & FileSource)[] {
    return [...this.sources.values()].filter(
      (source): source is Source & FileSource => 'session' in source && source.indexedSize < source.size,
    );
  }

  private *readFiles(): Generator<void> {
    for (let due = this.unread(); due.length > 0; due = this.unread()) {
      const totalBytes = due.reduce((sum, { size, indexedSize }) => sum + size - indexedSize, 0);
      let doneBytes = 0;
      for (const source of due.sort((a, b) => b.session.updatedAt - a.session.updatedAt)) {
        const { size, indexedSize } = source;
        for (const offset of this.readFile(source))
          yield this.onProgress({
            doneBytes: Math.min(doneBytes + Math.max(0, offset - indexedSize), totalBytes - 1),
            totalBytes,
          });
        doneBytes += size - indexedSize;
      }
      this.onProgress({ doneBytes: totalBytes, totalBytes });
    }
  }

  private *readFile(source: Source & FileSource): Generator<number> {
    const { session, size } = source;
    const reader = new SessionReader(
      { files: filesOf(session.provider), file: session.file, cwd: session.cwd },
      source.cursor,
    );
    const put = ({ row, detail }: ReadRow): void => {
      if (row.seq < source.size) this.index.put(source.id, row.seq, row.at, searchText(row, detail));
    };
    const keepPlace = (): void => {
      for (const call of reader.calls.values()) {
        put(call);
        if (reader.offset - call.row.seq > RESULT_REACH_BYTES) reader.calls.delete(call.key);
      }
      source.cursor = Math.min(reader.offset, source.size, ...reader.calls.values().map(({ row }) => row.seq));
      this.index.save(source);
    };
    let keptAt = reader.offset;
    try {
      for (const changed of reader.lines()) {
        if (!this.isCurrent(source)) return;
        for (const read of changed) if (!isActive(read)) put(read);
        if (reader.offset >= Math.min(size, source.size)) break;
        if (reader.offset - keptAt > KEEP_PLACE_BYTES) {
          keptAt = reader.offset;
          keepPlace();
        }
        yield reader.offset;
      }
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
    }
    if (!this.isCurrent(source)) return;
    learn(session, reader.facts);
    source.indexedSize = size;
    keepPlace();
  }
}
