import { z } from 'zod';
import { sameName } from '../../../../shared/contract/address';
import { nameSchema } from '../../../../shared/contract/fields';
import { fields, listOf, normalizeYaml, parseYaml, readTextFile } from '../../../platform/yaml';
import type { Provider } from '../../../providers/provider';
import { type AgentFile, providerSchema, stemOf } from './agent-file';
import { agentShape, flagSchema, merged } from './fields';

const MAX_MEMBERS = 20;

export interface TeamFile {
  name: string;
  path: string;
  description?: string;
  /** Each with its agent file, as overridden by the team file. */
  members: { name: string; file: AgentFile; worktree?: boolean; prompt?: string }[];
}

/** `find` gives the agent file of a name, or the mistake in it. */
export async function readTeamFile(
  path: string,
  providers: Provider[],
  find: (name: string) => AgentFile | Error | undefined,
): Promise<TeamFile> {
  const { description, channels, publish, limits, familyLimits } = agentShape;
  const memberSchema = fields({
    name: nameSchema,
    file: z.string().optional(),
    ...agentShape,
    provider: providerSchema(providers),
    worktree: flagSchema.optional(),
    prompt: z.string().optional(),
  }).superRefine(({ name, file, provider }, context) => {
    const found = find(file ?? name);
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (found instanceof Error) refuse('name', `has a mistake in its file: ${found.message.replace(/\.$/, '')}`);
    else if (file && !found) refuse('file', `names no agent file: ${file}`);
    else if (!provider && !found?.provider) refuse('name', `${name} needs a provider, or an agent file that names one`);
  });
  const schema = fields({
    name: z.string().optional(),
    description,
    channels,
    publish,
    limits,
    familyLimits,
    agents: listOf(z.preprocess((given) => (typeof given === 'string' ? { name: given } : given), memberSchema))
      .refine((all) => all.length > 0 && all.length <= MAX_MEMBERS, `must list 1 to ${MAX_MEMBERS} agents`)
      .refine(
        (all) => all.every(({ name }, at) => all.findIndex((other) => sameName(other.name, name)) === at),
        'must each have a name of their own',
      ),
  });
  const {
    agents,
    name = stemOf(path),
    description: about,
    ...common
  } = await parseYaml(schema, normalizeYaml(await readTextFile(path)), path);
  const members = agents.map(({ file: wanted, worktree, prompt, ...own }) => {
    const found: AgentFile = (find(wanted ?? own.name) as AgentFile | undefined) ?? { name: own.name, path };
    const isOtherProvider = own.provider && found.provider && own.provider !== found.provider;
    const base = isOtherProvider
      ? { ...found, model: undefined, effort: undefined, view: undefined, args: [], options: {} }
      : found;
    return { name: own.name, worktree, prompt, file: merged(merged<AgentFile>(base, common), own) };
  });
  return { name, path, description: about, members };
}
