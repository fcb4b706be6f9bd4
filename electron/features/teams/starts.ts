import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { start as startAgent } from '../../../shared/contract/agents/commands';
import { MODE_LABELS } from '../../../shared/contract/agents/constants';
import { type Start, startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { nameSchema } from '../../../shared/contract/fields';
import { parse } from '../../../shared/contract/parse';
import { counted } from '../../../shared/util/text';
import type { TeamMembership } from '../../agents/member';
import { requireFree } from '../../agents/names';
import type { StartOptions } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import { userOf } from '../../core/actor';
import type { AgentActor, TeamActor } from './actor';
import type { AgentFile } from './files/agent-file';
import { ceilingOf, inheritance, requireNoWider } from './inheritance';
import { keyOf } from './mail';
import { forbidden } from './policies';
import type { Teams } from './teams';

type Wanted = CommandParams<'agent.start'>;

export interface Resolved {
  start: Start;
  membership: Partial<TeamMembership>;
}

/** An id that follows from the key, so that the roster holds one agent for it. */
const idFor = (key: string): string =>
  hash('sha256', key).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');

/** What was asked for goes over the file. A file's model and arguments are for its own provider. */
function resolve(wanted: Wanted, file: AgentFile | undefined, fallback: Partial<Start>): Resolved {
  const { file: _, confirmed, key, host, isDetached, role, channels, publish, limits, familyLimits, ...given } = wanted;
  const provider = given.provider ?? file?.provider ?? fallback.provider;
  if (!provider) {
    const cause = file ? `${file.path} names none` : `there is no agent file for ${wanted.name ?? 'it'}`;
    throw new MusterError('usage', `A provider is needed (--provider): ${cause}.`);
  }
  const own = file?.provider === undefined || file.provider === provider ? file : undefined;
  const mode = given.mode ?? file?.mode ?? fallback.mode;
  const start = parse(startSchema, {
    ...given,
    name: given.name ?? nameSchema.safeParse(file?.name).data,
    provider,
    mode,
    view: given.view ?? own?.view,
    model: given.model ?? own?.model,
    effort: given.effort ?? own?.effort,
    instructions: given.instructions ?? file?.instructions,
    args: [...(own?.args ?? []), ...given.args],
    options: { ...(mode === own?.mode && own?.options), ...given.options },
  });
  const membership = {
    role: role ?? file?.role,
    channels: channels ?? file?.channels,
    publish: publish ?? file?.publish,
    limits: { ...file?.limits, ...limits },
    familyLimits: { ...file?.familyLimits, ...familyLimits },
    isDetached,
  };
  return { start, membership };
}

/** Starts agents and teams from their files, for the user or for a parent. */
export class Starts {
  private readonly teams: Teams;
  private readonly underWay = new Map<string, Promise<Supervisor>>();

  constructor(teams: Teams) {
    this.teams = teams;
  }

  async start(actor: TeamActor, wanted: Wanted): Promise<Supervisor> {
    const key = keyOf(actor, wanted.key ?? (actor.self && wanted.id));
    const id = key ? idFor(key) : (wanted.id ?? randomUUID());
    const known = this.teams.roster.get(id);
    if (known && known.status !== 'starting') return known;
    const adding = this.underWay.get(id) ?? Promise.resolve(known ?? this.add(actor, { ...wanted, id }));
    this.underWay.set(id, adding);
    const agent = await adding.finally(() => this.underWay.delete(id));
    const { timeoutSignal } = actor;
    // A set-up command can outlast a tool call.
    await Promise.race([
      agent.wake(),
      ...(timeoutSignal ? [timeoutSignal.aborted || once(timeoutSignal, 'abort')] : []),
    ]);
    return agent;
  }

  /** None starts unless all can. The prompt is for the first. */
  async startTeam({ name, cwd, prompt, confirmed }: CommandParams<'team.start'>): Promise<Supervisor[]> {
    const { library, roster, around } = this.teams;
    const team = await library.team(cwd, name);
    const isInGit = !(await around.work.places.branches((await around.workspaces.admit(cwd)).workspace.id)).problem;
    const family = { family: randomUUID(), team: team.name };
    const all = team.members.map(({ name, file, worktree, prompt: own }, index) => {
      const text = [own, index === 0 && prompt].filter(Boolean).join('\n\n') || undefined;
      const wanted = { name, cwd, prompt: text, worktree: worktree && isInGit ? {} : undefined };
      return resolve(parse(startAgent.input, wanted), file, {});
    });
    for (const { start } of all) {
      if (roster.findProvider(start.provider).kind === 'shell')
        throw new MusterError('invalid', `${team.path}: a shell cannot be in a team.`);
      await roster.prepare({ ...start, settings: start });
    }
    library.confirm(team.path, team.wants, confirmed);

    const agents: Supervisor[] = [];
    for (const { start, membership } of all)
      agents.push(await around.work.places.add(start, { membership: { ...membership, ...family }, isNameLoose: true }));
    // A failure shows as that agent's problem.
    await Promise.allSettled(agents.map((agent) => agent.wake()));
    return agents;
  }

  private async add(actor: TeamActor, wanted: Wanted): Promise<Supervisor> {
    const { library, roster, around } = this.teams;
    const { self } = actor;
    const isShell = wanted.provider !== undefined && roster.findProvider(wanted.provider).kind === 'shell';
    const file = isShell || actor.peer ? undefined : await library.agentFor(wanted);
    if (self) return this.addChild({ ...actor, self }, wanted, file);
    const { start, membership } = resolve(wanted, file, {});
    if (roster.findProvider(start.provider).kind === 'shell' && (file || wanted.role))
      throw new MusterError(
        'invalid',
        'A shell can have no role and no agent file: it would run messages as commands.',
      );
    if (file) library.confirm(file.path, library.wantsOf(file, wanted), wanted.confirmed);
    const prompted: StartOptions['prompted'] = (agent, text) => agent.outbox.add({ text, from: userOf(actor) });
    return around.work.places.add(start, { membership, prompted, isNameLoose: file && !wanted.name });
  }

  private async addChild(actor: AgentActor, wanted: Wanted, file: AgentFile | undefined): Promise<Supervisor> {
    const { roster, policies, guards, pauses, mail, around } = this.teams;
    const { self: parent } = actor;
    const fallback = { provider: parent.record.provider, mode: ceilingOf(parent) === 'plan' ? 'plan' : 'ask' } as const;
    const resolved = resolve(wanted, file, fallback);
    const { start } = resolved;
    await requireNoWider(parent, wanted, resolved, roster.findProvider(start.provider));
    if (start.provider === parent.record.provider) start.account = parent.record.settings.account;
    await roster.prepare({ ...start, settings: start });
    if (wanted.name)
      requireFree(
        wanted.name,
        roster.all().map(({ record }) => record.name),
      );
    // Where a pause began just after the user allowed this, the child's prompt waits like any message.
    if (pauses.holds(parent) && !actor.approval) throw forbidden(parent, 'its work is paused');

    const { name, provider, mode, model, worktree, prompt, addDirs } = start;
    const { role, isDetached } = resolved.membership;
    const facts = [provider, model, MODE_LABELS[mode], role && `role ${role}`, file && `from ${file.path}`];
    const place = worktree?.pullRequest
      ? `on pull request ${worktree.pullRequest}`
      : worktree
        ? 'own worktree'
        : 'same folder';
    const summary = [
      name,
      ...facts,
      place,
      addDirs.length > 0 && counted(addDirs.length, 'extra folder'),
      isDetached && 'detached',
    ];
    const wish = {
      subject: 'start',
      title: 'Wants to start an agent',
      summary: summary.filter(Boolean).join(' · '),
      detail: prompt,
    };
    if (policies.of(parent).starting !== 'closed') guards.requireRoom(parent);
    policies.require(actor, 'starting', wish);
    // Counted before the next wait, or several calls at once would all find room.
    parent.ledger.commit(() => guards.count(parent, { children: 1 }));

    const prompted: StartOptions['prompted'] = (child, text) =>
      mail.deliver(child, { text, from: parent.record.name, exchange: mail.question(actor) });
    return around.work.places.add(start, {
      parent,
      membership: inheritance(parent, resolved.membership),
      prompted,
      isNameLoose: !wanted.name,
    });
  }
}
