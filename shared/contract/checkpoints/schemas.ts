import { z } from 'zod';

/** What was saved of a turn's files. */
export const turnCheckpointSchema = z.discriminatedUnion('state', [
  z.object({ state: z.enum(['saved', 'undone']), files: z.number() }),
  z.object({ state: z.literal('none'), reason: z.string() }),
]);
export type TurnCheckpoint = z.infer<typeof turnCheckpointSchema>;

/** What blocks an undo or a redo until the user has agreed to it. */
export const undoRisksSchema = z.object({
  /** Files with later edits that it would overwrite. */
  clashes: z.array(z.string()),
  /** Agents that worked in the same folder during the turn, whose edits would be undone too. */
  alongside: z.array(z.string()),
  /** Agents that are working in the folder. */
  busy: z.array(z.string()),
});
export type UndoRisks = z.infer<typeof undoRisksSchema>;

const changeShape = {
  /** Identifies this change to an undo or a redo. */
  checkpoint: z.number(),
  /** The row that ends the turn. A revert has none. */
  seq: z.number().optional(),
};

export const undoPreviewSchema = undoRisksSchema.extend({
  ...changeShape,
  /** The current files. */
  tree: z.string(),
  files: z.array(
    z.object({
      path: z.string(),
      /** No tool call of the turn mentions it. */
      isUnnamed: z.boolean(),
      /** The turn cannot have changed it, so by default it is left alone. */
      isKept: z.boolean(),
    }),
  ),
});
export type UndoPreview = z.infer<typeof undoPreviewSchema>;

export const undoneSchema = z.object({
  ...changeShape,
  files: z.array(z.string()),
  /** Paths that were left as they are: on request, or because no checkpoint holds their contents. */
  kept: z.array(z.string()),
  /** The turn's files that none of its tool calls mentions. */
  unnamed: z.array(z.string()),
});
export type Undone = z.infer<typeof undoneSchema>;
