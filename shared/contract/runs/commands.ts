import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { confirmedSchema, textSchema } from '../fields';
import { DEFAULT_RUN_SECONDS } from './constants';
import { launchShape } from './inputs';
import { runResultSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** Runs one turn unattended, and fails unless it completes. Called again with the same `id`, it waits for the same turn. */
export const run = command('agent.run', {
  input: z.strictObject({
    ...launchShape,
    id: z.uuid().optional(),
    prompt: textSchema,
    confirmed: confirmedSchema,
    schema: z.union([z.boolean(), z.record(z.string(), z.json())], 'must be a JSON Schema').optional(),
    timeoutSeconds: z.number().positive().max(2_000_000).default(DEFAULT_RUN_SECONDS),
    /** For a call that is repeated: how long ago the first was made. */
    elapsedSeconds: z.number().nonnegative().default(0),
    worktree: z.boolean().default(false),
    keep: z.boolean().default(false),
  }),
  output: runResultSchema,
});
