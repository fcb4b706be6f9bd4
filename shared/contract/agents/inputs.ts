import { z } from 'zod';
import { absolutePathSchema, argumentSchema, nameSchema, textSchema, tokenSchema } from '../fields';
import { MAX_ATTACHMENTS } from '../limits';
import { worktreeSchema } from '../worktrees/inputs';
import { MODES, VIEWS } from './constants';

const MAX_EXTRA_FOLDERS = 32;

export const messageIdSchema = z.string().min(1).max(128);

export const attachmentsSchema = z
  .array(absolutePathSchema)
  .max(MAX_ATTACHMENTS, `must be at most ${MAX_ATTACHMENTS} files`);

/** The fields of `Settings`, as a caller gives them. */
export const settingsShape = {
  mode: z.enum(MODES).default('ask'),
  model: tokenSchema.optional(),
  effort: tokenSchema.optional(),
  account: z.string().trim().toLowerCase().max(64).optional(),
  addDirs: z
    .array(absolutePathSchema)
    .max(MAX_EXTRA_FOLDERS, `must be at most ${MAX_EXTRA_FOLDERS} folders`)
    .default([]),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a variable name'), argumentSchema).default({}),
  args: z.array(argumentSchema).max(256, 'must be at most 256 arguments').default([]),
  options: z.record(z.string(), z.string()).default({}),
  instructions: argumentSchema.optional(),
};

/** Everything that is needed to start an agent, after its agent file has been applied. */
export const startSchema = z.strictObject({
  /** Chosen by the caller, so that it can open the tab at once and retry harmlessly. */
  id: z.uuid().optional(),
  /** Made from the prompt when left out. */
  name: nameSchema.optional(),
  provider: z.string(),
  cwd: absolutePathSchema,
  view: z.enum(VIEWS).optional(),
  prompt: textSchema.optional(),
  /** Without it the agent works in `cwd` itself. */
  worktree: worktreeSchema.optional(),
  ...settingsShape,
});
export type Start = z.output<typeof startSchema>;
