import { statSync } from 'node:fs';
import { setImmediate as yieldToCalls } from 'node:timers/promises';
import type { Indexing } from '../../../../shared/contract/history/schemas';
import { parseJson } from '../../../platform/lines';
import { serial } from '../../../platform/serial';
import type { SessionFile } from '../../../providers/session-files';
import type { SessionRoot } from '../protocol';
import { isActive, MAX_RESULT_DISTANCE_BYTES, SessionReader, type SessionRow } from '../session-reader';
import { AgentRows, type Ownership } from './agent-rows';
import { SearchIndex } from './search-index';
import { searchText } from './search-text';
import {
  type AgentSource,
  applyFacts,
  describeFile,
  type FileSource,
  filesOf,
  keyOf,
  type Source,
  sourceSchema,
} from './sources';

/** A query waits at most this long for indexing to pause. */
const BATCH_MS = 60;
const SAVE_CURSOR_BYTES = 4_000_000;
const AGENT_ROWS_AT_ONCE = 200;

/** Keeps the index up to date with the transcripts and session files. It works in batches, with queries in between. */
export class Indexer {
  readonly index: SearchIndex;
  readonly sources = new Map<string, Source>();
  private readonly agentRows: AgentRows;
  private readonly onProgress: (indexing: Indexing) => void;
  private nextId: number;
  private readonly withLock = serial();
  private reading: Promise<void> | undefined;

  constructor(home: string, onProgress: (indexing: Indexing) => void) {
    this.index = new SearchIndex(home);
    this.agentRows = new AgentRows(home);
    this.onProgress = onProgress;
    for (const { id, record } of this.index.sources()) {
      const source = sourceSchema.safeParse(parseJson(record)).data;
      if (source) this.sources.set(keyOf(source), source);
      // The next scan indexes it again.
      else this.index.write(() => this.index.remove(id));
    }
    this.nextId = this.sources.values().reduce((most, { id }) => Math.max(most, id), 0) + 1;
  }

  /** Resolves once every session is listed and the agents' rows are indexed. `read` indexes the files' text. */
  scan(roots: SessionRoot[]): Promise<void> {
    return this.withLock(() => this.inBatches(this.scanSteps(roots)));
  }

