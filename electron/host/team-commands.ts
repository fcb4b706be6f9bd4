import { excerpt } from '../../shared/util/text';
import type { Supervisor } from '../agents/supervisor';
import { writeExample } from '../features/teams/files/example';
import { asAgent } from '../features/teams/policies';
import type { Teams } from '../features/teams/teams';
import type { Handlers } from './commands';

/** The part of the command table that is about teams. */
export function teamHandlers(teams: Teams): Partial<Handlers> {
  const { policies, families, library, starts, pauses, mail, channels, board, asks, replies } = teams;
  const { workspaces } = teams.around;
  const find = (agent: string): Supervisor => teams.roster.find(agent);

  return {
    'agent.arrange': async ({ agent, ...wanted }) => {
      await policies.arrange(find(agent), wanted);
      return find(agent).describe();
    },
    'agent.detach': ({ agent }) => {
      families.detach(find(agent));
      return find(agent).describe();
    },
    'workspace.policy': async (params) => {
      await policies.setForWorkspace(params);
      return workspaces.get(params.workspaceId);
    },

    'team.files': ({ cwd }) => library.list(cwd),
    'team.writeExample': async ({ cwd }) => writeExample((await workspaces.admit(cwd)).workspace.path),
    'team.start': async (params) => (await starts.startTeam(params)).map((agent) => agent.describe()),
    'team.pause': async ({ isPaused }) => {
      await pauses.setPaused(isPaused);
      return { isPaused };
    },
    'team.broadcast': ({ agents, text }) => mail.broadcast(agents, text),
    'team.messages': ({ agent }) => mail.messagesOf(find(agent)),

    'channel.list': ({ workspaceId }) => channels.list(workspaceId ?? undefined),
    'channel.post': (params, actor) => channels.post(actor, params),
    'channel.read': (params, actor) => channels.read(actor, params),

    'task.add': (params, actor) => board.add(actor, params),
    'task.list': (_, actor) => board.list(actor),
    'task.claim': (_, actor) => board.claim(asAgent(actor)),
    'task.finish': (params, actor) => board.finish(actor, params),
    'task.cancel': ({ id }, actor) => board.cancel(actor, id),

    'self.get': (_, actor) => asAgent(actor).self.describe(),
    'self.await': async ({ agent }, actor) => ({
      text: await mail.takeAnswer(asAgent(actor), agent === undefined ? undefined : find(agent)),
    }),
    'self.ask': async (params, actor) => ({ text: await asks.question(asAgent(actor), params) }),
    'self.activity': ({ text }, actor) => {
      asAgent(actor).self.ledger.commit(({ member }) => {
        member.activity = excerpt(text, 120) || undefined;
      });
      return null;
    },
    'self.noReply': (_, actor) => {
      replies.keepSilent(asAgent(actor).self);
      return null;
    },
    'self.tools': (_, actor) => policies.toolsOf(asAgent(actor).self),
  };
}
