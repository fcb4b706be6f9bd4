// A provider's skills and MCP servers.
import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { absolutePathSchema, handleSchema } from '../fields';
import { probeSchema } from '../providers/schemas';
import { SCOPES } from './constants';
import { mcpServerSchema, skillSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./extension-commands')> {}
}

const targetSchema = z.strictObject({
  provider: z.string(),
  account: handleSchema.optional(),
  /** The project, which is a trusted workspace. */
  cwd: absolutePathSchema.optional(),
});
export type Target = z.output<typeof targetSchema>;

const scope = z.enum(SCOPES).default('user');

/** Runs the CLI again, as this account. */
export const checkProvider = command('provider.check', {
  input: targetSchema,
  output: probeSchema,
  access: { immediate: true },
});

export const listSkills = command('skill.list', { input: targetSchema, output: z.array(skillSchema) });

/** Copies a folder that has a SKILL.md. */
export const installSkill = command('skill.install', {
  input: targetSchema.extend({ scope, from: absolutePathSchema }),
  output: skillSchema,
});

export const removeSkill = command('skill.remove', {
  input: targetSchema.extend({ scope, name: z.string().min(1) }),
  output: z.object({ keptAt: z.string() }),
});

/** The CLI may start the servers to see whether they answer. */
export const listServers = command('mcp.list', { input: targetSchema, output: z.array(mcpServerSchema) });

export const addServer = command('mcp.add', {
  input: targetSchema.extend({
    scope,
    name: z.string().regex(/^\w[\w-]{0,63}$/, 'must be one word of letters, digits, _ and -'),
    /** A command with its arguments, or one http or https address. */
    server: z.array(z.string()).min(1).max(256),
  }),
  output: z.null(),
});

export const removeServer = command('mcp.remove', {
  input: targetSchema.extend({ scope, name: z.string().regex(/^[^-]/, 'must not start with -') }),
  output: z.null(),
});
