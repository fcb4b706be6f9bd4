import { allows } from '../../../shared/contract/access';
import { isRemote } from '../../../shared/contract/address';
import { start } from '../../../shared/contract/agents/commands';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import { agentNamedIn, isCallOf, type Router } from '../../core/call';
import { forbidden, resolveActor } from '../teams/actor';
import type { Policies } from '../teams/policies';
import type { Authorizer } from './authorizer';
import type { Membership } from './membership';

interface RouterDeps {
  membership: Membership;
  authorizer: Authorizer;
  agents: Agents;
  policies: Policies;
}

/** Tells the dispatcher which calls are for other hosts, and who may make those. */
export function meshRouter({ membership, authorizer, agents, policies }: RouterDeps): Router {
  return {
    checkPeer: (call, peer) => authorizer.check(call, peer),
    localize(call) {
      const { peer } = call.actor;
      if (peer && isCallOf(call, start)) return { ...call.input, mode: authorizer.modeOfStart(peer, call.input) };
      const agent = agentNamedIn(call);
      return agent === undefined ? call.input : { ...call.input, agent: membership.localAddress(agent) };
    },
    isRemote(call) {
      const { host } = call.input;
      return (host !== undefined && host !== membership.hostName) || isRemote(agentNamedIn(call) ?? '');
    },
    async forward(call) {
      const node = membership.requireNode();
      const actor = resolveActor(agents, call.actor);
      const { self } = actor;
      if (actor.kind === 'peer')
        throw new MusterError('forbidden', 'A host does not pass on the commands of another host.');
      if (self && !allows(call.command.access.remoteForAgents, call.input))
        throw forbidden(self, "only the user controls another host's agents");
      if (self && policies.isClosed(self)) throw forbidden(self, 'its policy is closed to other hosts');
      await node.whenReady();
      return node.remoteCommands.run(call, actor);
    },
  };
}
