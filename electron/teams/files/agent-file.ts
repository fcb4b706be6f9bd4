import { basename } from 'node:path';
import { z } from 'zod';
import type { Settings } from '../../../shared/settings';
import { fields, forgiving, parseYaml, readTyped, splitFrontMatter } from '../../platform/yaml';
import type { Provider } from '../../providers/provider';
import { agentShape } from './fields';

type Fields = Partial<z.output<z.ZodObject<typeof agentShape>>>;

export interface AgentFile extends Fields, Partial<Pick<Settings, 'args' | 'options' | 'instructions'>> {
  name: string;
  path: string;
}

export const stemOf = (path: string): string => basename(path).replace(/\.\w+$/, '');

export function providerSchema(providers: Provider[]): z.ZodType<string | undefined> {
  const ids = providers.flatMap(({ info, isPersonal }) => (isPersonal ? [] : info.id));
  return agentShape.provider.refine((id) => !id || ids.includes(id), `must be one of ${ids.join(', ')}`);
}

/** With an `owner`, the file is of that provider's own kind. */
export async function readAgentFile(path: string, providers: Provider[], owner?: Provider): Promise<AgentFile> {
  const { front, body } = splitFrontMatter(await readTyped(path), path);
  const ours = fields({ name: z.string().optional(), ...agentShape, provider: providerSchema(providers) });
  const { name, ...read } = await parseYaml<Partial<AgentFile>>(
    owner?.agentFiles?.fields ?? ours,
    forgiving(front),
    path,
  );
  return {
    provider: owner?.info.id,
    ...read,
    name: name ?? stemOf(path),
    path,
    instructions: body.trim() || undefined,
  };
}
