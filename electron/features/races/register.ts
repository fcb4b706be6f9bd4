import * as contract from '../../../shared/contract/races/commands';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Store } from '../../store/store';
import type { Removal } from '../archives/removal';
import type { Checks } from '../checks/checks';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Radar } from '../radar/radar';
import type { ReadyGroups } from '../verdicts/ready-groups';
import type { Verdicts } from '../verdicts/verdicts';
import type { WorktreePlanner } from '../worktrees/planner';
import { raceEntrySchema } from './entry';
import { Races } from './races';
import { standingsOf } from './standings';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  commands: Dispatcher;
  verdicts: Verdicts;
  readyGroups: ReadyGroups;
  planner: WorktreePlanner;
  gitStatus: GitStatusTracker;
  radar: Radar;
  checks: Checks;
  removal: Removal;
}

export function registerRaces(deps: Deps): void {
  const { store, agents, launcher, commands, verdicts, readyGroups } = deps;
  const { planner, gitStatus, radar, checks, removal } = deps;
  const entries = agents.slice('race', raceEntrySchema, { onArchive: 'drop' });
  const races = new Races({ entries, agents, launcher, planner, removal });

  agents.addHooks({ describe: (agent) => ({ race: entries.get(agent)?.name }) });
  checks.addCommandSource((agent) => entries.get(agent)?.check);
  // The entrants of one race are meant to change the same lines, and only one of them lands.
  const areRivals = (a: AgentHandle, b: AgentHandle): boolean =>
    entries.get(a) !== undefined && entries.get(a)?.name === entries.get(b)?.name;
  radar.ignorePairs(areRivals);
  readyGroups.leaveOutRivals(areRivals);

  commands.handle(contract.start, async (input) => (await races.start(input)).map((agent) => agent.describe()));
  commands.handle(contract.getStandings, ({ race }) =>
    standingsOf({ transcripts: store.transcripts, gitStatus, verdicts, entries }, races.entrants(race)),
  );
  commands.handle(contract.archiveRest, (input) => races.archiveRest(agents.find(input.agent), input));
}
