// Sessions that were made outside Muster, and search across every transcript.
import { z } from 'zod';
import { VIEWS } from '../agents/constants';
import { settingsShape } from '../agents/inputs';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import { absolutePathSchema, countSchema, nameSchema, noInput, textSchema } from '../fields';
import { EXPORT_FORMATS } from './formats';
import { filterShape, sessionRef as session, sourceSchema as source } from './inputs';
import { MAX_QUERY_CHARS } from './query';
import {
  commandLineSchema,
  hitSchema,
  type Indexing,
  outsideSessionSchema,
  recentFolderSchema,
  stretchSchema,
} from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    indexing: { indexing: Indexing };
  }
}

/** Newest first. */
export const list = command('history.list', {
  input: z.strictObject({ ...filterShape, limit: z.number().int().min(1).max(100_000).default(500) }),
  output: z.array(outsideSessionSchema),
});

/** Where the user has worked lately, newest first. */
export const listFolders = command('history.folders', { input: noInput, output: z.array(recentFolderSchema) });

export const get = command('history.get', { input: z.strictObject({ session }), output: outsideSessionSchema });

/** Newest first. */
export const search = command('history.search', {
  input: z.strictObject({
    text: z.string().max(MAX_QUERY_CHARS, 'must be at most 1,000 characters'),
    ...filterShape,
    limit: z.number().int().min(1).max(1000).default(50),
  }),
  output: z.array(hitSchema),
});

/** The rows that end just below `before`, or start at `from`, or with neither the last ones. */
export const read = command('history.read', {
  input: z.strictObject({ source, before: countSchema.optional(), from: countSchema.optional() }),
  output: stretchSchema,
});

export const readDetail = command('history.detail', {
  input: z.strictObject({ session, seq: countSchema }),
  output: z.object({ text: z.string() }),
});

export const exportTranscript = command('history.export', {
  input: z.strictObject({ source, format: z.enum(EXPORT_FORMATS), path: absolutePathSchema }),
  output: z.object({ path: z.string(), rows: z.number() }),
});

export const mirror = command('history.mirror', { input: z.strictObject({ session }), output: agentSchema });

export const adopt = command('history.adopt', {
  input: z.strictObject({
    session,
    id: z.uuid().optional(),
    name: nameSchema.optional(),
    view: z.enum(VIEWS).optional(),
    prompt: textSchema.optional(),
    fork: z.boolean().default(false),
    unarchive: z.boolean().default(false),
    ...settingsShape,
  }),
  output: agentSchema,
});

/** Returns null for text that is not a provider's command line. */
export const readCommandLine = command('provider.readCommand', {
  input: z.strictObject({ line: z.string().max(100_000) }),
  output: commandLineSchema.nullable(),
  access: { immediate: true },
});
