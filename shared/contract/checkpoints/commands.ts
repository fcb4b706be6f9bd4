import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, countSchema, objectId, operationId, repositoryPathsSchema } from '../fields';
import { undoneSchema, undoPreviewSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** A checkpoint, or the turn that ends in row `seq`. With neither, the last change that can be undone or redone. */
const targetShape = { agent, checkpoint: countSchema.optional(), seq: countSchema.optional() };

/** Files to leave as they are. By default, those that the turn cannot have changed. */
const keep = repositoryPathsSchema.optional();

const stepSchema = z.strictObject({
  ...targetShape,
  operationId,
  /** The agent's files as the user saw them. The default is the files as they are when the command arrives. */
  tree: objectId.optional(),
  keep,
  /** Each of these accepts one of the `UndoRisks`: `clashes`, `alongside` and `busy`. */
  force: z.boolean().default(false),
  shared: z.boolean().default(false),
  now: z.boolean().default(false),
});

export const preview = command('turn.preview', {
  input: z.strictObject({ ...targetShape, keep, direction: z.enum(['undo', 'redo']) }),
  output: undoPreviewSchema,
});

export const undo = command('turn.undo', { input: stepSchema, output: undoneSchema });

export const redo = command('turn.redo', { input: stepSchema, output: undoneSchema });
