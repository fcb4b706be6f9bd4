// What the host asks of the indexer.
import { join } from 'node:path';
import type { Reply } from '../../../shared/contract/errors';
import type { Filters } from '../../../shared/contract/history/inputs';
import type { Indexing, RecentFolder } from '../../../shared/contract/history/schemas';
import type { SessionFile } from '../../providers/session-files';
import type { Found } from './search-index';
import type { Span } from './session-reader';

export const indexPath = (home: string): string => join(home, 'history.db');

/** A provider's folder of sessions. Each separate login has its own. */
export interface Root {
  provider: string;
  root: string;
  account?: string;
}

export interface Described {
  provider: string;
  account?: string;
  sessionId: string;
  cwd: string;
  title: string;
  updatedAt: number;
  model?: string;
  permissions?: string;
  /** Absent for a session that its provider only lists. */
  file?: SessionFile;
  root?: string;
}

export interface Scope extends Omit<Filters, 'cwd'> {
  roots: Root[];
  folders?: string[];
}

export interface Calls {
  list(scope: Scope): Promise<Described[]>;
  search(
    scope: Scope & { text: string; limit: number },
  ): Promise<(Found & ({ agentId: string } | { session: Described }))[]>;
  /** A subagent's session is known only to the index. */
  find(wanted: { id: string; roots: Root[] }): Promise<Described | undefined>;
  read(wanted: {
    session: Described;
    before?: number;
    from?: number;
    least: number;
    withDetails?: boolean;
    imageFolder?: string;
  }): Promise<Span & { size: number }>;
  folders(wanted: { roots: Root[] }): Promise<RecentFolder[]>;
  /** Takes out what belongs to agents that are gone. */
  prune(nothing: object): Promise<void>;
}

export type IndexerCall = {
  [Name in keyof Calls]: { id: number; name: Name; input: Parameters<Calls[Name]>[0] };
}[keyof Calls];
export type Message = { id: number; reply: Reply<unknown> } | { indexing: Indexing };
