import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { workspaceRef } from '../fields';
import { cleanedSchema, diskGroupSchema, lastCleanUpSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const MAX_ITEMS = 10_000;

/** Measures what Muster keeps on disk: by default for every workspace, and what belongs to none. */
export const usage = command('disk.usage', {
  input: z.strictObject({ workspaceId: workspaceRef.optional() }),
  output: z.array(diskGroupSchema),
});

/** Removes the items with these ids from `disk.usage`. If one has changed since, nothing is removed. */
export const clean = command('disk.clean', {
  input: z.strictObject({ ids: z.array(z.string().min(1).max(64)).max(MAX_ITEMS) }),
  output: cleanedSchema,
});

/** What the latest clean-up has done, for a user who did not see it end. With `wait`, once it has ended. */
export const lastCleanUp = command('disk.lastCleanUp', {
  input: z.strictObject({ wait: z.boolean().default(false) }),
  output: z.object({ last: lastCleanUpSchema.optional() }),
});
