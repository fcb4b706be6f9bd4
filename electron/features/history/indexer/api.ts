import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { MusterError } from '../../../../shared/contract/errors';
import { imageType } from '../../../../shared/util/files';
import { isInside } from '../../../platform/real-paths';
import { KeptFiles } from '../../../store/kept-files';
import type { IndexerApi, SearchScope } from '../protocol';
import { lineStartNear, readBackwards, readForwards } from '../session-reader';
import type { Indexer } from './indexer';
import { recentFolders } from './recent-folders';
import { describeFile, filesOf, type Source } from './sources';

/** A query that is not `complete` waits only this long for a scan. */
const SCAN_WAIT_MS = 200;
/** It also starts no scan this soon after the last one. */
const RESCAN_MS = 2000;
const PAGE_BYTES = 64_000_000;

function isWithin(source: Source, { provider, folders }: SearchScope): boolean {
  const origin = 'agent' in source ? source.agent : source.session;
  return (
    (!provider || origin.provider === provider) &&
    (!folders || folders.some((folder) => isInside(folder, origin.cwd || '/')))
  );
}

/** Answers the host's calls. */
export function indexerApi(home: string, indexer: Indexer, inBackground: (work: Promise<unknown>) => void): IndexerApi {
  let scannedAt = Number.NEGATIVE_INFINITY;
  const catchUp = async ({ roots, complete }: SearchScope, needsText: boolean): Promise<void> => {
    if (!complete && performance.now() - scannedAt < RESCAN_MS) return;
    scannedAt = performance.now();
    const scanned = indexer.scan(roots);
    const read = scanned.then(() => indexer.read());
    inBackground(read);
    const needed = needsText ? read : scanned;
    await (complete ? needed : Promise.race([needed, delay(SCAN_WAIT_MS)]));
  };
  const sources = (): Source[] => [...indexer.sources.values()];

  return {
    async list(scope) {
      await catchUp(scope, false);
      return sources().flatMap((source) =>
        'session' in source &&
        !source.isOwned &&
        !source.session.file.parentId &&
        source.session.title &&
        isWithin(source, scope)
          ? source.session
          : [],
      );
    },

    async search(scope) {
      await catchUp(scope, true);
      const wanted = new Map(sources().flatMap((source) => (isWithin(source, scope) ? [[source.id, source]] : [])));
      const found = indexer.index.search({
        ...scope,
        sources: wanted.size < indexer.sources.size ? [...wanted.keys()] : undefined,
      });
      return found.flatMap((hit) => {
        const source = wanted.get(hit.source);
        return source
          ? { ...hit, ...('agent' in source ? { agentId: source.agent.id } : { session: source.session }) }
          : [];
      });
    },

    async find({ id, roots }) {
      for (const root of roots) {
        const file = filesOf(root.provider).find(root.root, id);
        if (file) return describeFile(root, file);
      }
      return sources().flatMap((source) =>
        'session' in source && source.session.sessionId === id ? source.session : [],
      )[0];
    },

    async read({ session: { provider, file, cwd, sessionId }, before, from, minRows, withDetails, imageFolder }) {
      if (!file)
        throw new MusterError('unsupported', `${provider} lists the session ${sessionId}, but Muster cannot read it.`);
      const keepImage = (mediaType: string, base64: string): string | undefined =>
        imageFolder &&
        imageType(mediaType.replace('image/', '.')) &&
        new KeptFiles(home).keepImage(imageFolder, mediaType, base64);
      const opened = { files: filesOf(provider), file, cwd, keepImage };
      const { size } = statSync(file.path);
      const range =
        from === undefined
          ? readBackwards(opened, before === undefined ? size : lineStartNear(file.path, before), minRows)
          : readForwards(
              opened,
              lineStartNear(file.path, from),
              (rows, offset) => rows >= minRows || offset - from > PAGE_BYTES,
            );
      return {
        ...range,
        size,
        rows: withDetails ? range.rows : range.rows.map((read) => ({ ...read, detail: undefined })),
      };
    },

    folders: async ({ roots }) => recentFolders(roots, homedir()).filter(({ path }) => !isInside(home, path)),

    async prune() {
      indexer.index.write(() => indexer.prune());
    },
  };
}
