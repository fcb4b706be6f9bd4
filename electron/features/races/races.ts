import { sameName } from '../../../shared/contract/address';
import { startSchema } from '../../../shared/contract/agents/inputs';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Standing } from '../../../shared/contract/races/schemas';
import { didYouMean } from '../../../shared/util/suggestion';
import { generateName, requireFree } from '../../agents/names';
import type { Supervisor } from '../../agents/supervisor';
import { fetchBranch, tipOf } from '../../git/refs';
import { consentOf } from '../archives/removal';
import type { Work } from '../worktrees/work';
import { slugOf } from '../worktrees/worktrees';

/** Its JSON is a stored format. */
interface Entry {
  check?: string;
  /** Of the last check, with the tree that it ran on. */
  result?: { tree: string; hasPassed: boolean };
}

declare module '../../store/store' {
  interface AgentData {
    race: Entry;
  }
}

/** One task for several agents, each in a worktree from the same commit. */
export class Races {
  private readonly work: Work;
  /** By agent, how many of its checks wait or run. */
  private readonly checking = new Map<Supervisor, number>();

  constructor(work: Work) {
    this.work = work;
  }

  async start({ name, entrants, check, base, ...common }: CommandParams<'race.start'>): Promise<Supervisor[]> {
    const { roster, places, checkouts, store } = this.work;
    const taken = roster.all().flatMap(({ record }) => record.race ?? []);
    const race = name ? requireFree(name, taken) : generateName(common.prompt, 'race', taken);
    const all = entrants.map(({ provider, model }) => {
      const { info, kind } = roster.findProvider(provider);
      if (kind === 'shell') throw new MusterError('invalid', 'A shell cannot race: it would run the task as commands.');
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

  /** The race's own check, for as long as the race lasts. */
  checkOf({ record }: Supervisor): string | undefined {
    return record.race && this.work.store.agentData(record.id, 'race')?.check;
  }

  turnEnded(agent: Supervisor): void {
    if (agent.record.race && agent.record.state.lastTurn?.outcome === 'completed')
      void this.work.inBackground(this.check(agent));
  }

  async standings(race: string): Promise<Standing[]> {
    const { survey, store } = this.work;
    const agents = this.entrants(race);
    await survey.now(agents);
    const outcomes = await Promise.all(agents.map((agent) => this.outcomeOf(agent)));
    return agents.map((agent, at) => {
      const { id, name, state, problem } = agent.record;
      const { durationMs, costUsd } = store.transcripts.totals(id);
      return {
        agent: name,
        agentId: id,
        status: agent.status,
        changes: survey.of(agent)?.changes,
        check: outcomes[at],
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
    const consent = consentOf(isConfirmed);
    for (const agent of rest) await this.work.removal.requireAllowed(agent, consent);
    const removed: Agent[] = [];
    for (const agent of rest) removed.push(await this.work.removal.remove(agent.record.id, consent));
    winner.ledger.commit((record) => delete record.race);
    return removed;
  }

  private entrants(race: string): Supervisor[] {
    const agents = this.work.roster.all().filter(({ record }) => record.race && sameName(record.race, race));
    if (agents.length > 0) return agents;
    const races = this.work.roster.all().flatMap(({ record }) => record.race ?? []);
    throw new MusterError('not-found', `There is no race named ${race}${didYouMean(race, races)}`);
  }

  /** A check that anyone else has run on the same files counts too. */
  private async outcomeOf(agent: Supervisor): Promise<Standing['check']> {
    const { survey, store, setup, checks } = this.work;
    const { id, workspaceId } = agent.record;
    const file = await setup.confirmed(workspaceId).catch(() => undefined);
    if (this.checking.has(agent)) return 'running';
    const [tree, command] = [survey.siteOf(agent)?.tree, this.checkOf(agent) ?? file?.check];
    const { state } = (tree && command && file && checks.last(agent, file, tree, command)) || {};
    if (state && state !== 'stopped') return state === 'timed-out' ? 'failed' : state;
    const { result } = store.agentData(id, 'race') ?? {};
    if (!result || result.tree !== tree) return undefined;
    return result.hasPassed ? 'passed' : 'failed';
  }

  private async check(agent: Supervisor): Promise<void> {
    const { checkpoints, checks, commits, setup, store } = this.work;
    const { id, workspaceId, race = '' } = agent.record;
    this.checking.set(agent, (this.checking.get(agent) ?? 0) + 1);
    try {
      await checkpoints.filesRead(agent);
      const check = this.checkOf(agent);
      const command = check ?? (await setup.confirmed(workspaceId)).check;
      if (!command || agent.isBusy || agent.isDisposed) return;
      const { tree, parents, branch } = await commits.read(agent);
      const { state } = await checks.run(agent, { tree, heads: parents, branch }, command);
      if (!agent.isDisposed && state !== 'stopped')
        store.saveAgentData(id, 'race', { check, result: { tree, hasPassed: state === 'passed' } });
    } catch (error) {
      if (!agent.isDisposed) agent.ledger.note(`The race's check did not run: ${errorData(error).message}`);
      throw error;
    } finally {
      const left = (this.checking.get(agent) ?? 1) - 1;
      if (left > 0) this.checking.set(agent, left);
      else this.checking.delete(agent);
      this.work.publish({ type: 'standings', race });
    }
  }
}
