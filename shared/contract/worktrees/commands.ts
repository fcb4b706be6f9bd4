import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { workspaceRef as workspaceId } from '../fields';
import { branchesSchema, proposalSchema, setupLinesSchema, setupSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

export const listBranches = command('workspace.branches', {
  input: z.strictObject({ workspaceId }),
  output: branchesSchema,
  access: { immediate: true },
});

export const readSetup = command('setup.read', { input: z.strictObject({ workspaceId }), output: setupSchema });

export const confirmSetup = command('setup.confirm', {
  input: z.strictObject({ workspaceId, digest: z.string() }),
  output: setupSchema,
});

/** What Muster would propose, whatever set-up the workspace has. */
export const proposeSetup = command('setup.propose', {
  input: z.strictObject({ workspaceId }),
  output: z.object({ proposal: proposalSchema.optional() }),
});

/** Keeps commands in Muster, or writes them as the workspace's file. With no lines, the workspace has no set-up. */
export const saveSetup = command('setup.save', {
  input: z.strictObject({
    workspaceId,
    lines: setupLinesSchema,
    /** That of the set-up which they replace, as it was shown. */
    digest: z.string(),
    toFile: z.boolean().default(false),
  }),
  output: setupSchema,
});

/** Writes the workspace's file, from what is kept in Muster or else from the proposal. */
export const writeSetup = command('setup.write', { input: z.strictObject({ workspaceId }), output: setupSchema });
