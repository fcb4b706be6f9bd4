import type { Source } from '../../../shared/contract/history/inputs';
import type { Stretch } from '../../../shared/contract/history/schemas';
import type { Agents } from '../../agents/agents';
import type { Store } from '../../store/store';
import { recordOf } from '../archives/record-of';
import type { IndexerClient } from './indexer-client';
import type { OutsideSessions } from './outside-sessions';

const PAGE_ROWS = 40;
/** Images of outside sessions are copied here when their page is opened. */
const IMAGE_FOLDER = 'history';

interface Range {
  before?: number;
  from?: number;
}

/** `details` has the output of each tool call by its row's `seq`, if that was asked for. */
export type Page = Stretch & { details: Map<number, string | undefined> };

interface ReaderDeps {
  agents: Agents;
  store: Store;
  indexer: IndexerClient;
  outsideSessions: OutsideSessions;
}

/** Reads pages of an outside session, or of the transcript of an agent on the roster or in an archive. */
export class TranscriptReader {
  private readonly deps: ReaderDeps;
  private hasClearedImages = false;

  constructor(deps: ReaderDeps) {
    this.deps = deps;
  }

  async read(source: Source, range: Range, withDetails = false): Promise<Page> {
    return 'session' in source
      ? this.readSession(source.session, range, withDetails)
      : this.readAgent(source.agent, range, withDetails);
  }

  /** The output of one tool call in an outside session. */
  async detail(sessionId: string, seq: number): Promise<string> {
    const { indexer, outsideSessions } = this.deps;
    const session = await outsideSessions.find(sessionId);
    const { rows } = await indexer.call('read', { session, from: seq, minRows: 1, withDetails: true });
    return rows.find(({ row }) => row.seq === seq)?.detail ?? '';
  }

  private async readSession(id: string, { before, from }: Range, withDetails: boolean): Promise<Page> {
    const { store, indexer, outsideSessions } = this.deps;
    // Deletes the copies that an earlier host made.
    if (!this.hasClearedImages) store.trash.discard(store.files.folderOf(IMAGE_FOLDER));
    this.hasClearedImages = true;
    const session = await outsideSessions.find(id);
    const imageFolder = withDetails ? undefined : IMAGE_FOLDER;
    const read = await indexer.call('read', { session, before, from, minRows: PAGE_ROWS, withDetails, imageFolder });
    return {
      rows: read.rows.map(({ row }) => row),
      from: read.from,
      before: read.before,
      hasEarlier: read.from > 0,
      hasLater: read.before < read.size && read.before > (from ?? -1) && (before ?? from) !== undefined,
      details: new Map(read.rows.map(({ row, detail }) => [row.seq, detail])),
    };
  }

  private readAgent(nameOrId: string, { before, from }: Range, withDetails: boolean): Page {
    const { transcripts } = this.deps.store;
    const { id } = recordOf(this.deps.agents, nameOrId);
    const after = from === undefined ? undefined : from - 1;
    const { rows, hasEarlier } = transcripts.page(id, { before, after, limit: PAGE_ROWS });
    const [first = 0, last = 0] = [rows[0]?.seq, rows.at(-1)?.seq];
    return {
      rows,
      from: first,
      before: last + 1,
      hasEarlier,
      hasLater: last > 0 && last < transcripts.lastSeq(id),
      details: new Map(withDetails ? rows.map(({ seq }) => [seq, transcripts.detail(id, seq)]) : []),
    };
  }
}
