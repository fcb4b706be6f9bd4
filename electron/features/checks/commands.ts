import { start as startJob } from '../../../shared/contract/jobs/commands';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Scripts } from '../worktrees/scripts';
import type { Checks } from './checks';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  checks: Checks;
  scripts: Scripts;
}

export function registerCheckCommands({ commands, roster, checks, scripts }: Deps): void {
  commands.handle(startJob, ({ agent, kind, fresh }) => {
    const found = roster.find(agent);
    if (kind === 'check') return checks.runFor(found, fresh);
    return kind === 'run' ? scripts.startServer(found) : scripts.setUpAgain(found);
  });
}
