// The composition root: it builds the host's parts from the bottom up, and registers each feature.
import type { HostSnapshot } from '../../shared/contract/snapshot';
import { endAgentsOfKeeper, recoverAgents } from '../agents/recovery';
import { registerAgents } from '../agents/register';
import type { Host, HostOptions } from '../core/api';
import { DiskKinds } from '../core/disk-kinds';
import { Dispatcher } from '../core/dispatcher';
import { Doctor } from '../core/doctor';
import { EventBus } from '../core/events';
import { Lifetime } from '../core/lifetime';
import { PreferenceStore } from '../core/preferences';
import type { Sessions } from '../core/sessions';
import { Snapshot } from '../core/snapshot';
import { Tools } from '../core/tools';
import { registerAccounts } from '../features/accounts/register';
import { registerArchives } from '../features/archives/register';
import { registerCapacity } from '../features/capacity/register';
import { registerCheckpoints } from '../features/checkpoints/register';
import { registerChecks } from '../features/checks/register';
import { registerDisk } from '../features/disk/register';
import { registerGitStatus } from '../features/git-status/register';
import { registerGrants } from '../features/grants/register';
import { registerHandOver } from '../features/hand-over/register';
import { registerHistory } from '../features/history/register';
import { registerLanding } from '../features/landing/register';
import { registerMaintenance } from '../features/maintenance/register';
import { registerMesh } from '../features/mesh/register';
import { registerMirrors } from '../features/mirrors/register';
import { registerAttention } from '../features/notifications/attention';
import { registerNotifications } from '../features/notifications/register';
import { registerRaces } from '../features/races/register';
import { registerRadar } from '../features/radar/register';
import { registerReview } from '../features/review/register';
import { registerRuns } from '../features/runs/register';
import { registerJobSandboxes } from '../features/sandbox/job-sandboxes';
import { registerSandbox } from '../features/sandbox/register';
import { registerSchedules } from '../features/schedules/register';
import { registerTeams } from '../features/teams/register';
import { registerTitles } from '../features/titles/register';
import { registerVerdicts } from '../features/verdicts/register';
import { registerInstalls } from '../features/worktrees/installs/register';
import { registerWorktrees } from '../features/worktrees/register';
import { registerJobs } from '../jobs/register';
import type { JobSandboxes } from '../jobs/sandboxing';
import { limitsOf } from '../platform/capacity';
import type { Log } from '../platform/log';
import { MB } from '../platform/memory';
import { MemoryScopes } from '../platform/memory-scopes';
import type { Store } from '../store/store';
import { registerWebCommands } from '../transports/web/commands';
import { Endpoint } from '../transports/web/endpoint';
import { registerWorkspaces } from '../workspaces/register';
import { Assembly } from './assembly';
import { registerHostCommands } from './commands';
import { registerDiagnostics } from './diagnostics';
import { identify } from './identify';
import { registerKeepers } from './keepers';
import { registerProviders } from './providers';
import { registerSettingsCommands } from './settings';
import { terminalOpener } from './terminals';
import { reportUnreadableRecords } from './unreadable';

const LAUNCH_DEADLINE_SECONDS = 30;
/** Codex and the MCP SDK's clients time a tool call out after 60 s. */
const TOOL_WAIT_SECONDS = 45;

interface CoreOptions extends HostOptions {
  store: Store;
  log: Log;
  sessions: Sessions;
}

interface Core extends Omit<Host, 'openSession'> {
  readSnapshot(): HostSnapshot;
}

/** Builds the core on an open store. Closing the core closes the store. */
export function wireCore(options: CoreOptions): Core {
  const { version, store, log, sessions } = options;
  const lifetime = new Lifetime(log);
  const events = new EventBus(store.db, log);
  events.onClientEvent((event) => sessions.publish(event));
  const tools = new Tools();
  const commands = new Dispatcher(lifetime, log, {
    agentTimeoutMs: (Number(process.env.MUSTER_TOOL_WAIT) || TOOL_WAIT_SECONDS) * 1000,
    checksOutputs: process.env.MUSTER_CHECK_OUTPUTS === '1',
  });
  const collectors = { snapshot: new Snapshot(), doctor: new Doctor(), diskKinds: new DiskKinds() };
  const registries = { lifetime, events, tools, commands, ...collectors };

  // What a lower part must tell a higher one. None of these is called before the host is complete.
  const listeners = {
    onKeeperDied(instance: string): void {
      endAgentsOfKeeper(parts.roster, instance);
      parts.jobs.keeperDied(instance);
    },
    onToolCall: async (token: string, body: string, gone: AbortSignal): Promise<string> =>
      (await import('../transports/mcp/server')).serveTools({ host, tools, version, token, body, gone }),
    getJobSandboxes: (): JobSandboxes => parts.jobSandboxes,
    consoleAddress: (): string | undefined => endpoint.console.address,
    onAccessChanged: (): void => endpoint.checkViewers(),
  };

  const preferences = new PreferenceStore(store);
  const { parts } = new Assembly({
    ...options,
    ...registries,
    ...listeners,
    preferences,
    memoryScopes: new MemoryScopes(options.home, () => limitsOf(preferences.current).memoryLimitMb * MB),
    launchDeadlineMs: (Number(process.env.MUSTER_LAUNCH_DEADLINE) || LAUNCH_DEADLINE_SECONDS) * 1000,
  })
    .add(reportUnreadableRecords)
    .add(registerKeepers)
    .add(registerProviders)
    .add(registerWorkspaces)
    .add(registerAgents)
    .add(registerJobs)
    // Features, lowest first. Their hooks run in this order.
    .add(registerInstalls)
    .add(registerWorktrees)
    .add(registerGrants)
    .add(registerTitles)
    .add(registerNotifications)
    .add(registerAttention)
    .add(registerCapacity)
    .add(registerAccounts)
    .add(registerCheckpoints)
    .add(registerGitStatus)
    .add(registerReview)
    .add(registerRadar)
    .add(registerSandbox)
    .add(registerJobSandboxes)
    .add(registerChecks)
    .add(registerArchives)
    .add(registerLanding)
    .add(registerVerdicts)
    .add(registerMaintenance)
    .add(registerHandOver)
    .add(registerHistory)
    .add(registerDisk)
    .add(registerMirrors)
    .add(registerTeams)
    .add(registerRaces)
    .add(registerRuns)
    .add(registerSchedules)
    .add(registerMesh)
    .add(registerSettingsCommands)
    .add(registerDiagnostics)
    .add(registerHostCommands);

  const { roster, jobs, mesh } = parts;
  const openTerminal = terminalOpener(roster, jobs, mesh);
  const endpoint: Endpoint = new Endpoint({
    ...parts,
    host: { call: commands.call, openTerminal, openSession: sessions.open },
  });
  registerWebCommands({ ...parts, endpoint, terminalRefusal: mesh.terminalRefusal });

  roster.load();
  void lifetime.start(async () => {
    // The leases of stored operations are taken before anything waits, so that no message overtakes one.
    parts.beginRecovery();
    const links = await parts.keepers.findRunning();
    parts.checkpoints.recover();
    await Promise.all([recoverAgents(parts, links, jobs.processIds()), jobs.recover(links)]);
    await parts.moveOldRefs();
  });

  let closed: Promise<void> | undefined;
  const host: Core = {
    call: commands.call,
    openTerminal,
    readSnapshot: () => parts.snapshot.read(),
    identify: (token, client = {}) => identify(token, client, roster, jobs),
    close() {
      events.close();
      closed ??= lifetime.close().then(() => store.db.close());
      return closed;
    },
  };
  return host;
}
