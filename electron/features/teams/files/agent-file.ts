import { basename } from 'node:path';
import { z } from 'zod';
import type { Settings } from '../../../../shared/contract/agents/schemas';
import { readFrontMatter } from '../../../platform/front-matter';
import { fields, normalizeYaml, parseYaml, readTextFile, splitFrontMatter } from '../../../platform/yaml';
import type { Provider } from '../../../providers/provider';
import { agentShape } from './fields';

type Fields = Partial<z.output<z.ZodObject<typeof agentShape>>>;

export interface AgentFile extends Fields, Partial<Pick<Settings, 'args' | 'options' | 'instructions'>> {
  name: string;
  path: string;
}

export const stemOf = (path: string): string => basename(path).replace(/\.\w+$/, '');

export function providerSchema(providers: Provider[]): z.ZodType<string | undefined> {
  const ids = providers.flatMap(({ info, kind }) => (kind === 'shell' ? [] : info.id));
  return agentShape.provider.refine((id) => !id || ids.includes(id), `must be one of ${ids.join(', ')}`);
}

type Read = { read: Partial<AgentFile>; body: string };

async function readMusterFile(path: string, providers: Provider[]): Promise<Read> {
  const { front, body } = splitFrontMatter(await readTextFile(path), path);
  const schema = fields({ name: z.string().optional(), ...agentShape, provider: providerSchema(providers) });
  return { read: await parseYaml<Partial<AgentFile>>(schema, normalizeYaml(front), path), body };
}

async function readProviderFile(path: string, { info, agentFiles }: Provider): Promise<Read> {
  const { fields: given, body } = await readFrontMatter(path);
  return { read: { provider: info.id, ...agentFiles?.fields.parse(given) }, body };
}

/** With an `owner`, the file is in that provider's own format. */
export async function readAgentFile(path: string, providers: Provider[], owner?: Provider): Promise<AgentFile> {
  const { read, body } = await (owner ? readProviderFile(path, owner) : readMusterFile(path, providers));
  return { ...read, name: read.name ?? stemOf(path), path, instructions: body.trim() || undefined };
}
