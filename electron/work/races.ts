import { sameName } from '../../shared/address';
import type { Agent } from '../../shared/agent';
import { type CommandParams, startSchema } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { orMeant } from '../../shared/suggestion';
import type { Standing } from '../../shared/work';
import { generateName, requireFree } from '../agents/names';
import type { Supervisor } from '../agents/supervisor';
import { fetchBranch, tipOf } from '../workspaces/git/refs';
import type { Work } from './work';
import { slugOf } from './worktrees';

/** Its JSON is a stored format. */
interface Entry {
  check?: string;
  /** Of the last check, with the tree that it left. */
  result?: { tree: string; hasPassed: boolean };
}

declare module '../store/store' {
  interface AgentData {
    race: Entry;
  }
}

/** One task for several agents, each in a worktree from the same commit. */
export class Races {
  private readonly work: Work;
  private readonly checking = new Map<Supervisor, Promise<void>>();

  constructor(work: Work) {
    this.work = work;
  }

  async start({ name, entrants, check, base, ...common }: CommandParams<'race.start'>): Promise<Supervisor[]> {
    const { roster, places, checkouts, store } = this.work;
    const taken = roster.all().flatMap(({ record }) => record.race ?? []);
    const race = name ? requireFree(name, taken) : generateName(common.prompt, 'race', taken);
    const all = entrants.map(({ provider, model }) => {
      const { info, isPersonal } = roster.findProvider(provider);
      if (isPersonal) throw new MusterError('invalid', 'A shell cannot race: it would run the task as commands.');
      const view = info.views.find((offered) => offered === common.view);
      const own = `${race}-${slugOf([provider, model].filter(Boolean).join(' '))}`.slice(0, 60);
      return startSchema.parse({ ...common, provider, model, view, name: own });
    });
    // None starts unless all can.
    for (const settings of all) await roster.prepare({ ...settings, settings });
    const planned = await places.plan(common.cwd, { base });
    const git = await checkouts.git(planned.source);
    const start = planned.base ? await tipOf(git, await fetchBranch(git, planned.base)) : planned.start;
    const place = await places.placer({ ...planned, start });

    const agents: Supervisor[] = [];
    const launches: Promise<unknown>[] = [];
    for (const params of all) {
      const agent = await roster.add(params, { place, isNameLoose: true, more: { race } });
      store.saveAgentData(agent.record.id, 'race', { check });
      agents.push(agent);
      // A failure shows as that agent's problem, and the others race on.
      launches.push(agent.wake().catch(() => {}));
    }
    await Promise.all(launches);
    return agents;
  }

  checkOf({ record }: Supervisor): string | undefined {
    return this.work.store.agentData(record.id, 'race')?.check;
  }

  turnEnded(agent: Supervisor): void {
    if (agent.record.race && agent.record.state.lastTurn?.outcome === 'completed') this.check(agent);
  }

  async standings(race: string): Promise<Standing[]> {
    const { survey, store } = this.work;
    const agents = this.entrants(race);
    await survey.now(agents);
    return agents.map((agent) => {
      const { id, name, state, problem } = agent.record;
      const { result } = store.agentData(id, 'race') ?? {};
      const { durationMs, costUsd } = store.transcripts.totals(id);
      const outcome =
        result && result.tree === survey.siteOf(agent)?.snapshot.tree
          ? result.hasPassed
            ? 'passed'
            : 'failed'
          : undefined;
      return {
        agent: name,
        agentId: id,
        status: agent.status,
        changes: survey.of(agent)?.changes,
        check: this.checking.has(agent) ? 'running' : outcome,
        durationMs: durationMs + (state.turn ? Date.now() - state.turn.startedAt : 0),
        costUsd: costUsd || undefined,
        problem: (problem ?? (state.turn ? undefined : state.lastTurn?.failure))?.message,
      };
    });
  }

  async archiveRest(winner: Supervisor, isConfirmed: boolean): Promise<Agent[]> {
    const { race, name } = winner.record;
    if (!race) throw new MusterError('invalid', `${name} is in no race.`);
    const rest = this.entrants(race).filter((agent) => agent !== winner);
    if (!isConfirmed) for (const agent of rest) await this.work.archives.requireNoLoss(agent);
    const removed: Agent[] = [];
    for (const agent of rest) removed.push(await this.work.archives.remove(agent, isConfirmed));
    winner.ledger.commit((record) => delete record.race);
    return removed;
  }

  private entrants(race: string): Supervisor[] {
    const agents = this.work.roster.all().filter(({ record }) => record.race && sameName(record.race, race));
    if (agents.length > 0) return agents;
    const races = this.work.roster.all().flatMap(({ record }) => record.race ?? []);
    throw new MusterError('not-found', `There is no race named ${race}${orMeant(race, races)}`);
  }

  private check(agent: Supervisor): void {
    const { checkpoints, scripts, setup, store, landing } = this.work;
    const { id, workspaceId } = agent.record;
    const run = async (): Promise<void> => {
      await checkpoints.saved(agent);
      const check = this.checkOf(agent);
      const command = check ?? (await setup.confirmed(workspaceId)).check;
      if (!command || agent.isBusy || agent.isDisposed || landing.stateOf(agent)) return;
      const { hasPassed } = await scripts.run(agent, { script: 'check', command, cwd: scripts.folderOf(agent) });
      const { tree } = await (await this.work.requireCheckout(agent)).snapshot();
      if (!agent.isDisposed) store.saveAgentData(id, 'race', { check, result: { tree, hasPassed } });
    };
    const checking: Promise<void> = this.work
      .inBackground(Promise.resolve(this.checking.get(agent)).then(run))
      .then(() => {
        if (this.checking.get(agent) === checking) this.checking.delete(agent);
        if (!agent.isDisposed && agent.record.race) this.work.publish({ type: 'standings', race: agent.record.race });
      });
    this.checking.set(agent, checking);
  }
}
