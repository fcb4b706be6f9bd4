// The composition root: it builds every part of the host, and registers each feature.
import type { Size } from '../../shared/contract/agents/terminal';
import { configureTerminals } from '../../shared/contract/agents/view-commands';
import type { HostEvent } from '../../shared/contract/events';
import { registerAgentCommands } from '../agents/commands';
import { Roster } from '../agents/roster';
import { Sleeper } from '../agents/sleeper';
import { Variables } from '../agents/variables';
import type { Host, HostOptions } from '../core/api';
import { Dispatcher } from '../core/dispatcher';
import { Doctor } from '../core/doctor';
import { EventBus } from '../core/events';
import { Lifetime } from '../core/lifetime';
import { PreferenceStore } from '../core/preferences';
import { Snapshot } from '../core/snapshot';
import { Tools } from '../core/tools';
import { Accounts } from '../features/accounts/accounts';
import { registerAccountCommands } from '../features/accounts/commands';
import { ProviderExtensions } from '../features/accounts/extensions';
import { Resets } from '../features/accounts/resets';
import { registerArchiveCommands } from '../features/archives/commands';
import { registerCheckpointCommands } from '../features/checkpoints/commands';
import { registerCheckCommands } from '../features/checks/commands';
import { registerHistoryCommands } from '../features/history/commands';
import { History } from '../features/history/history';
import { registerLandingCommands } from '../features/landing/commands';
import { registerMeshCommands } from '../features/mesh/commands';
import { Mesh } from '../features/mesh/mesh';
import { registerRaceCommands } from '../features/races/commands';
import { registerRadarCommands } from '../features/radar/commands';
import { registerReviewCommands } from '../features/review/commands';
import { registerRunCommands } from '../features/runs/commands';
import { registerScheduleCommands } from '../features/schedules/commands';
import { Schedules } from '../features/schedules/schedules';
import { registerTeamCommands } from '../features/teams/commands';
import { Teams } from '../features/teams/teams';
import { registerWorktreeCommands } from '../features/worktrees/commands';
import { Work } from '../features/worktrees/work';
import { registerJobCommands } from '../jobs/commands';
import { Keepers } from '../keeper/client/keepers';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Log } from '../platform/log';
import type { Environment } from '../platform/spawn';
import { InstalledClis } from '../providers/installed';
import { Registry } from '../providers/registry';
import type { Store } from '../store/store';
import { registerWebCommands } from '../transports/web/commands';
import { Endpoint } from '../transports/web/endpoint';
import { registerWorkspaceCommands } from '../workspaces/commands';
import { Workspaces } from '../workspaces/workspaces';
import { registerHostCommands } from './commands';
import { registerDiagnostics } from './diagnostics';
import { identify } from './identify';
import { registerProviderCommands } from './providers';
import { registerSettingsCommands } from './settings';
import { terminalOpener } from './terminals';

const DEFAULT_SIZE: Size = { cols: 120, rows: 36 };
const LAUNCH_DEADLINE_SECONDS = 30;
/** Codex and the MCP SDK's clients time a tool call out after 60 s. */
const TOOL_WAIT_SECONDS = 45;

interface CoreOptions extends HostOptions {
  store: Store;
  log: Log;
  /** Gets every event that clients are sent. */
  onEvent(event: HostEvent): void;
}

