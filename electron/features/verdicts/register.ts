import * as agentCommands from '../../../shared/contract/agents/commands';
import { errorData } from '../../../shared/contract/errors';
import { setConsent } from '../../../shared/contract/jobs/commands';
import { allow, revoke } from '../../../shared/contract/sandbox/commands';
import { setPreferences } from '../../../shared/contract/settings/commands';
import * as contract from '../../../shared/contract/verdicts/commands';
import type { Together } from '../../../shared/contract/verdicts/schemas';
import { confirmSetup, saveSetup, writeSetup } from '../../../shared/contract/worktrees/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import { agentNamedIn, type Interceptor, isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import type { Snapshot } from '../../core/snapshot';
import type { Jobs } from '../../jobs/jobs';
import { unlessAborted } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import { GENERATED } from '../../store/transcripts';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Checks } from '../checks/checks';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Landing } from '../landing/register';
import type { Notifications } from '../notifications/notifications';
import type { Sandboxes } from '../sandbox/sandboxes';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopies } from '../worktrees/working-copy';
import { Fixer } from './fixer';
import { Judge } from './judge';
import { landingJudge } from './landing-judge';
import { ReadyGroups } from './ready-groups';
import { Repairs } from './repairs';
import { RunPolicy } from './run-policy';
import { Verdicts } from './verdicts';
import { waitForVerdict, withTimeout } from './waits';

/** After these a check may be different, or may be allowed to run. */
const SETUP_COMMANDS: object[] = [saveSetup, confirmSetup, writeSetup, setConsent, allow, revoke, setPreferences];
/** How long a command waits, just after the host has started, for stored verdicts to be compared with the files. */
const VERIFY_WAIT_MS = 2000;

interface Deps {
  store: Store;
  agents: Agents;
  workspaces: Workspaces;
  commands: Dispatcher;
  events: EventBus;
  snapshot: Snapshot;
  sessions: Sessions;
  lifetime: Lifetime;
  preferences: PreferenceStore;
  jobs: Jobs;
  operations: Operations;
  workingCopies: WorkingCopies;
  setup: SetupConfig;
  notifications: Notifications;
  gitStatus: GitStatusTracker;
  sandboxes: Sandboxes;
  checks: Checks;
  landing: Landing;
}

function keepCurrent({ agents, lifetime }: Deps, verdicts: Verdicts): Interceptor {
  return (call, next) => {
    if (SETUP_COMMANDS.includes(call.command))
      return Promise.try(next).finally(() => lifetime.inBackground(verdicts.review()));
    const named = isCallOf(call, agentCommands.get) ? [agents.named(agentNamedIn(call) ?? '')] : [];
    const shown = isCallOf(call, agentCommands.list) ? agents.all() : named;
    const reading = shown.flatMap((agent) => (agent && !verdicts.isVerified(agent) ? verdicts.begin(agent, {}) : []));
    if (reading.length === 0) return next();
    return unlessAborted(Promise.allSettled(reading), AbortSignal.timeout(VERIFY_WAIT_MS)).then(next, next);
  };
}

export function registerVerdicts(deps: Deps): { verdicts: Verdicts; readyGroups: ReadyGroups } {
  const { store, agents, workspaces, commands, events, snapshot, sessions, lifetime, preferences, jobs } = deps;
  const { operations, workingCopies, setup, notifications, gitStatus, sandboxes, checks, landing } = deps;
  const policy = new RunPolicy({ sessions, preferences, consents: checks.consents, setup, sandboxes });
  const judge = new Judge({ checks, setup, lastLandings: landing.lastLandings });
  const verdicts = new Verdicts({
    agents,
    lifetime,
    transcripts: store.transcripts,
    workingCopies,
    gitStatus,
    judge,
    policy,
  });
  const readyGroups = new ReadyGroups({ agents, events, lifetime, workingCopies, checks, verdicts, policy });
  const fixer = new Fixer({ jobs, operations, workingCopies, landing, verdicts });
  const repairs = new Repairs({ agents, lifetime, preferences, operations, workingCopies, landing, verdicts, fixer });

  agents.addHooks({
    onChange(agent, change) {
      if (change.type === 'turn-ended') verdicts.saveTurnEnd(agent);
      if (change.type === 'turn-started') verdicts.onTurnStarted(agent);
      repairs.onChange(agent, change);
    },
    onTurnEnded: (agent) => verdicts.requestSoon(agent, { since: performance.now() }),
    onAnnounced(agent) {
      repairs.process(agent);
      readyGroups.onChanged(agent);
    },
    onRemoved(agent) {
      verdicts.forget(agent);
      readyGroups.onChanged(agent);
    },
    describe: (agent) => ({ verdict: verdicts.of(agent), repair: repairs.describe(agent) }),
  });
  landing.judge.current = landingJudge(checks, verdicts);
  gitStatus.onRefreshed(() => verdicts.review());
  checks.results.onChange((tree) => verdicts.onResult(tree));
  notifications.addVerdictVeto((agent) => repairs.isDue(agent));
  events.on(['preferences'], () => {
    for (const agent of agents.all()) agent.announce();
  });
  snapshot.add(contract.togetherSnapshot, () => ({ readyGroups: readyGroups.shown }));
  lifetime.onClose(() => {
    verdicts.dispose();
    readyGroups.dispose();
  });

  const handleOnAgent = agentHandlers(commands, agents);
  commands.intercept(keepCurrent(deps, verdicts));
  commands.handle(contract.check, ({ agent: name, fresh, timeoutSeconds }, { signal }) => {
    const agent = agents.find(name);
    return withTimeout(timeoutSeconds, signal, `verdict on ${agent.record.name}`, (waiting) =>
      waitForVerdict({ verdicts, repairs }, agent, fresh, waiting),
    );
  });
  commands.handle(contract.checkTogether, ({ workspaceId, timeoutSeconds }, { signal }) => {
    const { id } = workspaces.get(workspaceId);
    const checkAll = async (waiting: AbortSignal): Promise<Together> => {
      const own = agents
        .all()
        .filter((agent) => agent.record.workspaceId === id && verdicts.of(agent) && workingCopies.of(agent).worktree);
      await unlessAborted(Promise.all(own.map((agent) => verdicts.request(agent, { isAsked: true }))), waiting);
      if (own.some((agent) => verdicts.isJudging(agent))) return checkAll(waiting);
      return readyGroups.check(id, waiting).catch((error: unknown) => {
        if (errorData(error).code !== 'changed') throw error;
        return checkAll(waiting);
      });
    };
    return withTimeout(timeoutSeconds, signal, 'result', checkAll);
  });
  handleOnAgent(contract.fix, async (agent, { tree, operationId }) => {
    // Without a key, two presses on one verdict are still one request.
    const id = `fix:${operationId ?? `${agent.record.id}:${agent.record.state.lastTurn?.at}`}`;
    if (agent.outbox.receipt(GENERATED + id)) return;
    await (await fixer.prepare(agent, tree)).send(id);
  });
  handleOnAgent(contract.setRepair, (agent, { isAutomatic }) => repairs.set(agent, isAutomatic));
  handleOnAgent(contract.dismiss, (agent, { turnAt }) => verdicts.dismissTurnEnd(agent, turnAt));

  return { verdicts, readyGroups };
}
