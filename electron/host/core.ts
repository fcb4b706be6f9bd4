import { isRemote } from '../../shared/contract/address';
import type { Size } from '../../shared/contract/agents/terminal';
import type { CommandName, CommandParams, CommandResults } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import { parse } from '../../shared/contract/parse';
import { Roster } from '../agents/roster';
import { Sleeper } from '../agents/sleeper';
import type { Supervisor } from '../agents/supervisor';
import { Variables } from '../agents/variables';
import type { Caller, Host, HostOptions } from '../core/api';
import { PreferenceStore } from '../core/preferences';
import { Accounts } from '../features/accounts/accounts';
import { Resets } from '../features/accounts/resets';
import { History } from '../features/history/history';
import { forward } from '../features/mesh/forward';
import { Mesh } from '../features/mesh/mesh';
import { openRemoteTerminal } from '../features/mesh/remote-terminal';
import { endAbandonedRuns } from '../features/runs/run';
import { Schedules } from '../features/schedules/schedules';
import { NeedsApproval } from '../features/teams/asks';
import { forbidden } from '../features/teams/policies';
import { type Actor, Teams } from '../features/teams/teams';
import { Work } from '../features/worktrees/work';
import { Keepers } from '../keeper/client/keepers';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Log } from '../platform/log';
import type { Environment } from '../platform/spawn';
import { InstalledClis } from '../providers/installed';
import { Registry } from '../providers/registry';
import type { Store } from '../store/store';
import { Endpoint } from '../transports/web/endpoint';
import { Workspaces } from '../workspaces/workspaces';
import { commandHandlers } from './commands';
import { commandSchemas } from './declarations';
import { identify } from './identify';
import { checkAgentMay, checkMirrorTakes } from './policy';

const DEFAULT_SIZE: Size = { cols: 120, rows: 36 };
const LAUNCH_DEADLINE_SECONDS = 30;
/** Codex and the MCP SDK's clients give a tool call up after 60 s. */
const TOOL_WAIT_SECONDS = 45;

/** These answer while agents are still being picked up, so that the window never waits. */
export const IMMEDIATE = /^(host\.snapshot|(workspace|provider|ui|composer)\..*|terminal\.configure)$/;

interface Wiring extends HostOptions {
  store: Store;
  log: Log;
  publish(event: HostEvent): void;
}

