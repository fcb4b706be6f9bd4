// Each function handles one group of this feature's commands.
import { send, start, stop } from '../../../shared/contract/agents/commands';
import * as contract from '../../../shared/contract/teams/commands';
import { excerpt } from '../../../shared/util/text';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Actor } from '../../core/actor';
import type { Dispatcher } from '../../core/dispatcher';
import type { Transcripts } from '../../store/transcripts';
import type { Workspaces } from '../../workspaces/workspaces';
import { type AgentActor, asAgent, resolveActor } from './actor';
import type { Channels } from './channels/channels';
import { writeExample } from './files/example';
import type { Library } from './files/library';
import type { Members } from './members';
import { waitForAnswer, waitForLocalAnswer } from './messages/answer-waits';
import { broadcast } from './messages/broadcast';
import type { Messages } from './messages/messages';
import { recentMessages } from './messages/recent-messages';
import type { Pauses } from './pauses';
import type { Policies } from './policies';
import type { Starts } from './starts/starts';
import type { TeamStarts } from './starts/team-starts';
import type { Stops } from './stops';
import type { Board } from './tasks/board';
import type { TaskDispatcher } from './tasks/task-dispatcher';
import type { TeamSettings } from './team-settings';
import type { UserRequests } from './user-requests';

type Deps<Parts> = Parts & { commands: Dispatcher; agents: Agents };

const callingAgent = (agents: Agents, actor: Actor): AgentActor => asAgent(resolveActor(agents, actor));

export function handleStartsAndStops(
  deps: Deps<{ starts: Starts; teamStarts: TeamStarts; stops: Stops; pauses: Pauses }>,
): void {
  const { commands, agents, starts, teamStarts, stops, pauses } = deps;
  const onAgent = agentHandlers(commands, agents);
  commands.handle(start, async (input, actor) => (await starts.start(resolveActor(agents, actor), input)).describe());
  commands.handle(contract.startTeam, async (input) =>
    (await teamStarts.start(input)).map((agent) => agent.describe()),
  );
  onAgent(stop, (agent, input, actor) => stops.stop(agent, input, resolveActor(agents, actor)));
  commands.handle(contract.pause, async ({ isPaused }) => {
    await pauses.setPaused(isPaused);
    return { isPaused };
  });
}

export function handleSettings(deps: Deps<{ settings: TeamSettings; library: Library; workspaces: Workspaces }>): void {
  const { commands, agents, settings, library, workspaces } = deps;
  const onAgent = agentHandlers(commands, agents);
  onAgent(contract.arrange, (agent, wanted) => settings.change(agent, wanted));
  onAgent(contract.detach, (agent) => settings.detach(agent));
  commands.handle(contract.setWorkspacePolicy, async (input) => {
    await settings.setWorkspacePolicy(input);
    return workspaces.get(input.workspaceId);
  });
  commands.handle(contract.listFiles, ({ cwd }) => library.list(cwd));
  commands.handle(contract.writeExample, async ({ cwd }) => writeExample((await workspaces.admit(cwd)).workspace.path));
}

export function handleMessages(deps: Deps<{ messages: Messages; members: Members; transcripts: Transcripts }>): void {
  const { commands, agents, messages, members, transcripts } = deps;
  commands.handle(send, (input, actor) => messages.send(resolveActor(agents, actor), agents.find(input.agent), input));
  commands.handle(contract.broadcast, (input) => broadcast(agents, commands.call, input));
  commands.handle(contract.listMessages, ({ agent }) =>
    recentMessages(transcripts, members.familyOf(agents.find(agent))),
  );
  commands.handle(contract.awaitAnswer, async ({ agent }, actor) => {
    const caller = callingAgent(agents, actor);
    if (agent === undefined) return { text: await waitForAnswer(caller) };
    return { text: await waitForLocalAnswer({ members, transcripts }, caller, agents.find(agent)) };
  });
}

export function handleChannels({ commands, agents, channels }: Deps<{ channels: Channels }>): void {
  commands.handle(contract.listChannels, ({ workspaceId }) => channels.list(workspaceId ?? undefined));
  commands.handle(contract.post, (input, actor) => channels.post(resolveActor(agents, actor), input));
  commands.handle(contract.readChannel, (input, actor) => channels.read(resolveActor(agents, actor), input));
}

export function handleTasks(deps: Deps<{ board: Board; taskDispatcher: TaskDispatcher }>): void {
  const { commands, agents, board, taskDispatcher } = deps;
  commands.handle(contract.addTask, (input, actor) => board.add(resolveActor(agents, actor), input));
  commands.handle(contract.listTasks, (_, actor) => board.list(resolveActor(agents, actor)));
  commands.handle(contract.claimTask, async (_, actor) => {
    const id = await taskDispatcher.claim(callingAgent(agents, actor));
    return id === undefined ? null : board.get(id);
  });
  commands.handle(contract.finishTask, (input, actor) => board.finish(resolveActor(agents, actor), input));
  commands.handle(contract.cancelTask, ({ id }, actor) => board.cancel(resolveActor(agents, actor), id));
}

/** The commands with which an agent acts on itself. */
export function handleSelf(deps: Deps<{ members: Members; policies: Policies; userRequests: UserRequests }>): void {
  const { commands, agents, members, policies, userRequests } = deps;
  commands.handle(contract.getSelf, (_, actor) => callingAgent(agents, actor).self.describe());
  commands.handle(contract.askUser, async (input, actor) => ({
    text: await userRequests.askQuestion(callingAgent(agents, actor), input),
  }));
  commands.handle(contract.setActivity, ({ text }, actor) =>
    members.change(callingAgent(agents, actor).self, { activity: excerpt(text, 120) || undefined }),
  );
  commands.handle(contract.noReply, (_, actor) =>
    members.changeTurn(callingAgent(agents, actor).self, { isSilent: true }),
  );
  commands.handle(contract.listToolGroups, (_, actor) => policies.toolsOf(callingAgent(agents, actor).self));
}
