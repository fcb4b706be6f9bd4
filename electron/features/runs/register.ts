import * as contract from '../../../shared/contract/runs/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Store } from '../../store/store';
import type { Removal } from '../archives/removal';
import type { Notifications } from '../notifications/notifications';
import type { Members } from '../teams/members';
import type { Starts } from '../teams/starts/starts';
import { Runs } from './runs';
import { Unattended } from './unattended';

interface RunsDeps {
  agents: Agents;
  launcher: Launcher;
  store: Store;
  commands: Dispatcher;
  lifetime: Lifetime;
  starts: Starts;
  members: Members;
  removal: Removal;
  notifications: Notifications;
}

export function registerRuns(deps: RunsDeps): { unattended: Unattended } {
  const { agents, launcher, store, commands, lifetime, starts, members, removal, notifications } = deps;
  const unattended = new Unattended({ launcher, starts, members, transcripts: store.transcripts });
  const runs = new Runs({ agents, unattended, removal, notifications, lifetime });

  // The agent of a run is erased, but its session stays in the history.
  agents.addHooks({ keepsSession: (agentId) => runs.isRun(agents.get(agentId)) });
  agents.addHooks({ onAnnounced: (agent) => runs.onAnnounced(agent) });
  lifetime.afterRecovery(() => runs.endAbandoned());
  commands.handle(contract.run, (input, { signal }) => runs.run(input, signal));
  return { unattended };
}
