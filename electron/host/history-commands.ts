import { MAX_DETAIL_CHARS } from '../../shared/contract/limits';
import { clipped } from '../../shared/util/text';
import { adopt, readCommand } from '../features/history/adoption';
import { exportTranscript } from '../features/history/export';
import type { Core, Handlers } from './commands';

export function historyHandlers({ history, registry }: Core): Partial<Handlers> {
  return {
    'history.list': (params) => history.list(params),
    'history.folders': async () => history.indexer.call('folders', { roots: await history.roots() }),
    'history.get': ({ session }) => history.get(session),
    'history.search': (params) => history.search(params),
    'history.read': async ({ source, ...range }) => {
      const { details: _, ...stretch } = await history.read(source, range);
      return stretch;
    },
    'history.detail': async ({ session, seq }) => ({
      text: clipped(await history.detail(session, seq), MAX_DETAIL_CHARS),
    }),
    'history.export': async (params) => ({ path: params.path, rows: await exportTranscript(history, params) }),
    'history.mirror': async ({ session }) => (await history.mirrors.open(session)).describe(),
    'history.adopt': async (params) => (await adopt(history, params)).describe(),
    'provider.readCommand': ({ line }) => readCommand(registry, line),
  };
}
