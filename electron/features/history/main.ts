// The indexer: a process of its own, so that reading gigabytes never holds up a key. It ends with its host.
import { setPriority } from 'node:os';
import { errorData, toReply } from '../../../shared/contract/errors';
import { openLog } from '../../platform/log';
import { storageFault } from '../../store/faults';
import { answers } from './answers';
import { Indexer } from './indexer';
import { type IndexerCall, indexPath, type Message } from './protocol';
import { discardIndex } from './search-index';

const PROGRESS_MS = 300;
const NICENESS = 15;

const home = process.argv[2] ?? '';
const tell = (message: Message): unknown => process.send?.(message, undefined, undefined, () => {});

/** What is in memory is then ahead of the index, so the next process starts from what is stored. */
function giveUp(error: unknown): never {
  const fault = storageFault(error, indexPath(home));
  if (fault?.code === 'damaged') discardIndex(home);
  else openLog(home, 'host')('The indexer failed', fault ?? errorData(error).message);
  process.exit(1);
}

process.on('uncaughtException', giveUp);
process.on('disconnect', () => process.exit(0));
try {
  setPriority(NICENESS);
} catch {
  // It is lower already.
}

let toldAt = performance.now();
const indexer = new Indexer(home, (indexing) => {
  if (indexing.doneBytes < indexing.totalBytes && performance.now() - toldAt < PROGRESS_MS) return;
  toldAt = performance.now();
  tell({ indexing });
});
const calls = answers(home, indexer, (work) => void work.catch(giveUp));

process.on('message', async ({ id, name, input }: IndexerCall) => {
  const answer = (): Promise<unknown> =>
    calls[name](input as never).catch((error: unknown) =>
      (error as { errcode?: number }).errcode ? giveUp(error) : Promise.reject(error),
    );
  tell({ id, reply: await toReply(answer) });
});
