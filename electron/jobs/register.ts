import type { Size } from '../../shared/contract/agents/terminal';
import { MusterError } from '../../shared/contract/errors';
import type { Job } from '../../shared/contract/jobs/schemas';
import { describeJob, queueText } from '../../shared/format/work-wording';
import type { Agents } from '../agents/agents';
import type { AgentHandle } from '../agents/handle';
import type { Dispatcher } from '../core/dispatcher';
import type { EventBus } from '../core/events';
import type { Lifetime } from '../core/lifetime';
import type { PreferenceStore } from '../core/preferences';
import type { Keepers } from '../keeper/client/keepers';
import { limitsOf } from '../platform/capacity';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Log } from '../platform/log';
import type { MemoryScopes } from '../platform/memory-scopes';
import type { Environment } from '../platform/spawn';
import type { Store } from '../store/store';
import { registerJobCommands } from './commands';
import { Jobs } from './jobs';
import { coversFolder, Leases } from './leases';
import { Operations } from './operations';
import type { JobSandboxes } from './sandboxing';

interface Deps {
  home: string;
  entriesDir: string;
  store: Store;
  keepers: Keepers;
  agents: Agents;
  commands: Dispatcher;
  events: EventBus;
  preferences: PreferenceStore;
  lifetime: Lifetime;
  log: Log;
  memoryScopes: MemoryScopes;
  getJobSandboxes(): JobSandboxes;
  env(source: EnvironmentSource): Promise<Environment>;
  terminalSize(): Size;
}

function addTranscriptRow(agent: AgentHandle | undefined, job: Job, output: string): void {
  const { id, kind, command, state, exitCode } = job;
  if (kind === 'run' || (kind === 'hook' && state === 'passed') || (kind === 'check' && state === 'stopped')) return;
  const title = `${kind}${job.isSandboxed === false ? ' (no sandbox)' : ''}: ${command}`;
  const body = {
    kind: 'tool',
    tool: 'run',
    title,
    state: state === 'passed' ? 'ok' : 'error',
    exitCode,
    job: id,
  } as const;
  agent?.report({
    type: 'row',
    key: `job:${id}`,
    body,
    detail: [output, job.refusalText].filter(Boolean).join('\n\n'),
  });
}

function reportOverLimit(agent: AgentHandle | undefined, job: Job): void {
  const text = describeJob(job);
  agent?.commit(() => {
    agent.note(text);
    agent.notify({ kind: 'failed', text });
  });
}

/** A removal stops the agent's jobs once, so one that started later would outlast the agent. */
function requireNotRemoved(agent: AgentHandle | undefined, operations: Operations, kind: Job['kind']): void {
  if (!agent) throw new MusterError('cancelled', 'The agent has been removed.');
  const { id, name } = agent.record;
  const isBeingRemoved = operations.runningFor(id).some((each) => each.kind === 'remove' && !each.isWaiting);
  if (isBeingRemoved && kind !== 'teardown') throw new MusterError('cancelled', `${name} is being removed.`);
}

export function registerJobs(deps: Deps): { jobs: Jobs; leases: Leases; operations: Operations } {
  const { home, entriesDir, store, keepers, agents, commands, events, preferences, lifetime, log, env, terminalSize } =
    deps;

  const leases = new Leases();
  const jobs: Jobs = new Jobs({
    home,
    entriesDir,
    store,
    keepers,
    log,
    memoryScopes: deps.memoryScopes,
    sandboxes: deps.getJobSandboxes,
    env,
    terminalSize,
    capacity: () => limitsOf(preferences.current).maxJobs,
    checkAgent: (agentId, kind) => requireNotRemoved(agents.get(agentId), operations, kind),
    onChange: ({ agentId }) => agents.get(agentId)?.announce(),
    onEnded(job, output) {
      addTranscriptRow(agents.get(job.agentId), job, output);
      if (job.isOverLimit) reportOverLimit(agents.get(job.agentId), job);
    },
  });
  const operations = new Operations({ store, leases, log, agents, jobs });

  events.on(['preferences'], () => jobs.capacityChanged());

  // Messages that waited for a lease can go, and operations show which lease they wait for.
  leases.onChange((keys) => {
    for (const agent of lifetime.isClosed ? [] : agents.all()) {
      const isCovered = coversFolder(keys, agent.record.cwd);
      if (isCovered || operations.runningFor(agent.record.id).length > 0) agent.announce();
      if (isCovered) agent.outbox.process();
    }
  });

  agents.addHooks({
    turnBlockedReason: ({ record }) => {
      const lease = leases.covering(record.cwd);
      return lease && `Waiting for ${lease.purpose}`;
    },
    // The outcome of the last operation was about the files before this turn.
    onTurnEnded: ({ record, isRecovering }) => {
      if (record.kind === 'agent' && !isRecovering) operations.dismiss(record.id);
    },
    describe: ({ record: { id, kind } }, { status }) => {
      if (kind === 'mirror') return undefined;
      const latest = jobs.latestOf(id);
      const place = status === 'starting' && latest.find((job) => job.kind === 'setup')?.queuePlace;
      return {
        jobs: latest.length > 0 ? latest : undefined,
        operation: operations.describe(id),
        ...(place && { activity: `Waiting to set up, ${queueText(place)}` }),
      };
    },
  });
  registerJobCommands({ commands, agents, jobs, operations });
  lifetime.onClose(() => {
    operations.dispose();
    jobs.dispose();
  });
  return { jobs, leases, operations };
}
