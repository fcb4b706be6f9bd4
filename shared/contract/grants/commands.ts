import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { noInput, workspaceRef } from '../fields';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** A shell command that the user always allows in a workspace. */
const grantSchema = z.object({
  workspaceId: z.string(),
  command: z.string(),
  /** `command` is a pattern. Otherwise it allows only the same text. */
  isPattern: z.boolean().optional(),
});
export type Grant = z.infer<typeof grantSchema>;

export const list = command('grant.list', { input: noInput, output: z.array(grantSchema) });

export const add = command('grant.add', {
  input: z.strictObject({ workspaceId: workspaceRef, pattern: z.string() }),
  output: grantSchema,
});

/** Returns the grants that are left. */
export const revoke = command('grant.revoke', {
  input: z.strictObject({ ...grantSchema.shape, workspaceId: workspaceRef }),
  output: z.array(grantSchema),
});
