import * as contract from '../../../shared/contract/schedules/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Doctor } from '../../core/doctor';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Sessions } from '../../core/sessions';
import type { Snapshot } from '../../core/snapshot';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Accounts } from '../accounts/accounts';
import type { Resets } from '../accounts/resets';
import type { Removal } from '../archives/removal';
import type { Unattended } from '../runs/unattended';
import type { Library } from '../teams/files/library';
import type { WorktreePlanner } from '../worktrees/planner';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { WorkingCopies } from '../worktrees/working-copy';
import { RunArchiver } from './run-archiver';
import { ScheduleStore } from './schedule-store';
import { Scheduler } from './scheduler';
import { Schedules } from './schedules';

interface SchedulesDeps {
  agents: Agents;
  store: Store;
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  events: EventBus;
  lifetime: Lifetime;
  unattended: Unattended;
  library: Library;
  planner: WorktreePlanner;
  relocator: WorkspaceRelocator;
  accounts: Accounts;
  resets: Resets;
  jobs: Jobs;
  operations: Operations;
  removal: Removal;
  workingCopies: WorkingCopies;
  sessions: Sessions;
}

export function registerSchedules(deps: SchedulesDeps): void {
  const { agents, store, commands, snapshot, doctor, events, lifetime } = deps;
  const { unattended, library, planner, relocator, accounts, resets } = deps;
  const { jobs, operations, removal, workingCopies, sessions } = deps;
  const answerOf = (agentId: string): string | undefined => store.transcripts.lastWords(agentId);
  const archiver = new RunArchiver({ agents, jobs, operations, removal, workingCopies, sessions, lifetime, answerOf });
  const stored = new ScheduleStore(store);
  const schedules = new Schedules({ stored, unattended, library, planner, archived: agents.archived, answerOf });
  const scheduler = new Scheduler({ stored, agents, unattended, resets, archiver, lifetime });

  const announce = (): void => events.publish({ type: 'schedules', lapses: stored.lapses() });
  const archiveRuns = (): void => {
    for (const agent of agents.all()) archiver.process(agent);
  };

  stored.onChanged = () => {
    announce();
    scheduler.setAlarm();
  };
  agents.addHooks({
    onChange(agent, change) {
      scheduler.onChange(agent, change);
      archiver.onChange(agent, change);
    },
    beforeTurn: (agent) => archiver.beforeTurn(agent),
    process: (agent) => archiver.process(agent),
    onRemoved({ record }) {
      if (stored.all().some(({ runs }) => runs.some(({ agentId }) => agentId === record.id))) announce();
    },
  });
  lifetime.onClose(sessions.onChange(archiveRuns));
  lifetime.afterRecovery(archiveRuns);
  relocator.onMoving((from, to) => schedules.followMove(from, to));
  accounts.addUserSource(() => schedules.list());
  snapshot.add(contract.schedulesSnapshot, () => ({ lapses: stored.lapses() }));
  doctor.add(() => stored.lapses().map((lapse) => `The schedule ${lapse}`));
  lifetime.afterRecovery(() => scheduler.startDue());
  lifetime.onClose(() => scheduler.dispose());

  commands.handle(contract.list, () => schedules.list());
  commands.handle(contract.get, ({ name }) => schedules.get(name));
  commands.handle(contract.add, async (input) => {
    await schedules.add(input);
    return schedules.get(input.name);
  });
  commands.handle(contract.runNow, async ({ name }) => {
    await scheduler.start(stored.find(name), Date.now());
    return schedules.get(name);
  });
  commands.handle(contract.pause, ({ name, isPaused }) => {
    schedules.setPaused(name, isPaused);
    return schedules.get(name);
  });
  commands.handle(contract.remove, ({ name }) => schedules.remove(name));
  commands.handle(contract.dismiss, () => schedules.dismissLapses());
}
