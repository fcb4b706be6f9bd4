import { join } from 'node:path';
import { z } from 'zod';
import { tokenSchema } from '../../../shared/contract/fields';
import { isSameWord } from '../../platform/yaml';
import { optional } from '../kit/schemas';
import type { AgentFileKind } from '../provider';
import { settingsForPermissionMode } from './arguments';
import { configDirOf } from './session';

/** Commas and spaces divide rules, but not inside one such as `Bash(git add:*)`. An empty field names no tool. */
const rules = z
  .unknown()
  .optional()
  .transform((given) =>
    given === undefined
      ? undefined
      : [given].flat().flatMap((text) => (typeof text === 'string' && text.match(/[^\s,()[\]]+(\([^)]*\))?/g)) || []),
  );

const toolOf = (rule: string): string => rule.replace(/\(.*/s, '');

/** Claude loads a file whatever its fields hold, and leaves out a value that it cannot use. */
const shape = {
  name: optional(z.string().min(1)),
  description: optional(z.string()),
  model: optional(tokenSchema),
  effort: optional(tokenSchema),
  permissionMode: optional(
    z.string().transform((name) => settingsForPermissionMode(name === 'manual' ? 'default' : name)),
  ),
  tools: rules,
  disallowedTools: rules,
};

/** A field's exact name wins over another spelling of it. */
function knownFields(given: unknown): object {
  const all = Object.entries(given as object);
  const valueFor = (name: string): unknown =>
    (all.find(([key]) => key === name) ?? all.find(([key]) => isSameWord(key, name)))?.[1];
  return Object.fromEntries(Object.keys(shape).map((name) => [name, valueFor(name)]));
}

/** Claude Code's subagent files. Fields that would run something, such as hooks and MCP servers, are left out. */
export const agentFiles: AgentFileKind = {
  folders: (workspace, env) => [join(workspace, '.claude', 'agents'), join(configDirOf(env), 'agents')],
  fields: z
    .preprocess(knownFields, z.object(shape))
    .transform(({ model, permissionMode, tools, disallowedTools, ...rest }) => ({
      ...rest,
      ...permissionMode,
      model: model === 'inherit' ? undefined : model,
      args: [
        ...(tools && !tools.includes('*') ? [`--tools=${tools.map(toolOf).join()}`] : []),
        ...(disallowedTools?.length ? [`--disallowedTools=${disallowedTools.join()}`] : []),
      ],
    })),
};
