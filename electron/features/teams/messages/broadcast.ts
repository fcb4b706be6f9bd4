import { isRemote } from '../../../../shared/contract/address';
import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { Agents } from '../../../agents/agents';
import { type Host, USER } from '../../../core/api';
import { isTeammate } from '../member';

const failedReceipt = ({ message }: Error): Receipt => ({ id: '', state: 'failed', reason: message });

/** Sends the user's message to several agents. Nothing is sent if a name is wrong. */
export async function broadcast(
  agents: Agents,
  call: Host['call'],
  { agents: names, text }: CommandParams<'team.broadcast'>,
): Promise<CommandResults['team.broadcast']> {
  const local = [...new Set(names.flatMap((name) => (isRemote(name) ? [] : agents.find(name))))];
  const shell = local.find((agent) => !isTeammate(agent));
  if (shell)
    throw new MusterError('unsupported', `${shell.record.name} is a shell, which would run a message as commands.`);
  const remoteNames = [...new Set(names.filter(isRemote))];
  const remote = await Promise.all(remoteNames.map((agent) => call('agent.get', { agent }, USER)));
  return Promise.all(
    [...local.map(({ record }) => record), ...remote].map(async ({ name: agent }) => ({
      agent,
      ...(await call('agent.send', { agent, text }, USER).catch(failedReceipt)),
    })),
  );
}
