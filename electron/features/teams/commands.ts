import { getBrief, handOver as handOverAgent } from '../../../shared/contract/accounts/commands';
import { send, start, stop } from '../../../shared/contract/agents/commands';
import { stoppedWith } from '../../../shared/contract/agents/family';
import * as contract from '../../../shared/contract/teams/commands';
import { excerpt } from '../../../shared/util/text';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Roster } from '../../agents/roster';
import type { Actor } from '../../core/actor';
import type { Dispatcher } from '../../core/dispatcher';
import type { Snapshot } from '../../core/snapshot';
import type { Tools } from '../../core/tools';
import type { Workspaces } from '../../workspaces/workspaces';
import { briefOf, handOver } from '../accounts/hand-over';
import { type AgentActor, asAgent, resolveActor, type TeamActor } from './actor';
import { agentPolicy } from './agent-policy';
import { writeExample } from './files/example';
import type { Teams } from './teams';
import { teamTools } from './tools';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  tools: Tools;
  roster: Roster;
  workspaces: Workspaces;
  teams: Teams;
}

export function registerTeamCommands({ commands, snapshot, tools, roster, workspaces, teams }: Deps): void {
  const { policies, families, library, starts, pauses, mail, channels, board, asks, replies } = teams;
  const onAgent = agentHandlers(commands, roster);
  const resolved = (actor: Actor): TeamActor => resolveActor(roster, actor);
  const callingAgent = (actor: Actor): AgentActor => asAgent(resolved(actor));

  commands.setAgentPolicy(agentPolicy(roster, policies, asks));
  snapshot.add(contract.teamsSnapshot, () => ({ isPaused: pauses.isPaused }));
  tools.add(teamTools);

  commands.handle(start, async (input, actor) => (await starts.start(resolved(actor), input)).describe());
  commands.handle(send, (input, actor) => mail.send(resolved(actor), roster.find(input.agent), input));
  onAgent(stop, async (agent, { family, confirmed, discardDraft }, actor) => {
    const relatives = family ? stoppedWith(agent.describe(), roster.list()).map(({ id }) => roster.find(id)) : [];
    // Only the user can discard a draft.
    if (actor.kind === 'agent' || !(discardDraft || confirmed))
      await Promise.all([agent, ...relatives].map(({ composer }) => composer.carryFromTerminal({ mayDiscard: false })));
    return families.stop(agent, family, resolved(actor));
  });
  commands.handle(getBrief, async ({ agent }) => ({ text: await briefOf(teams.around.work, roster.find(agent)) }));
  onAgent(handOverAgent, (agent, input) => handOver(teams.around.work, agent, input, teams));

  onAgent(contract.arrange, (agent, wanted) => policies.arrange(agent, wanted));
  onAgent(contract.detach, (agent) => families.detach(agent));
  commands.handle(contract.setWorkspacePolicy, async (input) => {
    await policies.setForWorkspace(input);
    return workspaces.get(input.workspaceId);
  });

  commands.handle(contract.listFiles, ({ cwd }) => library.list(cwd));
  commands.handle(contract.writeExample, async ({ cwd }) => writeExample((await workspaces.admit(cwd)).workspace.path));
  commands.handle(contract.startTeam, async (input) =>
    (await starts.startTeam(input)).map((agent) => agent.describe()),
  );
  commands.handle(contract.pause, async ({ isPaused }) => {
    await pauses.setPaused(isPaused);
    return { isPaused };
  });
  commands.handle(contract.broadcast, ({ agents, text }) => mail.broadcast(agents, text));
  commands.handle(contract.listMessages, ({ agent }) => mail.messagesOf(roster.find(agent)));

  commands.handle(contract.listChannels, ({ workspaceId }) => channels.list(workspaceId ?? undefined));
  commands.handle(contract.post, (input, actor) => channels.post(resolved(actor), input));
  commands.handle(contract.readChannel, (input, actor) => channels.read(resolved(actor), input));

  commands.handle(contract.addTask, (input, actor) => board.add(resolved(actor), input));
  commands.handle(contract.listTasks, (_, actor) => board.list(resolved(actor)));
  commands.handle(contract.claimTask, (_, actor) => board.claim(callingAgent(actor)));
  commands.handle(contract.finishTask, (input, actor) => board.finish(resolved(actor), input));
  commands.handle(contract.cancelTask, ({ id }, actor) => board.cancel(resolved(actor), id));

  commands.handle(contract.getSelf, (_, actor) => callingAgent(actor).self.describe());
  commands.handle(contract.awaitAnswer, async ({ agent }, actor) => ({
    text: await mail.takeAnswer(callingAgent(actor), agent === undefined ? undefined : roster.find(agent)),
  }));
  commands.handle(contract.askUser, async (input, actor) => ({
    text: await asks.question(callingAgent(actor), input),
  }));
  commands.handle(contract.setActivity, ({ text }, actor) =>
    callingAgent(actor).self.ledger.commit(({ member }) => {
      member.activity = excerpt(text, 120) || undefined;
    }),
  );
  commands.handle(contract.noReply, (_, actor) => replies.keepSilent(callingAgent(actor).self));
  commands.handle(contract.listToolGroups, (_, actor) => policies.toolsOf(callingAgent(actor).self));
}
