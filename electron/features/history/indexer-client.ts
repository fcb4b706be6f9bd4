import { type ChildProcess, spawn } from 'node:child_process';
import { join } from 'node:path';
import { fromReply, MusterError, type Reply } from '../../../shared/contract/errors';
import type { Indexing } from '../../../shared/contract/history/schemas';
import type { IndexerApi, IndexerMessage } from './protocol';

/** The process is ended after being idle for this long, to free its memory. */
const IDLE_MS = 60_000;

interface Paths {
  home: string;
  entriesDir: string;
}

/** Calls the indexer's process, and starts it on first use. */
export class IndexerClient {
  private readonly paths: Paths;
  private readonly onProgress: (indexing: Indexing) => void;
  private readonly waiting = new Map<number, (reply: Reply<unknown> | undefined) => void>();
  private child: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;
  private lastId = 0;
  private isClosed = false;

  constructor(paths: Paths, onProgress: (indexing: Indexing) => void) {
    this.paths = paths;
    this.onProgress = onProgress;
  }

  async call<Name extends keyof IndexerApi>(
    name: Name,
    input: Parameters<IndexerApi[Name]>[0],
  ): Promise<Awaited<ReturnType<IndexerApi[Name]>>> {
    // An indexer that finds its index damaged deletes it and exits, and the next one rebuilds it.
    const reply = (await this.request(name, input)) ?? (await this.request(name, input));
    if (!reply)
      throw new MusterError('unreadable', 'The history cannot be read; logs/host.log in the data folder says why.');
    return fromReply(reply) as Awaited<ReturnType<IndexerApi[Name]>>;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.child?.kill();
  }

  private request(name: string, input: object): Promise<Reply<unknown> | undefined> | undefined {
    if (this.isClosed) return undefined;
    const id = ++this.lastId;
    this.child ??= this.start();
    this.child.send({ id, name, input }, () => {});
    this.restartTimer();
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  private restartTimer(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.waiting.size === 0 && this.child?.kill(), IDLE_MS).unref();
  }

  private start(): ChildProcess {
    const { home, entriesDir } = this.paths;
    const { HOME, TZ } = process.env;
    const child = spawn(process.execPath, ['--no-warnings', join(entriesDir, 'indexer.js'), home], {
      cwd: home,
      env: { HOME, TZ, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const onExit = (): void => {
      if (this.child !== child) return;
      this.child = undefined;
      for (const resolve of this.waiting.values()) resolve(undefined);
      this.waiting.clear();
      this.onProgress({ doneBytes: 0, totalBytes: 0 });
    };
    child.on('message', (message: IndexerMessage) => {
      this.restartTimer();
      if ('indexing' in message) return this.onProgress(message.indexing);
      this.waiting.get(message.id)?.(message.reply);
      this.waiting.delete(message.id);
    });
    return child.on('exit', onExit).on('error', onExit);
  }
}
