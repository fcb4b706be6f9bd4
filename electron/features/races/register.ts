import * as contract from '../../../shared/contract/races/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Store } from '../../store/store';
import type { Removal } from '../archives/removal';
import type { Checks } from '../checks/checks';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Radar } from '../radar/radar';
import type { WorktreePlanner } from '../worktrees/planner';
import type { WorkingCopies } from '../worktrees/working-copy';
import { raceEntrySchema } from './entry';
import { RaceChecks } from './race-checks';
import { Races } from './races';
import { standingsOf } from './standings';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  workingCopies: WorkingCopies;
  planner: WorktreePlanner;
  gitStatus: GitStatusTracker;
  radar: Radar;
  checks: Checks;
  removal: Removal;
}

export function registerRaces(deps: Deps): void {
  const { store, agents, launcher, commands, events, lifetime } = deps;
  const { workingCopies, planner, gitStatus, radar, checks, removal } = deps;
  const entries = agents.slice('race', raceEntrySchema, { onArchive: 'drop' });
  const races = new Races({ entries, agents, launcher, planner, removal });
  const raceChecks = new RaceChecks({ entries, events, workingCopies, checks });

  agents.addHooks({
    onTurnEnded: (agent) => void lifetime.inBackground(raceChecks.runAfterTurn(agent)),
    describe: (agent) => ({ race: entries.get(agent)?.name }),
  });
  events.on(['check-consent'], ({ workspaceId, isGiven }) => {
    for (const agent of isGiven ? agents.all() : [])
      if (agent.record.workspaceId === workspaceId) void lifetime.inBackground(raceChecks.runAfterTurn(agent));
  });
  checks.addCommandSource((agent) => entries.get(agent)?.check);
  // The entrants of one race are meant to change the same lines.
  radar.ignorePairs((a, b) => entries.get(a) !== undefined && entries.get(a)?.name === entries.get(b)?.name);

  commands.handle(contract.start, async (input) => (await races.start(input)).map((agent) => agent.describe()));
  commands.handle(contract.getStandings, ({ race }) =>
    standingsOf({ transcripts: store.transcripts, gitStatus, raceChecks }, races.entrants(race)),
  );
  commands.handle(contract.archiveRest, (input) => races.archiveRest(agents.find(input.agent), input));
}