  /** Resolves once the text of every file that the last scan found is indexed. */
  read(): Promise<void> {
    this.reading ??= this.inBatches(this.readFiles()).finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  /** Removes erased agents, and the files of sessions that belong or belonged to an agent. */
  prune(): Ownership {
    const ownership = this.agentRows.ownership();
    const ids = new Set(ownership.agents.map(({ id }) => id));
    const isGone = (source: Source): boolean =>
      'agent' in source
        ? !ids.has(source.agent.id)
        : ownership.limits.get(source.session.file.parentId ?? source.session.sessionId) === 0;
    for (const source of [...this.sources.values()].filter(isGone)) this.drop(source);
    return ownership;
  }

  private async inBatches(steps: Generator<void>): Promise<void> {
    for (let isDone = false; !isDone; await yieldToCalls()) {
      const deadline = performance.now() + BATCH_MS;
      this.index.write(() => {
        while (!isDone && performance.now() < deadline) isDone = steps.next().done === true;
      });
    }
  }

  private drop(source: Source): void {
    this.sources.delete(keyOf(source));
    this.index.remove(source.id);
  }

  private add<Added extends Source>(source: Added): Added {
    this.sources.set(keyOf(source), source);
    return source;
  }

  private isCurrent(source: Source): boolean {
    return this.sources.get(keyOf(source)) === source;
  }

  private *scanSteps(roots: SessionRoot[]): Generator<void> {
    const { agents, limits } = this.prune();
    const seen = new Set<Source | undefined>();
    for (const root of roots) {
      for (const file of filesOf(root.provider).list(root.root)) {
        const key = `${root.root} ${file.id}`;
        try {
          if (limits.get(file.parentId ?? file.id) !== 0) seen.add(this.scanFile(root, file, key, limits));
        } catch (error) {
          // A file that cannot be read at the moment keeps its entries.
          if (!(error as NodeJS.ErrnoException).syscall) throw error;
          seen.add(this.sources.get(key));
        }
        yield;
      }
    }
    for (const source of [...this.sources.values()])
      if ('session' in source && !seen.has(source)) yield this.drop(source);
    for (const agent of agents)
      yield* this.readAgent(
        Object.assign(this.sources.get(agent.id) ?? this.add({ id: this.nextId++, cursor: 0, agent }), { agent }),
      );
  }

  private scanFile(root: SessionRoot, file: SessionFile, key: string, limits: Map<string, number>): Source | undefined {
    const { size: fileSize, ino: inode, mtimeMs } = statSync(file.path);
    const size = Math.min(fileSize, limits.get(file.id) ?? fileSize);
    let source = this.sources.get(key) as FileSource | undefined;
    const isRewritten = source && (source.inode !== inode || fileSize < source.size);
    if (source && (isRewritten || (source.session.title === '' && size > source.size))) this.drop(source);
    if (!source || !this.isCurrent(source)) {
      const session = describeFile(root, file);
      if (limits.get(session.file.parentId ?? '') === 0) return undefined;
      source = this.add({ id: this.nextId++, cursor: 0, session, size, indexedSize: 0, inode, isOwned: false });
    }
    const updated = {
      size,
      isOwned: limits.has(file.id),
      indexedSize: Math.min(source.indexedSize, size),
      cursor: Math.min(source.cursor, size),
    };
    const isSame = source.size === size && source.isOwned === updated.isOwned && source.session.file.path === file.path;
    if (isSame && source.indexedSize > 0) return source;
    if (size < source.size) this.index.cut(source.id, size);
    Object.assign(source.session, {
      updatedAt: Math.round(mtimeMs),
      file: { ...source.session.file, path: file.path, isArchived: file.isArchived },
    });
    this.index.save(Object.assign(source, updated));
    return source;
  }

  private *readAgent(source: AgentSource): Generator<void> {
    let isSettled = true;
    for (let after = source.cursor; this.isCurrent(source); ) {
      const rows = this.agentRows.after(source.agent.id, after, AGENT_ROWS_AT_ONCE);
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

  private unindexed(): FileSource[] {
    return [...this.sources.values()].filter(
      (source): source is FileSource => 'session' in source && source.indexedSize < source.size,
    );
  }

  private *readFiles(): Generator<void> {
    for (let due = this.unindexed(); due.length > 0; due = this.unindexed()) {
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

  private *readFile(source: FileSource): Generator<number> {
    const { session, size } = source;
    const reader = new SessionReader(
      { files: filesOf(session.provider), file: session.file, cwd: session.cwd },
      source.cursor,
    );
    const put = ({ row, detail }: SessionRow): void => {
      if (row.seq < source.size) this.index.put(source.id, row.seq, row.at, searchText(row, detail));
    };
    const saveCursor = (): void => {
      for (const call of reader.calls.values()) {
        put(call);
        if (reader.offset - call.row.seq > MAX_RESULT_DISTANCE_BYTES) reader.calls.delete(call.key);
      }
      source.cursor = Math.min(reader.offset, source.size, ...reader.calls.values().map(({ row }) => row.seq));
      this.index.save(source);
    };
    let savedAt = reader.offset;
    try {
      for (const changed of reader.lines()) {
        if (!this.isCurrent(source)) return;
        for (const read of changed) if (!isActive(read)) put(read);
        if (reader.offset >= Math.min(size, source.size)) break;
        if (reader.offset - savedAt > SAVE_CURSOR_BYTES) {
          savedAt = reader.offset;
          saveCursor();
        }
        yield reader.offset;
      }
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
    }
    if (!this.isCurrent(source)) return;
    applyFacts(session, reader.facts);
    source.indexedSize = size;
    saveCursor();
  }
}
