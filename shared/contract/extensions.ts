// A provider's skills and MCP servers.
import { z } from 'zod';
import type { Probe } from './provider';
import { absolutePathSchema } from './settings';
import { handleSchema } from './team-commands';

export const SCOPES = ['user', 'project'] as const;
export type ExtensionScope = (typeof SCOPES)[number];

export interface Skill {
  name: string;
  scope: ExtensionScope;
  path: string;
  description?: string;
  problem?: string;
}

export interface McpServer {
  name: string;
  scope: ExtensionScope;
  /** In the provider's own words. */
  state: string;
}

const target = {
  provider: z.string(),
  account: handleSchema.optional(),
  /** The project, which is a trusted workspace. */
  cwd: absolutePathSchema.optional(),
};
export type Target = z.output<z.ZodObject<typeof target>>;

const scope = z.enum(SCOPES).default('user');
const serverName = z.string().regex(/^\w[\w-]{0,63}$/, 'must be one word of letters, digits, _ and -');

export const extensionSchemas = {
  /** Asks the CLI afresh, as this account. */
  'provider.check': z.strictObject(target),
  'skill.list': z.strictObject(target),
  /** Copies a folder that has a SKILL.md. */
  'skill.install': z.strictObject({ ...target, scope, from: absolutePathSchema }),
  'skill.remove': z.strictObject({ ...target, scope, name: z.string().min(1) }),
  /** The CLI may start the servers to see whether they answer. */
  'mcp.list': z.strictObject(target),
  /** `server` is a command with its arguments, or one http or https address. */
  'mcp.add': z.strictObject({ ...target, scope, name: serverName, server: z.array(z.string()).min(1).max(256) }),
  'mcp.remove': z.strictObject({ ...target, scope, name: z.string().regex(/^[^-]/, 'must not start with -') }),
};

export interface ExtensionResults {
  'provider.check': Probe;
  'skill.list': Skill[];
  'skill.install': Skill;
  'skill.remove': { keptAt: string };
  'mcp.list': McpServer[];
  'mcp.add': null;
  'mcp.remove': null;
}
