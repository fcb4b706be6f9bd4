import { basename } from 'node:path';
import { remoteAccessOf } from '../../../../shared/contract/access';
import { GUESTS } from '../../../../shared/contract/address';
import { list, start } from '../../../../shared/contract/agents/commands';
import type { Agent } from '../../../../shared/contract/agents/schemas';
import type { CommandName, CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { agentNamedIn, type Call, isCallOf } from '../../../core/call';
import { isInside } from '../../../platform/real-paths';
import type { TeamActor } from '../../teams/actor';
import type { Peers } from '../presence/peers';
import type { CallClient } from './call-client';
import type { RemoteHandlers, Target } from './handlers';
import { matchingWorkspace } from './matching-workspace';

function localOnlyError(command: string, { peer, agent }: Target): MusterError {
  const advice = command.startsWith('land.')
    ? `\`muster bring ${agent.name}\` brings its work here to land`
    : command.startsWith('terminal.')
      ? 'terminals stay off the mesh, so use `muster attach`'
      : `do that on ${peer}`;
  return new MusterError('unsupported', `${agent.name} is on another host; ${advice}.`);
}

/** Runs the commands that name another host or one of its agents. One that has no handler is forwarded as it is. */
export class RemoteCommands {
  private readonly peers: Peers;
  private readonly calls: CallClient;
  private readonly handlers: RemoteHandlers;

  constructor(peers: Peers, calls: CallClient, handlers: RemoteHandlers) {
    this.peers = peers;
    this.calls = calls;
    this.handlers = handlers;
  }

  run(call: Call, actor: TeamActor): unknown {
    if (isCallOf(call, list)) return this.list(call.input);
    if (isCallOf(call, start)) return this.start(call.input, actor);
    const { command, input } = call;
    const target = { ...this.peers.findAgent(agentNamedIn(call) ?? ''), actor };
    if (!remoteAccessOf(command.access)) throw localOnlyError(command.name, target);
    const handler = this.handlers[command.name as CommandName] as
      | ((input: object, target: Target) => unknown)
      | undefined;
    return handler ? handler(input, target) : this.calls.forward(target, command, input);
  }

  private list({ host = '' }: CommandParams<'agent.list'>): Agent[] {
    const wanted = host === GUESTS ? host : this.peers.get(host).name;
    return this.peers.agents().filter((agent) => agent.host === wanted);
  }

  /** If the folder is in none of that host's workspaces, its workspace of the same name is used. */
  private start({ host = '', ...wanted }: CommandParams<'agent.start'>, actor: TeamActor): Promise<Agent> {
    const { name: peer, workspaces } = this.peers.get(host);
    const isInWorkspace = workspaces.some(({ path }) => isInside(path, wanted.cwd));
    const cwd = isInWorkspace ? wanted.cwd : matchingWorkspace(workspaces, basename(wanted.cwd), peer).path;
    return this.calls.forward({ peer, actor }, start, { ...wanted, cwd });
  }
}
