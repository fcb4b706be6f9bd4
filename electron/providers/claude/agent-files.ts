import { join } from 'node:path';
import { z } from 'zod';
import { tokenSchema } from '../../../shared/settings';
import { fields, listOf } from '../../platform/yaml';
import type { AgentFileKind } from '../provider';
import { settingsForPermissionMode } from './arguments';
import { configDirOf } from './session';

const permissionMode = z
  .string()
  .transform((name) => settingsForPermissionMode(name === 'manual' ? 'default' : name))
  .refine(Boolean, "must be one of Claude's permission modes");

/** Claude Code's subagent files. Fields that would run something, such as hooks and MCP servers, are left out. */
export const agentFiles: AgentFileKind = {
  folders: (workspace, env) => [join(workspace, '.claude', 'agents'), join(configDirOf(env), 'agents')],
  fields: fields(
    {
      name: z.string().optional(),
      description: z.string().optional(),
      model: tokenSchema.optional(),
      effort: tokenSchema.optional(),
      permissionMode: permissionMode.optional(),
      tools: listOf(z.string()).optional(),
      disallowedTools: listOf(z.string()).optional(),
    },
    { ignoresOthers: true },
  ).transform(({ model, permissionMode, tools, disallowedTools, ...rest }) => ({
    ...rest,
    ...permissionMode,
    model: model === 'inherit' ? undefined : model,
    args: [
      ...(tools && !tools.includes('*') ? [`--tools=${tools.join()}`] : []),
      ...(disallowedTools ? [`--disallowedTools=${disallowedTools.join()}`] : []),
    ],
  })),
};