/** Wires the core together on an open store, and closes that with it. */
export function wireCore(options: Wiring): Omit<Host, 'subscribe'> {
  const { home, entriesDir, store, log } = options;
  const publish = (event: HostEvent): void => {
    if (event.type === 'agent' || event.type === 'preferences') sleeper.lookSoon();
    if (closed || (event.type === 'notice' && history.mirrors.takeNews(event.notice.agentId))) return;
    if (isRecovered && (event.type === 'agent' || event.type === 'paused')) resets.arm();
    if (event.type === 'workspaces' || event.type === 'preferences') history.mirrors.reconsider();
    if (event.type === 'agent-removed' && event.isErased) history.prune();
    mesh.member?.hear(event);
    tellDoors(event);
  };
  const tellDoors = (event: HostEvent): void => {
    endpoint.hear(event);
    options.publish(event);
  };
  let closed: Promise<void> | undefined;
  let isRecovered = false;

  let size = DEFAULT_SIZE;
  const launchDeadlineMs = (Number(process.env.MUSTER_LAUNCH_DEADLINE) || LAUNCH_DEADLINE_SECONDS) * 1000;
  const toolWaitMs = (Number(process.env.MUSTER_TOOL_WAIT) || TOOL_WAIT_SECONDS) * 1000;
  const workspaces = new Workspaces(
    store,
    publish,
    (folder): string | undefined => work.worktrees.around(folder)?.workspaceId,
  );
  const registry = new Registry();
  const preferences = new PreferenceStore(store, registry);
  const installed = new InstalledClis((id) => preferences.current.programs[id]);
  const keeperDied = (instance: string): void => {
    for (const { record, lifecycle } of roster.all())
      if (record.launch?.runtime.keeperInstance === instance) lifecycle.keeperDied();
    work.jobs.keeperDied(instance);
  };
  const keepers = new Keepers(home, entriesDir, keeperDied, async (token, body, gone) =>
    (await import('../transports/mcp/server')).serveTools({ host, version: options.version, token, body, gone }),
  );
  const services = { home, entriesDir, store, keepers, log, publish, launchDeadlineMs, terminalSize: () => size };
  const env = async (place?: EnvironmentSource): Promise<Environment> => (await installed.login(place)).env;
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
    run,
    roster: () => roster,
    providers: () => registry.all,
    afar: () => mesh.member,
  });
  const endpoint = new Endpoint({ store, entriesDir, host: () => host });
  const mesh: Mesh = new Mesh({
    home,
    store,
    workspaces,
    work,
    teams,
    log,
    env,
    publish: tellDoors,
    callFor: (peer, name, input) => host.call(name, input, { kind: 'peer', peer }),
  });
  const accounts = new Accounts({ home, store, registry, installed, keychain: options.keychain });
  const variables = new Variables(home, options.keychain);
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
  const resets = new Resets(roster, () => teams.pauses.isPaused);
  const schedules: Schedules = new Schedules(teams);
  const history: History = new History({
    ...services,
    roster,
    registry,
    installed,
    accounts,
    workspaces,
    work,
    preferences: () => preferences.current,
  });
  const sleeper = new Sleeper({ agents: () => roster.all(), limits: () => preferences.current, log });
  const setTerminalSize = (wanted: Size): void => {
    size = wanted;
  };
  const handlers = commandHandlers({
    ...options,
    store,
    workspaces,
    installed,
    keepers,
    roster,
    registry,
    preferences,
    sleeper,
    work,
    teams,
    accounts,
    history,
    schedules,
    mesh,
    endpoint,
    publish,
    setTerminalSize,
  });

  const recovered = work.recover().catch((error: unknown) => closed || log('Could not recover', error));
  teams.inBackground(
    recovered.then(() => {
      if (closed) return undefined;
      isRecovered = true;
      resets.arm();
      schedules.look();
      history.mirrors.reconsider();
      mesh.member?.tryNow();
      endpoint.console.resume().catch((error: unknown) => log('Could not serve the console', error));
      return Promise.all([
        variables.sealStored(
          store,
          roster.all().map(({ ledger }) => ledger),
        ),
        endAbandonedRuns(teams),
      ]);
    }),
  );
  workspaces.refresh().catch((error: unknown) => log('Could not look at the workspaces', error));

  /** A call that needs the user's approval waits for that, and is then checked and run afresh. */
  async function run<Name extends CommandName>(
    name: Name,
    input: unknown,
    actor: Actor,
  ): Promise<CommandResults[Name]> {
    const { self, peer } = actor;
    const given = parse(commandSchemas[name], input) as CommandParams<Name>;
    if (!IMMEDIATE.test(name)) await recovered;
    if (closed) throw new Error('closed');
    if (peer) await mesh.gate.check(peer, name, given);
    const params = mesh.localised(given);
    try {
      if (mesh.isAway(params)) return (await forward(mesh.require(), name, params, actor)) as CommandResults[Name];
      if (self) checkAgentMay(self, name, params, teams);
      checkMirrorTakes(name, params, teams);
      return await handlers[name](params, actor);
    } catch (error) {
      if (!(error instanceof NeedsApproval && self)) throw error;
      const approval = await teams.asks.approval({ ...actor, self }, { name, input }, error.wish);
      return run(name, input, { ...actor, approval });
    }
  }

  const agentOf = (caller: Caller): Supervisor | undefined =>
    caller.kind === 'agent' ? roster.find(caller.agentId) : undefined;
  const close = async (): Promise<void> => {
    for (const part of [sleeper, resets, schedules, history, work, teams]) part.dispose();
    for (const agent of roster.all()) agent.dispose();
    await Promise.all([mesh.member?.close(), endpoint.close(), keepers.close()]);
    store.db.close();
  };

  const host: Omit<Host, 'subscribe'> = {
    async call<Name extends CommandName>(
      name: Name,
      input: unknown,
      caller: Caller,
      signal?: AbortSignal,
    ): Promise<CommandResults[Name]> {
      if (!Object.hasOwn(commandSchemas, name))
        throw new MusterError('unsupported', `This host has no command ${name}.`);
      const self = agentOf(caller);
      const patience = self && new AbortController();
      const giveUp = (): void => patience?.abort();
      const timer = patience && setTimeout(giveUp, toolWaitMs);
      signal?.addEventListener('abort', giveUp);
      try {
        const peer = caller.kind === 'peer' ? caller.peer : undefined;
        return await run(name, input, { self, peer, signal, patience: patience?.signal });
      } catch (error) {
        if (closed) throw new MusterError('no-host', 'The host has quit.');
        if (!(error instanceof MusterError) && !signal?.aborted) log(`${name} failed`, error);
        throw error;
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
      }
    },
    openTerminal(agent, caller, onOutput, isPartial = false) {
      const self = agentOf(caller);
      if (self) throw forbidden(self);
      const address = mesh.local(agent);
      if (isRemote(address)) return openRemoteTerminal(mesh.require(), address, onOutput, isPartial);
      if (work.jobs.get(address)?.hasTerminal) return work.jobs.openTerminal(address, onOutput, isPartial);
      const shown = roster.find(address);
      shown.requireTerminal();
      return shown.viewers.open(onOutput, isPartial);
    },
    identify: (token, client = {}) => identify(token, client, roster, work.jobs),
    close() {
      closed ??= close();
      return closed;
    },
  };
  return host;
}
