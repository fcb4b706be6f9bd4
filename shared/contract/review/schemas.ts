import { z } from 'zod';

export const changedFileSchema = z.object({
  /** From the root of the repository. */
  path: z.string(),
  /** For a rename. */
  oldPath: z.string().optional(),
  status: z.enum(['added', 'changed', 'deleted', 'renamed']),
  added: z.number(),
  removed: z.number(),
  isBinary: z.boolean(),
  /** Git's modes and object ids. They are all zeros on the side that has no such file. */
  oldMode: z.string(),
  mode: z.string(),
  oldId: z.string(),
  id: z.string(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

/** Against the base, since the last review, or the turn that ends in this row. */
export type Scope = 'base' | 'unreviewed' | number;

export const changesSchema = z.object({
  /** Git trees. They never change, so whatever is read or reverted through them is what the user saw. */
  from: z.string(),
  to: z.string(),
  /** The tree that all of the agent's work is compared with, whatever the scope. */
  base: z.string(),
  root: z.string(),
  files: z.array(changedFileSchema.extend({ isViewed: z.boolean() })),
  /** Changes that are not shown and would not land, such as a huge untracked file. */
  leftOut: z.array(z.string()),
  /** The submodules whose uncommitted changes are among the files. */
  submodules: z.array(z.string()),
});
export type Changes = z.infer<typeof changesSchema>;

export const hunkSchema = z.object({
  oldStart: z.number(),
  oldLines: z.number(),
  newStart: z.number(),
  newLines: z.number(),
  /** Each starts with `+`, `-`, a space or a backslash. */
  lines: z.array(z.string()),
});
export type Hunk = z.infer<typeof hunkSchema>;

export const fileDiffSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('text'), hunks: z.array(hunkSchema) }),
  /** `data:` URLs. */
  z.object({ kind: z.literal('image'), before: z.string().optional(), after: z.string().optional() }),
  z.object({ kind: z.enum(['binary', 'too-large']) }),
]);
export type FileDiff = z.infer<typeof fileDiffSchema>;

export const commentSchema = z.object({
  id: z.string(),
  path: z.string(),
  line: z.number(),
  /** The line was removed, so its number is that of the old file. */
  isOld: z.boolean(),
  code: z.string(),
  text: z.string(),
  /** The version of the file that `line` refers to. */
  blob: z.string().optional(),
  /** Its line has changed since, or is not among the current changes. */
  isOrphan: z.boolean().optional(),
});
export type Comment = z.infer<typeof commentSchema>;
