import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, noInput, operationId } from '../fields';
import { archiveSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** An archive's id, or the name that its agent had. */
const archive = z.string().min(1);

export const list = command('archive.list', { input: noInput, output: z.array(archiveSchema) });

export const restore = command('archive.restore', {
  input: z.strictObject({ archive, operationId }),
  output: agentSchema,
});

export const deleteArchive = command('archive.delete', { input: z.strictObject({ archive }), output: archiveSchema });

/** Recreates a worktree that is gone, from its last checkpoint. */
export const remakeWorktree = command('worktree.remake', {
  input: z.strictObject({ agent, operationId }),
  output: agentSchema,
});

/** What removing the agent would delete permanently. */
export const listLosses = command('worktree.losses', {
  input: z.strictObject({ agent }),
  output: z.object({
    /** Its worktree would be archived with it. */
    isArchived: z.boolean(),
    paths: z.array(z.string()),
  }),
  access: { peer: 'remove', mirror: true },
});
