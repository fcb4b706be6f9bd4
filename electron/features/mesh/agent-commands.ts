// The mesh's part in the commands about this host's own agents.
import { list } from '../../../shared/contract/agents/commands';
import { readPage } from '../../../shared/contract/agents/view-commands';
import { MusterError } from '../../../shared/contract/errors';
import { bringBranch, packBranch } from '../../../shared/contract/mesh/commands';
import type { Agents } from '../../agents/agents';
import { isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { Committer } from '../landing/committer';
import { resolveActor } from '../teams/actor';
import type { Policies } from '../teams/policies';
import type { Worktrees } from '../worktrees/worktrees';
import type { Membership } from './membership';
import { packWork } from './remote/pack';

interface Deps {
  commands: Dispatcher;
  membership: Membership;
  agents: Agents;
  policies: Policies;
  worktrees: Worktrees;
  committer: Committer;
}

export function registerAgentCommands({ commands, membership, agents, policies, worktrees, committer }: Deps): void {
  commands.handle(list, async ({ host }, actor) => {
    const { self } = resolveActor(agents, actor);
    await membership.node?.whenReady();
    const own = agents.all().flatMap((agent) => (!self || policies.maySee(self, agent) ? agent.describe() : []));
    return host || (self && policies.isClosed(self)) ? own : [...own, ...(membership.node?.peers.agents() ?? [])];
  });

  // A peer that reads a transcript is sent its changes from then on.
  commands.intercept((call, next) => {
    const { peer } = call.actor;
    if (peer && isCallOf(call, readPage))
      membership.node?.transcriptPublisher.addFollower(peer, agents.find(call.input.agent).record.id);
    return next();
  });

  commands.handle(packBranch, ({ agent, known }) => packWork({ worktrees, committer }, agents.find(agent), known));
  commands.handle(bringBranch, ({ agent }) => {
    throw new MusterError('nothing-to-do', `${agents.find(agent).record.name} is on this host already.`);
  });
}
