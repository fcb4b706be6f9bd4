import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { MusterError } from '../../../shared/contract/errors';
import { imageType } from '../../../shared/util/files';
import { isInside } from '../../platform/real-paths';
import { KeptFiles } from '../../store/kept-files';
import { describeFile, filesOf, type Indexer, type Source } from './indexer';
import type { Calls, Scope } from './protocol';
import { recentFolders } from './recent-folders';
import { lineStartNear, readBackwards, readForwards } from './session-reader';

/** A question that is not `complete` waits this long for a scan, and starts none so soon after the last. */
const PATIENCE_MS = 200;
const RESCAN_MS = 2000;
const PAGE_BYTES = 64_000_000;

function isWithin(source: Source, { provider, folders }: Scope): boolean {
  const place = 'agent' in source ? source.agent : source.session;
  return (
    (!provider || place.provider === provider) &&
    (!folders || folders.some((folder) => isInside(folder, place.cwd || '/')))
  );
}

/** What the indexer's process does for the host. */
export function answers(home: string, indexer: Indexer, inBackground: (work: Promise<unknown>) => void): Calls {
  let scannedAt = Number.NEGATIVE_INFINITY;
  const catchUp = async ({ roots, complete }: Scope, needsText: boolean): Promise<void> => {
    if (!complete && performance.now() - scannedAt < RESCAN_MS) return;
    scannedAt = performance.now();
    const scanned = indexer.scan(roots);
    const read = scanned.then(() => indexer.read());
    inBackground(read);
    const needed = needsText ? read : scanned;
    await (complete ? needed : Promise.race([needed, delay(PATIENCE_MS)]));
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

    async read({ session: { provider, file, cwd, sessionId }, before, from, least, withDetails, imageFolder }) {
      if (!file)
        throw new MusterError(
          'unsupported',
          `${provider} lists the session ${sessionId}, but does not let it be read.`,
        );
      const keepImage = (mediaType: string, base64: string): string | undefined =>
        imageFolder &&
        imageType(mediaType.replace('image/', '.')) &&
        new KeptFiles(home).keepImage(imageFolder, mediaType, base64);
      const opened = { files: filesOf(provider), file, cwd, keepImage };
      const { size } = statSync(file.path);
      const span =
        from === undefined
          ? readBackwards(opened, before === undefined ? size : lineStartNear(file.path, before), least)
          : readForwards(
              opened,
              lineStartNear(file.path, from),
              (rows, offset) => rows >= least || offset - from > PAGE_BYTES,
            );
      return {
        ...span,
        size,
        rows: withDetails ? span.rows : span.rows.map((read) => ({ ...read, detail: undefined })),
      };
    },

    folders: async ({ roots }) => recentFolders(roots, homedir()).filter(({ path }) => !isInside(home, path)),

    async prune() {
      indexer.index.write(() => indexer.prune());
    },
  };
}
