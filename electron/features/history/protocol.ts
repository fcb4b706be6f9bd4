// The messages between the host and the indexer's process.
import { join } from 'node:path';
import { z } from 'zod';
import type { Reply } from '../../../shared/contract/errors';
import type { Filters } from '../../../shared/contract/history/inputs';
import type { Indexing, RecentFolder } from '../../../shared/contract/history/schemas';
import { sessionFileSchema } from '../../providers/session-files';
import type { RowRange } from './session-reader';

export const indexPath = (home: string): string => join(home, 'history.db');

/** A provider's folder of sessions. Each separate login has its own. */
export interface SessionRoot {
  provider: string;
  root: string;
  account?: string;
}

export const sessionInfoSchema = z.object({
  provider: z.string(),
  account: z.string().optional(),
  sessionId: z.string(),
  cwd: z.string(),
  title: z.string(),
  updatedAt: z.number(),
  model: z.string().optional(),
  permissions: z.string().optional(),
  /** Absent for a session that its provider only lists. */
  file: sessionFileSchema.optional(),
  root: z.string().optional(),
});
export type SessionInfo = z.infer<typeof sessionInfoSchema>;

export interface SearchScope extends Omit<Filters, 'cwd'> {
  roots: SessionRoot[];
  folders?: string[];
}

export interface IndexHit {
  source: number;
  seq: number;
  at: number;
  snippet: string;
}

export type SearchResult = IndexHit & ({ agentId: string } | { session: SessionInfo });

export interface IndexerApi {
  list(scope: SearchScope): Promise<SessionInfo[]>;
  search(scope: SearchScope & { text: string; limit: number }): Promise<SearchResult[]>;
  /** Finds a subagent's session only if it has been indexed. */
  find(input: { id: string; roots: SessionRoot[] }): Promise<SessionInfo | undefined>;
  read(input: {
    session: SessionInfo;
    before?: number;
    from?: number;
    minRows: number;
    withDetails?: boolean;
    imageFolder?: string;
  }): Promise<RowRange & { size: number }>;
  folders(input: { roots: SessionRoot[] }): Promise<RecentFolder[]>;
  /** Removes the entries of agents that have been erased. */
  prune(input: object): Promise<void>;
}

export type IndexerCall = {
  [Name in keyof IndexerApi]: { id: number; name: Name; input: Parameters<IndexerApi[Name]>[0] };
}[keyof IndexerApi];
export type IndexerMessage = { id: number; reply: Reply<unknown> } | { indexing: Indexing };
