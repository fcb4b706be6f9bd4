import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { workspaceRef as workspaceId } from '../fields';
import { branchesSchema, setupSchema } from './schemas';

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

/** Writes the suggested file into the workspace. */
export const writeSetup = command('setup.write', { input: z.strictObject({ workspaceId }), output: setupSchema });
