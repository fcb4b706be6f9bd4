// The indexer is a separate process, so that reading gigabytes never delays a keystroke. It exits with its host.
import { setPriority } from 'node:os';
import { errorData, toReply } from '../../../../shared/contract/errors';
import { openLog } from '../../../platform/log';
import { storageFault } from '../../../store/faults';
import { type IndexerCall, type IndexerMessage, indexPath } from '../protocol';
import { indexerApi } from './api';
import { Indexer } from './indexer';
import { discardIndex } from './search-index';

const PROGRESS_MS = 300;
const NICENESS = 15;

const home = process.argv[2] ?? '';
const send = (message: IndexerMessage): unknown => process.send?.(message, undefined, undefined, () => {});

/** After a failure, memory may be ahead of the index. The next process starts from what is stored. */
function exitOnFailure(error: unknown): never {
  const fault = storageFault(error, indexPath(home));
  if (fault?.code === 'damaged') discardIndex(home);
  else openLog(home, 'host')('The indexer failed', fault ?? errorData(error).message);
  process.exit(1);
}

process.on('uncaughtException', exitOnFailure);
process.on('disconnect', () => process.exit(0));
try {
  setPriority(NICENESS);
} catch {
  // Its priority is lower already.
}

let reportedAt = performance.now();
const indexer = new Indexer(home, (indexing) => {
  if (indexing.doneBytes < indexing.totalBytes && performance.now() - reportedAt < PROGRESS_MS) return;
  reportedAt = performance.now();
  send({ indexing });
});
const api = indexerApi(home, indexer, (work) => void work.catch(exitOnFailure));

process.on('message', async ({ id, name, input }: IndexerCall) => {
  const answer = (): Promise<unknown> =>
    api[name](input as never).catch((error: unknown) =>
      (error as { errcode?: number }).errcode ? exitOnFailure(error) : Promise.reject(error),
    );
  send({ id, reply: await toReply(answer) });
});
