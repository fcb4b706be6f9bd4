// Sessions that were made outside Muster, and search across every transcript.
import { z } from 'zod';
import { type Agent, MODES, VIEWS } from './agent';
import type { Row } from './row';
import {
  absolutePathSchema,
  agentSchema as agent,
  nameSchema,
  type Settings,
  settingsShape,
  textSchema,
} from './settings';

export const EXPORT_FORMATS = ['markdown', 'json'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const formatOf = (path: string): ExportFormat => (/\.json$/i.test(path) ? 'json' : 'markdown');

export const MAX_QUERY_CHARS = 1000;

export interface OutsideSession {
  provider: string;
  sessionId: string;
  cwd: string;
  title: string;
  /** A process that still runs has it open. */
  live: boolean;
  updatedAt: number;
  model?: string;
  /** The last ones, in the provider's own words. */
  permissions?: string;
  isArchived: boolean;
  /** False where the provider only lists its sessions. */
  isReadable: boolean;
  /** The session whose subagent it is. */
  parentId?: string;
  workspaceId?: string;
  account?: string;
  /** The name of its mirror on the roster. */
  mirror?: string;
}

export interface Hit {
  agent?: string;
  agentId?: string;
  /** The agent has been removed, and is in an archive. */
  isArchived?: boolean;
  sessionId: string;
  /** In an outside session, the numbers rise but have gaps. */
  seq: number;
  snippet: string;
  provider: string;
  cwd: string;
  title: string;
  at: number;
}

export interface RecentFolder {
  path: string;
  at: number;
}

export interface Indexing {
  doneBytes: number;
  totalBytes: number;
}

/** Some rows of any transcript. `from` and `before` are where the next pages are asked for. */
export interface Stretch {
  rows: Row[];
  from: number;
  before: number;
  hasEarlier: boolean;
  hasLater: boolean;
}

/** What a pasted command line asks for. */
export interface CommandLine extends Partial<Pick<Settings, 'mode' | 'model' | 'effort' | 'options'>> {
  provider: string;
  session?: string;
  isFork?: boolean;
  prompt?: string;
  /** NAME=value. */
  variables?: string[];
  addDirs: string[];
  args: string[];
}

const session = z.string().min(1).max(200);
const place = z.number().int().nonnegative();
const source = z.union([z.strictObject({ agent }), z.strictObject({ session })]);
export type Source = z.output<typeof source>;

const filterShape = {
  /** Only what ran in this folder, below it, or in a worktree of its workspace. */
  cwd: absolutePathSchema.optional(),
  provider: z.string().optional(),
  since: z.number().optional(),
  until: z.number().optional(),
  /** Waits until all has been indexed, where otherwise it answers from what has been. */
  complete: z.boolean().default(false),
};
export type Filters = z.output<z.ZodObject<typeof filterShape>>;

export const historySchemas = {
  /** Newest first. */
  'history.list': z.strictObject({ ...filterShape, limit: z.number().int().min(1).max(100_000).default(500) }),
  /** Where the user has worked lately, newest first. */
  'history.folders': z.strictObject({}),
  'history.get': z.strictObject({ session }),
  'history.search': z.strictObject({
    text: z.string().max(MAX_QUERY_CHARS, 'must be at most 1,000 characters'),
    ...filterShape,
    limit: z.number().int().min(1).max(1000).default(50),
  }),
  /** The rows that end just below `before`, or start at `from`, or with neither the last ones. */
  'history.read': z.strictObject({ source, before: place.optional(), from: place.optional() }),
  'history.detail': z.strictObject({ session, seq: place }),
  'history.export': z.strictObject({ source, format: z.enum(EXPORT_FORMATS), path: absolutePathSchema }),
  'history.mirror': z.strictObject({ session }),
  'history.adopt': z.strictObject({
    session,
    id: z.uuid().optional(),
    name: nameSchema.optional(),
    view: z.enum(VIEWS).optional(),
    prompt: textSchema.optional(),
    fork: z.boolean().default(false),
    unarchive: z.boolean().default(false),
    ...settingsShape,
    mode: z.enum(MODES).default('ask'),
  }),
  'provider.readCommand': z.strictObject({ line: z.string().max(100_000) }),
};

export interface HistoryResults {
  'history.list': OutsideSession[];
  'history.folders': RecentFolder[];
  'history.get': OutsideSession;
  /** Newest first. */
  'history.search': Hit[];
  'history.read': Stretch;
  'history.detail': { text: string };
  'history.export': { path: string; rows: number };
  'history.mirror': Agent;
  'history.adopt': Agent;
  /** Null for a text that is no command line of a provider. */
  'provider.readCommand': CommandLine | null;
}

/** What must all be in a row: each word, and each phrase in double quotes. */
export function termsOf(query: string): string[] {
  const found = query
    .toWellFormed()
    .replace(/[“”„]/g, '"')
    .matchAll(/"([^"]*)"|[^\s]+/g);
  return [...found].flatMap(
    ([word, phrase]) => (phrase ?? word.replace(/^"/, '')).replace(/[\s\p{Cc}]+/gu, ' ').trim() || [],
  );
}
