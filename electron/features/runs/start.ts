import { start as startAgent } from '../../../shared/contract/agents/commands';
import type { CommandInput } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import { DEFAULT_LIMITS } from '../../../shared/contract/teams/constants';
import type { Supervisor } from '../../agents/supervisor';
import type { Teams } from '../teams/teams';

export function requireAgentProvider({ roster }: Teams, provider: string | undefined): void {
  if (provider && roster.findProvider(provider).kind === 'shell')
    throw new MusterError('invalid', 'A shell cannot run unattended: it would run the prompt as commands.');
}

/** In the chat view, where no dialog can hold it up, and with the guards that a team's work has. */
export async function startUnattended(teams: Teams, input: CommandInput<'agent.start'>): Promise<Supervisor> {
  requireAgentProvider(teams, input.provider);
  const wanted = parse(startAgent.input, { ...input, view: 'chat', file: input.file ?? false });
  const agent = await teams.starts.start({ kind: 'user', self: undefined }, wanted);
  agent.ledger.commit(({ member }) => {
    member.limits = { ...DEFAULT_LIMITS, ...member.limits };
  });
  return agent;
}
