import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef, noInput, workspaceRef } from '../fields';
import { refusalSchema, sandboxStatusSchema, shownRefusalSchema, workspaceAllowanceSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const named = { workspaceId: workspaceRef, kind: refusalSchema.shape.kind, target: z.string().max(4096).default('') };

/** Whether this machine can make a sandbox. */
export const status = command('sandbox.status', {
  input: noInput,
  output: sandboxStatusSchema,
  access: { device: true },
});

/** What an agent's sandbox has refused, each once and newest first. */
export const refusals = command('sandbox.refusals', {
  input: z.strictObject({ agent: agentRef }),
  output: z.array(shownRefusalSchema),
  access: { device: true },
});

/** What the user has allowed in each workspace, apart from its set-up. */
export const list = command('sandbox.list', { input: noInput, output: z.array(workspaceAllowanceSchema) });

/** A path is a real one. To allow a write to one that is missing, it is created: as a file, unless `isFolder`. */
export const allow = command('sandbox.allow', {
  input: z.strictObject({ ...named, isFolder: z.boolean().optional() }),
  output: workspaceAllowanceSchema,
});

export const revoke = command('sandbox.revoke', { input: z.strictObject(named), output: workspaceAllowanceSchema });
