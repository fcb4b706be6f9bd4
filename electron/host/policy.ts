import type { CommandName, CommandParams } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import type { Supervisor } from '../agents/supervisor';
import { areFamily } from '../features/teams/families';
import { ceilingOf, isWider } from '../features/teams/inheritance';
import { forbidden } from '../features/teams/policies';
import type { Teams } from '../features/teams/teams';

/** Returns why the agent may not, or nothing if it may. */
type Rule<Name extends CommandName> = (
  self: Supervisor,
  params: CommandParams<Name>,
  teams: Teams,
) => string | undefined;

const anyone = (): undefined => undefined;

function notPersonal(_self: Supervisor, { agent }: { agent: string }, { roster }: Teams): string | undefined {
  const { provider, record } = roster.find(agent);
  return provider.kind === 'shell' ? `${record.name} is the user's own terminal` : undefined;
}

/** Reading is a way round a closed policy, from either side. */
export function maySee(self: Supervisor, other: Supervisor, { policies }: Teams): boolean {
  return (
    areFamily(self, other) ||
    !(policies.isClosed(self) || (other.provider.kind !== 'shell' && policies.isClosed(other)))
  );
}

function inSight(self: Supervisor, { agent }: { agent: string }, teams: Teams): string | undefined {
  const other = teams.roster.find(agent);
  return maySee(self, other, teams) ? undefined : `a closed policy stands between it and ${other.record.name}`;
}

const readable = (self: Supervisor, params: { agent: string }, teams: Teams): string | undefined =>
  notPersonal(self, params, teams) ?? inSight(self, params, teams);

function ownChild(self: Supervisor, params: { agent: string }, teams: Teams): string | undefined {
  const { parentId, name } = teams.roster.find(params.agent).record;
  return parentId === self.record.id ? notPersonal(self, params, teams) : `it did not start ${name}`;
}

/** What an agent may do. A command that is not listed is the user's alone. The team's own commands check its policy. */
const rules: { [Name in CommandName]?: Rule<Name> } = {
  'host.doctor': anyone,
  'agent.list': anyone,
  'agent.get': inSight,
  'agent.wait': inSight,
  'radar.list': anyone,
  'review.changes': inSight,
  'review.patch': inSight,
  'transcript.page': readable,
  'transcript.detail': readable,
  'terminal.screen': readable,
  'agent.send': (self, params, teams) =>
    params.attachments.length > 0
      ? 'only the user attaches files'
      : (params.how === 'queue' ? notPersonal : ownChild)(self, params, teams),
  'agent.start': anyone,
  'agent.interrupt': ownChild,
  'agent.stop': ownChild,
  'agent.remove': (self, params, teams) =>
    params.erase ? 'only the user erases a transcript' : ownChild(self, params, teams),
  'agent.detach': ownChild,
  'agent.resume': (self, params, teams) => {
    if (params.mode || params.unarchive || params.skipSetup)
      return 'only the user changes permissions, unarchives a session or skips a setup';
    const { name, settings } = teams.roster.find(params.agent).record;
    return (
      ownChild(self, params, teams) ??
      (isWider(settings.mode, ceilingOf(self)) ? `${name} has a wider mode than its own` : undefined)
    );
  },
  'team.files': anyone,
  'channel.post': anyone,
  'channel.read': anyone,
  'task.add': anyone,
  'task.list': anyone,
  'task.claim': anyone,
  'task.finish': anyone,
  'task.cancel': anyone,
  'self.await': (self, { agent }, teams) => (agent === undefined ? undefined : readable(self, { agent }, teams)),
  'self.get': anyone,
  'self.ask': anyone,
  'self.activity': anyone,
  'self.noReply': anyone,
  'self.tools': anyone,
};

export function checkAgentMay<Name extends CommandName>(
  self: Supervisor,
  name: Name,
  params: CommandParams<Name>,
  teams: Teams,
): void {
  const rule: Rule<Name> | undefined = rules[name];
  if (!rule) throw forbidden(self);
  const reason = rule(self, params, teams);
  if (reason) throw forbidden(self, reason);
}

/** All that can be asked of a mirror. Anything else would act on a session that another process has. */
const FOR_MIRRORS = new Set<CommandName>([
  'agent.get',
  'agent.wait',
  'agent.send',
  'agent.stop',
  'agent.remove',
  'agent.rename',
  'agent.markRead',
  'agent.markUnread',
  'agent.mute',
  'agent.brief',
  'transcript.page',
  'transcript.detail',
  'composer.read',
  'composer.save',
  'composer.keepImage',
  'composer.findFiles',
  'file.preview',
  'file.edit',
  'file.find',
  'worktree.losses',
]);

export function checkMirrorTakes(name: CommandName, params: object, { roster }: Teams): void {
  const named =
    'agent' in params && typeof params.agent === 'string' && !FOR_MIRRORS.has(name)
      ? roster.named(params.agent)
      : undefined;
  if (named?.record.mirror)
    throw new MusterError(
      'unsupported',
      `${named.record.name} mirrors a session outside Muster; do that in its terminal, or adopt the session.`,
    );
}
