import { z } from 'zod';
import { settingsSchema } from '../agents/schemas';
import { rowSchema } from '../agents/transcript';

/** A session that was made outside Muster. */
export const outsideSessionSchema = z.object({
  provider: z.string(),
  sessionId: z.string(),
  cwd: z.string(),
  title: z.string(),
  /** A running process has it open. */
  live: z.boolean(),
  updatedAt: z.number(),
  model: z.string().optional(),
  /** Its latest permission settings, in the provider's own words. */
  permissions: z.string().optional(),
  isArchived: z.boolean(),
  /** False if the provider only lists its sessions. */
  isReadable: z.boolean(),
  /** The session whose subagent it is. */
  parentId: z.string().optional(),
  workspaceId: z.string().optional(),
  account: z.string().optional(),
  /** The name of its mirror on the roster. */
  mirror: z.string().optional(),
});
export type OutsideSession = z.infer<typeof outsideSessionSchema>;

/** A row that matches a search. */
export const hitSchema = z.object({
  agent: z.string().optional(),
  agentId: z.string().optional(),
  /** The agent has been removed, and is in an archive. */
  isArchived: z.boolean().optional(),
  sessionId: z.string(),
  /** In an outside session, the numbers rise but have gaps. */
  seq: z.number(),
  snippet: z.string(),
  provider: z.string(),
  cwd: z.string(),
  title: z.string(),
  at: z.number(),
});
export type Hit = z.infer<typeof hitSchema>;

export const recentFolderSchema = z.object({ path: z.string(), at: z.number() });
export type RecentFolder = z.infer<typeof recentFolderSchema>;

export const indexingSchema = z.object({ doneBytes: z.number(), totalBytes: z.number() });
export type Indexing = z.infer<typeof indexingSchema>;

/** A range of rows of any transcript. `from` and `before` are its bounds, from which the next pages are read. */
export const stretchSchema = z.object({
  rows: z.array(rowSchema),
  from: z.number(),
  before: z.number(),
  hasEarlier: z.boolean(),
  hasLater: z.boolean(),
});
export type Stretch = z.infer<typeof stretchSchema>;

/** What a pasted command line asks for. */
export const commandLineSchema = settingsSchema
  .pick({ mode: true, model: true, effort: true, options: true })
  .partial()
  .extend({
    provider: z.string(),
    session: z.string().optional(),
    isFork: z.boolean().optional(),
    prompt: z.string().optional(),
    /** NAME=value. */
    variables: z.array(z.string()).optional(),
    addDirs: z.array(z.string()),
    args: z.array(z.string()),
  });
export type CommandLine = z.infer<typeof commandLineSchema>;
