import type { z } from 'zod';
import { isRemote } from '../../../../shared/contract/address';
import { type Agent, agentSchema } from '../../../../shared/contract/agents/schemas';
import type { Command, CommandName, CommandParams, CommandResults } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { TeamActor } from '../../teams/actor';
import type { Peers, RemoteAgent } from '../presence/peers';
import { type CallClient, offlineError } from './call-client';

/** The remote agent that a command names, and the command's caller. */
export interface Target extends RemoteAgent {
  actor: TeamActor;
}

/** For the commands that this host answers itself for a remote agent, or changes before it forwards them. */
export type RemoteHandlers = {
  [Name in CommandName]?: (
    input: CommandParams<Name>,
    target: Target,
  ) => CommandResults[Name] | Promise<CommandResults[Name]>;
};

/** Runs a command on the host of the agent that it names, and converts the agent's addresses in both directions. */
export class Forwarder {
  private readonly calls: CallClient;
  private readonly peers: Peers;

  constructor(calls: CallClient, peers: Peers) {
    this.calls = calls;
    this.peers = peers;
  }

  async forward<Declared extends Command>(
    { peer, id, actor }: Pick<Target, 'peer' | 'actor'> & { id?: string },
    command: Declared,
    input: object,
  ): Promise<z.output<Declared['output']>> {
    if (isRemote(peer)) throw new MusterError('unsupported', `${peer} runs outside Muster, and takes only messages.`);
    if (!this.peers.isOnline(peer)) throw offlineError(peer);
    const addressed = { ...input, agent: id } as z.input<Declared['input']>;
    const result = await this.calls.request(peer, command, addressed, actor.signal);
    return command.output === agentSchema ? (this.peers.describe(peer, result as Agent) as typeof result) : result;
  }
}
