import * as contract from '../../../shared/contract/runs/commands';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Teams } from '../teams/teams';
import { endAbandonedRuns, runTurn } from './run';

interface Deps {
  commands: Dispatcher;
  lifetime: Lifetime;
  teams: Teams;
}

export function registerRunCommands({ commands, lifetime, teams }: Deps): void {
  lifetime.afterRecovery(() => endAbandonedRuns(teams));

  commands.handle(contract.run, (input, { signal }) => runTurn(teams, input, signal));
}
