import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { receiptSchema } from '../agents/turns';
import { undoneSchema } from '../checkpoints/schemas';
import { command, type DeclaredIn } from '../command';
import {
  agentRef as agent,
  countSchema as count,
  objectId,
  operationId,
  repositoryPathSchema as path,
} from '../fields';
import { changesSchema, commentSchema, fileDiffSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const scope = z.union([z.enum(['base', 'unreviewed']), count]).default('base');
const fileShape = { agent, from: objectId, to: objectId, path, oldPath: path.optional() };

export const getChanges = command('review.changes', {
  input: z.strictObject({ agent, scope }),
  output: changesSchema,
  access: { agent: 'in-sight', peer: 'look' },
});

export const getPatch = command('review.patch', {
  input: z.strictObject({ agent, from: objectId, to: objectId }),
  output: z.object({ patch: z.string() }),
  access: { agent: 'in-sight', peer: 'look' },
});

export const getFile = command('review.file', {
  input: z.strictObject(fileShape),
  output: fileDiffSchema,
  access: { peer: 'look' },
});

export const markViewed = command('review.markViewed', {
  input: z.strictObject({ agent, path, id: objectId, isViewed: z.boolean() }),
  output: z.null(),
  access: { remote: true },
});

/** Makes this tree the start of "since the last review". */
export const finish = command('review.finish', {
  input: z.strictObject({ agent, to: objectId, base: objectId.optional() }),
  output: z.null(),
});

export const revert = command('review.revert', {
  input: z.strictObject({
    ...fileShape,
    operationId,
    hunk: z.strictObject({ oldStart: count, oldLines: count, newStart: count, newLines: count }).optional(),
  }),
  output: undoneSchema,
});

/** Line numbers refer to the diff between these trees, or without them to the diff of all the agent's changes. */
export const listComments = command('review.comments', {
  input: z.strictObject({ agent, from: objectId.optional(), to: objectId.optional() }),
  output: z.array(commentSchema),
  access: { remote: true },
});

/** Adds or changes a comment. Empty text deletes it. */
export const saveComment = command('review.comment', {
  input: z.strictObject({
    agent,
    id: z.uuid(),
    path,
    line: count,
    isOld: z.boolean(),
    code: z.string().max(2000),
    text: z.string().max(20_000),
    blob: objectId.optional(),
  }),
  output: z.null(),
  access: { remote: true },
});

/** Sends all the comments to the agent, as one message if they fit. */
export const sendComments = command('review.send', {
  input: z.strictObject({ agent, operationId }),
  output: receiptSchema.extend({ count: z.number() }),
  access: { remote: 'send' },
});

/** Starts a reviewer that can only read. */
export const askReviewer = command('review.ask', {
  input: z.strictObject({ agent, provider: z.string(), scope, id: z.uuid().optional() }),
  output: agentSchema,
});