/** Builds the core on an open store. Closing the core closes the store. */
export function wireCore(options: CoreOptions): Omit<Host, 'subscribe'> {
  const { home, entriesDir, version, keychain, store, log } = options;
  const lifetime = new Lifetime(log);
  const events = new EventBus(log);
  const snapshot = new Snapshot();
  const doctor = new Doctor();
  const tools = new Tools();
  const commands = new Dispatcher(lifetime, log, {
    agentTimeoutMs: (Number(process.env.MUSTER_TOOL_WAIT) || TOOL_WAIT_SECONDS) * 1000,
    checksOutputs: process.env.MUSTER_CHECK_OUTPUTS === '1',
  });
  const { publish } = events;

  const preferences = new PreferenceStore(store);
  const registry = new Registry();
  registry.setAcpAgents(preferences.current.acpAgents);
  const installed = new InstalledClis((id) => preferences.current.programs[id]);
  const env = async (place?: EnvironmentSource): Promise<Environment> => (await installed.login(place)).env;
  const workspaces = new Workspaces(
    store,
    publish,
    (folder): string | undefined => work.worktrees.around(folder)?.workspaceId,
  );

  const keeperDied = (instance: string): void => {
    for (const { record, lifecycle } of roster.all())
      if (record.launch?.runtime.keeperInstance === instance) lifecycle.keeperDied();
    work.jobs.keeperDied(instance);
  };
  const keepers = new Keepers(home, entriesDir, keeperDied, async (token, body, gone) =>
    (await import('../transports/mcp/server')).serveTools({ host, tools, version, token, body, gone }),
  );
  lifetime.onClose(() => keepers.close());
  let terminalSize = DEFAULT_SIZE;
  commands.handle(configureTerminals, ({ theme, size }) => {
    if (theme) keepers.setTheme(theme);
    if (size) terminalSize = size;
  });

  const launchDeadlineMs = (Number(process.env.MUSTER_LAUNCH_DEADLINE) || LAUNCH_DEADLINE_SECONDS) * 1000;
  const services = {
    home,
    entriesDir,
    store,
    keepers,
    log,
    publish,
    launchDeadlineMs,
    terminalSize: () => terminalSize,
  };
  const work: Work = new Work({
    ...services,
    workspaces,
    env,
    roster: () => roster,
    onMoved: (from, to) => schedules.followMove(from, to),
  });
  const teams: Teams = new Teams({
    store,
    workspaces,
    work,
    log,
    publish,
    env,
    run: commands.run,
    roster: () => roster,
    providers: () => registry.all,
    afar: () => mesh.member,
  });
  const accounts = new Accounts({ home, store, registry, installed, keychain });
  const variables = new Variables(home, keychain);
  const roster: Roster = new Roster(
    {
      ...services,
      workplace: work,
      teamwork: teams,
      findProvider: (id) => registry.find(id),
      probe: (provider) => installed.probe(provider),
      continuesAtReset: () => preferences.current.continueAtReset,
    },
    workspaces,
    (provider, account, place) => accounts.equip(provider, account, place),
    variables,
  );
  lifetime.afterRecovery(() =>
    variables.sealStored(
      store,
      roster.all().map(({ ledger }) => ledger),
    ),
  );
  lifetime.onClose(() => {
    for (const part of [work, teams, ...roster.all()]) part.dispose();
  });

  const sleeper = new Sleeper({ agents: () => roster.all(), limits: () => preferences.current, events, lifetime, log });
  new Resets({ roster, events, lifetime, isPaused: () => teams.pauses.isPaused });
  const mesh: Mesh = new Mesh({ home, store, workspaces, work, teams, log, env, commands, events, lifetime });
  const schedules: Schedules = new Schedules(teams, lifetime);
  const history = new History({
    ...services,
    events,
    lifetime,
    roster,
    registry,
    installed,
    accounts,
    workspaces,
    work,
    preferences: () => preferences.current,
  });
  const { jobs, operations, scripts } = work;
  const openTerminal = terminalOpener(roster, jobs, mesh);
  const endpoint = new Endpoint({
    store,
    entriesDir,
    log,
    events,
    lifetime,
    host: { call: commands.call, openTerminal },
  });

  registerHostCommands({ commands, snapshot, roster, jobs, operations, onQuit: options.onQuit });
  registerDiagnostics({ commands, home, version, store, preferences, registry, installed, workspaces, roster });
  registerSettingsCommands({ commands, events, snapshot, store, preferences, registry, installed, roster });
  registerProviderCommands({ commands, snapshot, doctor, registry, installed, home, version });
  registerWorkspaceCommands({ commands, snapshot, doctor, workspaces, preferences, env });
  registerAgentCommands({ commands, doctor, roster, sleeper, store, env });
  registerJobCommands({ commands, roster, jobs, operations });
  registerWorktreeCommands({
    commands,
    roster,
    workspaces,
    scripts,
    places: work.places,
    moves: work.moves,
    sharing: work.sharing,
    setup: work.setup,
    checkoutOf: (agent) => work.checkoutOf(agent),
    refreshGitStatus: () => work.lookAgain(),
  });
  registerAccountCommands({
    commands,
    roster,
    workspaces,
    accounts,
    usage: store.usage,
    extensions: new ProviderExtensions({ home, accounts, installed, registry, workspaces }),
    otherUsers: () => schedules.list(),
    onAccountsChanged: () => history.mirrors.reconsider(),
  });
  registerCheckpointCommands({ commands, roster, checkpoints: work.checkpoints, undo: work.undo });
  registerReviewCommands({ commands, roster, review: work.review, reverts: work.reverts });
  registerRadarCommands({ commands, snapshot, roster, radar: work.radar });
  registerCheckCommands({ commands, roster, scripts, checks: work.checks });
  registerLandingCommands({
    commands,
    roster,
    store,
    operations,
    landing: work.landing,
    updates: work.updates,
    merges: work.merges,
    pulls: work.pulls,
  });
  registerArchiveCommands({
    commands,
    roster,
    workspaces,
    transcripts: store.transcripts,
    archives: work.archives,
    removal: work.removal,
    checkWorktrees: work.checkWorktrees,
    indexPruned: () => history.pruned,
  });
  registerHistoryCommands({ commands, roster, registry, history });
  registerTeamCommands({ commands, snapshot, tools, roster, workspaces, teams });
  registerRaceCommands({ commands, roster, races: work.races });
  registerRunCommands({ commands, lifetime, teams });
  registerScheduleCommands({ commands, snapshot, doctor, schedules });
  registerMeshCommands({
    commands,
    snapshot,
    doctor,
    roster,
    mesh,
    consoleAddress: () => endpoint.console.address,
    onAccessChanged: () => endpoint.checkViewers(),
  });
  registerWebCommands({
    commands,
    roster,
    endpoint,
    terminalRefusal: (peer, agent) => mesh.terminalRefusal(peer, agent),
  });

  events.onClientEvent(options.onEvent);
  void lifetime.start(() => work.recover());
  workspaces.refresh().catch((error: unknown) => log('Could not look at the workspaces', error));

  let closed: Promise<void> | undefined;
  const host: Omit<Host, 'subscribe'> = {
    call: commands.call,
    openTerminal,
    identify: (token, client = {}) => identify(token, client, roster, jobs),
    close() {
      events.close();
      closed ??= lifetime.close().then(() => store.db.close());
      return closed;
    },
  };
  return host;
}
