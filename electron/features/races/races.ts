import { sameName } from '../../../shared/contract/address';
import { startSchema } from '../../../shared/contract/agents/inputs';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { didYouMean } from '../../../shared/util/suggestion';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher, LaunchOptions } from '../../agents/launcher';
import { generateName, requireFree } from '../../agents/names';
import { consentOf } from '../archives/consent';
import type { Removal } from '../archives/removal';
import type { WorktreePlanner } from '../worktrees/planner';
import { slugOf } from '../worktrees/worktree';
import type { RaceEntries } from './entry';

interface Deps {
  entries: RaceEntries;
  agents: Agents;
  launcher: Launcher;
  planner: WorktreePlanner;
  removal: Removal;
}

/** Starts and ends races: one task for several agents, each in a worktree from the same commit. */
export class Races {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async start({ name: wanted, entrants, check, base, ...common }: CommandParams<'race.start'>): Promise<AgentHandle[]> {
    const { entries, launcher, planner } = this.deps;
    const name = wanted ? requireFree(wanted, this.names()) : generateName(common.prompt, 'race', this.names());
    const starts = entrants.map(({ provider, model }) => {
      const { info, kind } = launcher.findProvider(provider);
      if (kind === 'shell') throw new MusterError('invalid', 'A shell cannot race: it would run the task as commands.');
      const view = info.views.find((offered) => offered === common.view);
      const agentName = `${name}-${slugOf([provider, model].filter(Boolean).join(' '))}`.slice(0, 60);
      return startSchema.parse({ ...common, provider, model, view, name: agentName });
    });
    // The providers are checked before the base is fetched.
    for (const start of starts) await launcher.check({ ...start, settings: start });
    const placer = await planner.sharedPlacer(common.cwd, base);

    const optionsAt = (index: number): LaunchOptions => ({
      placer,
      isNameLoose: true,
      initialize: (agent) => {
        // Another race may have taken the name while this one was prepared.
        if (index === 0) requireFree(name, this.names());
        entries.set(agent, { name, check });
      },
    });
    const added = await launcher.addAll(starts.map((start, index) => [start, optionsAt(index)]));
    // A failure shows as that agent's problem, and the others carry on.
    await Promise.allSettled(added.map((agent) => agent.wake()));
    return added;
  }

  entrants(race: string): AgentHandle[] {
    const { agents, entries } = this.deps;
    const found = agents.all().filter((agent) => {
      const entry = entries.get(agent);
      return entry && sameName(entry.name, race);
    });
    if (found.length === 0)
      throw new MusterError('not-found', `There is no race named ${race}${didYouMean(race, this.names())}`);
    return found;
  }

  /** Ends the race. */
  async archiveRest(winner: AgentHandle, { confirmed, losses }: CommandParams<'race.archiveRest'>): Promise<Agent[]> {
    const { entries, removal } = this.deps;
    const entry = entries.get(winner);
    if (!entry) throw new MusterError('invalid', `${winner.record.name} is in no race.`);
    const others = this.entrants(entry.name).filter((agent) => agent !== winner);
    const removed = await removal.removeAll(others, ({ record }) =>
      consentOf(confirmed, losses && (losses[record.id] ?? [])),
    );
    entries.set(winner, undefined);
    return removed;
  }

  private names(): string[] {
    return this.deps.agents.all().flatMap((agent) => this.deps.entries.get(agent)?.name ?? []);
  }
}
