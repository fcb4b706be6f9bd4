import * as contract from '../../../shared/contract/races/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Races } from './races';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  races: Races;
}

export function registerRaceCommands({ commands, roster, races }: Deps): void {
  commands.handle(contract.start, async (input) => (await races.start(input)).map((agent) => agent.describe()));
  commands.handle(contract.getStandings, ({ race }) => races.standings(race));
  commands.handle(contract.archiveRest, ({ agent, confirmed }) => races.archiveRest(roster.find(agent), confirmed));
}
