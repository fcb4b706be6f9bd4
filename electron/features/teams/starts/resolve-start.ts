import { type Start, startSchema } from '../../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { nameSchema } from '../../../../shared/contract/fields';
import { parse } from '../../../../shared/contract/parse';
import type { AgentFile } from '../files/agent-file';
import type { Membership } from '../member';

export type WantedStart = CommandParams<'agent.start'>;

export interface ResolvedStart {
  start: Start;
  membership: Partial<Membership>;
}

/** What the caller asked for overrides the file. A file's model and arguments apply only to its own provider. */
export function resolveStart(
  wanted: WantedStart,
  file: AgentFile | undefined,
  defaultProvider?: string,
): ResolvedStart {
  const { file: _, confirmed, key, host, isDetached, role, channels, publish, limits, familyLimits, ...given } = wanted;
  const provider = given.provider ?? file?.provider ?? defaultProvider;
  if (!provider) {
    const cause = file ? `${file.path} names none` : `there is no agent file for ${wanted.name ?? 'it'}`;
    throw new MusterError('usage', `A provider is needed (--provider): ${cause}.`);
  }
  const forProvider = file?.provider === undefined || file.provider === provider ? file : undefined;
  const mode = given.mode ?? file?.mode;
  const start = parse(startSchema, {
    ...given,
    name: given.name ?? nameSchema.safeParse(file?.name).data,
    provider,
    mode,
    view: given.view ?? forProvider?.view,
    model: given.model ?? forProvider?.model,
    effort: given.effort ?? forProvider?.effort,
    instructions: given.instructions ?? file?.instructions,
    args: [...(forProvider?.args ?? []), ...given.args],
    options: { ...(mode === forProvider?.mode && forProvider?.options), ...given.options },
  });
  const membership = {
    role: role ?? file?.role,
    channels: channels ?? file?.channels,
    publish: publish ?? file?.publish,
    limits: { ...file?.limits, ...limits },
    familyLimits: { ...file?.familyLimits, ...familyLimits },
    isDetached,
  };
  return { start, membership };
}
