import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { View } from '../../shared/contract/agents/constants';
import type { Size } from '../../shared/contract/agents/terminal';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { KeeperLink } from '../keeper/client/keeper-link';
import { Runtime, type RuntimeRecord } from '../keeper/client/runtime';
import { CALLBACK_TOKEN_HEADER } from '../keeper/protocol';
import type { Log } from '../platform/log';
import { withoutProxyForLoopback, withTerminal } from '../platform/login-environment';
import type { MemoryScopes } from '../platform/memory-scopes';
import { hashSecret, newSecret } from '../platform/secrets';
import type { Driver, LaunchSpec } from '../providers/provider';
import type { Store } from '../store/store';
import type { AgentStore } from './agent-store';
import type { Briefing } from './briefing';
import type { Composer } from './composer';
import { driverContext } from './driver-context';
import { explainEnding, recordEnd, roleOf } from './endings';
import type { AgentHandle } from './handle';
import type { Hooks } from './hooks';
import { LaunchDeadline } from './launch-deadline';
import type { LiveStream } from './live';
import type { Prepared } from './preflight';
import { pausesQueue } from './queue';
import type { Ending, LaunchPolicy } from './record';
import type { Viewers } from './viewers';

export interface LifecycleDeps {
  home: string;
  entriesDir: string;
  store: Store;
  log: Log;
  memoryScopes: MemoryScopes;
  /** How long a launch may show no progress. */
  launchDeadlineMs: number;
  terminalSize(): Size;
}

interface Parts {
  agent: AgentHandle;
  store: AgentStore;
  viewers: Viewers;
  stream: LiveStream;
  briefing: Briefing;
  composer: Composer;
  hooks: Hooks;
  launchPolicy(): LaunchPolicy | undefined;
}

interface Live {
  runtime: Runtime;
  driver: Driver;
  /** The launch or the reconnection is done, so the driver can be asked for things. */
  isUsable: boolean;
  /** Settles when the driver has stopped starting processes. */
  launched?: Promise<unknown>;
  ended?: Promise<void>;
  /** It ends only to be launched again with a terminal, so its viewers stay. */
  isComingBack?: boolean;
}

const INTERRUPT_MS = 2000;

/** The probe did not see the agent's own variables, which may hold a key. */
function signInAdvice({ probe: { state, advice }, variables }: Prepared): string | undefined {
  if (state !== 'signed-out' || !advice || Object.keys(variables).length > 0) return undefined;
  return advice.command ? `${advice.text} Run: ${advice.command}` : advice.text;
}

/** Starts, picks up and ends one agent's runtime. Recovery takes the same paths as normal running. */
export class Lifecycle {
  private readonly deps: LifecycleDeps;
  private readonly parts: Parts;
  private live: Live | undefined;
  private deadline: LaunchDeadline | undefined;

  constructor(deps: LifecycleDeps, parts: Parts) {
    this.deps = deps;
    this.parts = parts;
  }

  get runtime(): Runtime | undefined {
    return this.live?.runtime;
  }

  get driver(): Driver | undefined {
    return this.live?.isUsable && !this.parts.agent.record.launch?.ending ? this.live.driver : undefined;
  }

  /** Settles once a stop that is under way has finished, however it went. */
  get stopped(): Promise<void> | undefined {
    return this.live?.ended?.catch(() => {});
  }

  /** Resolves once the processes are started. A failure ends up in the record's `problem`. */
  async launch(prepared: Prepared, link: KeeperLink): Promise<void> {
    const { agent, store, viewers, launchPolicy } = this.parts;
    const token = agent.record.kind === 'agent' ? newSecret() : undefined;
    const runtime: RuntimeRecord = { id: randomUUID(), keeperInstance: link.instance, processes: {} };
    if (agent.record.settings.mode === 'sandbox') runtime.isSandboxed = true;
    viewers.isExpectingTerminal = true;
    store.commit(() => {
      const launch = { tokenHash: token && hashSecret(token), policy: launchPolicy() };
      store.set({ launch, problem: undefined, exitCode: undefined, applied: {} });
      store.driverState.runtime = runtime;
      agent.report({ type: 'launching', signInAdvice: signInAdvice(prepared) });
      if (prepared.unavailable) agent.report({ type: 'unavailable', text: prepared.unavailable });
    });
    const live = this.makeLive(runtime, link);
    const launching = this.start(live, this.specFor(prepared, token));
    live.launched = launching.catch(() => {});
    this.armDeadline(live);
    try {
      await launching;
      this.markUsable(live);
    } catch (error) {
      const problem = errorData(error);
      this.endSoon({
        kind: 'failed-launch',
        problem: problem.code === 'internal' ? { ...problem, code: 'launch-failed' } : problem,
      });
    }
  }

  /** Picks up what an earlier host left running, or clears up after it. */
  async recover(link: KeeperLink | undefined): Promise<void> {
    const { record, driverState } = this.parts.store;
    const { launch, view } = record;
    if (!launch || !driverState.runtime) return;
    const live = this.makeLive(driverState.runtime, link);
    const { runtime } = live;
    const isThere = await runtime.reattach().then(
      () => runtime.has(roleOf(view)),
      () => false,
    );
    // A launch that had started no process has lost nothing, so its messages still go.
    const isUnstarted = record.state.phase === 'starting' && Object.keys(runtime.record.processes).length === 0;
    if (launch.ending || !isThere) return this.end({ kind: isUnstarted ? 'relaunch' : 'orphaned' });
    this.armDeadline(live);
    const reconnected = this.reconnect(live);
    // Every command waits for recovery, and a chat's handshake can take minutes on a busy machine.
    if (view !== 'chat' || record.state.phase !== 'starting') await reconnected;
  }

  /** Opens or closes the terminal on the running session. The view is `terminal` only while there is one. */
  async switchView(view: View, prepared: Prepared): Promise<void> {
    const { runtime, driver } = this;
    const { agent, store } = this.parts;
    if (view === 'terminal') await driver?.openTerminal?.(this.specFor(prepared));
    store.commit(() => {
      store.set({ view });
      if (view === 'chat') agent.report({ type: 'dialog' });
    });
    if (view === 'chat') await runtime?.closeTerminal();
    else if (runtime?.record.processes.terminal?.exit) this.endSoon({ kind: 'exited' });
  }

  keeperDied(): void {
    this.live?.runtime.keeperDied();
    this.endSoon({ kind: 'orphaned', wasSeen: true });
  }

  /** The first reason given stands. Throws `uncertain` if a process cannot be shown gone. */
  async end(ending: Ending): Promise<void> {
    const { live } = this;
    if (!live) return;
    const { agent, store, viewers } = this.parts;
    const { launch, pending, view } = store.record;
    if (launch && !launch.ending) {
      live.isComingBack = ending.kind === 'relaunch' && (pending?.view ?? view) === 'terminal';
      viewers.isExpectingTerminal = live.isComingBack;
      store.commit(() => {
        store.set({ launch: { ...launch, ending } });
        if (pausesQueue(ending)) agent.outbox.setPaused(true);
      });
    }
    live.ended ??= this.finish(live).finally(() => {
      live.ended = undefined;
    });
    await live.ended;
  }

  dispose(): void {
    this.deadline?.cancel();
    this.live?.driver.dispose();
    this.live = undefined;
  }

  private async reconnect(live: Live): Promise<void> {
    try {
      // The last host died in the middle of a switch.
      if (this.parts.agent.record.view === 'chat') await live.runtime.closeTerminal();
      await live.driver.reconnect();
      this.markUsable(live);
    } catch (error) {
      if (this.live !== live) return;
      this.endSoon({ kind: 'crashed', cause: `could not be reached again: ${errorData(error).message}` });
      await this.stopped;
    }
  }

  private endSoon(ending: Ending): void {
    this.end(ending).catch((error: unknown) => this.deps.log(`Could not end ${this.parts.agent.record.name}`, error));
  }

  private async start({ runtime, driver }: Live, spec: LaunchSpec): Promise<void> {
    if (!runtime.record.isSandboxed) return driver.launch(spec);
    const { agent, hooks } = this.parts;
    const needs = { folder: runtime.makeFolder(), callbackUrl: runtime.link.callbackUrl };
    runtime.sandbox = await hooks.first('openSandbox', agent, { ...spec, ...needs });
    return driver.launch({ ...spec, sandbox: runtime.sandbox });
  }

  private specFor({ probe, env, account, variables }: Prepared, token?: string): LaunchSpec {
    const { home, entriesDir, terminalSize } = this.deps;
    const { agent, viewers } = this.parts;
    const own = { MUSTER_HOME: home, ...(token && { MUSTER_AGENT_TOKEN: token }) };
    const fullEnv = { ...withTerminal(env), ...variables, ...own };
    const url = this.runtime?.link.toolsUrl;
    return {
      probe,
      account,
      env: agent.record.kind === 'shell' ? fullEnv : withoutProxyForLoopback(fullEnv),
      size: viewers.size ?? terminalSize(),
      entriesDir,
      tools: url && token ? { url, headers: { [CALLBACK_TOKEN_HEADER]: token } } : undefined,
      isInboxOpen: agent.record.launch?.policy?.isInboxOpen === true,
    };
  }

  private markUsable(live: Live): void {
    live.isUsable = true;
    this.parts.agent.processPending();
  }

  private makeLive(record: RuntimeRecord, link: KeeperLink | undefined): Live {
    const { agent, store, viewers, stream, briefing, composer } = this.parts;
    const {
      log,
      store: { files },
    } = this.deps;
    const runtime: Runtime = new Runtime(record, link, this.deps.home, {
      commit: (change, afterwards) => store.commit(change, afterwards),
      takeLive: (journalled) => driver.takeLive?.(journalled) ?? false,
      onRecord: (role, journalled) => {
        this.deadline?.progressed();
        try {
          driver.onRecord(role, journalled);
        } catch (error) {
          this.deps.log(`Skipped a ${journalled.type} record of ${agent.record.name}`, error);
        }
        if (journalled.type === 'exit' && role === roleOf(agent.record.view)) this.endSoon({ kind: 'exited' });
        if (journalled.type === 'gap')
          agent.note('Some events were lost here: there were more than Muster could keep.');
      },
      onSignal: (signal) => {
        this.deadline?.progressed();
        if (signal === 'output') driver.onOutput?.();
        else driver.onScreenChanged?.();
      },
      onTerminal: () => viewers.switchTo(runtime),
      confine: agent.record.kind === 'agent' ? (spec) => this.deps.memoryScopes.wrap(record.id, spec) : undefined,
    });
    const isCurrent = (): boolean => this.live?.runtime === runtime;
    const crash = (cause: string): void => this.endSoon({ kind: 'crashed', cause });
    const context = driverContext(runtime, { agent, store, stream, briefing, composer, files, log, isCurrent, crash });
    const driver = agent.provider.createDriver(context);
    this.live = { runtime, driver, isUsable: false };
    return this.live;
  }

  private armDeadline(live: Live): void {
    const { agent } = this.parts;
    if (agent.record.state.phase !== 'starting') return;
    this.deadline = new LaunchDeadline(agent, live.runtime, this.deps.launchDeadlineMs, (problem) => {
      if (this.live === live) this.endSoon({ kind: 'failed-launch', problem });
    });
  }

  private async finish(live: Live): Promise<void> {
    // An exit is reported inside a transaction, which must commit first.
    await Promise.resolve();
    const { agent, store, viewers } = this.parts;
    const { runtime, driver } = live;
    const ending = agent.record.launch?.ending ?? { kind: 'orphaned' };
    this.deadline?.cancel();

    const { view, state } = agent.record;
    // A chat whose input closes takes its requests as refused, and asks the model how to go on.
    const wouldGoOn = (driver.continuesTurnOnStop && state.turn) || (view === 'chat' && state.requests.length > 0);
    if (!live.isUsable) await driver.beforeStop?.().catch(() => {});
    else if (wouldGoOn && ending.kind === 'stop')
      await Promise.race([driver.interrupt().catch(() => {}), delay(INTERRUPT_MS, undefined, { ref: false })]);
    const stop = (): Promise<number[]> => runtime.stop({ includeDetached: agent.record.kind !== 'shell' });
    // What a user's shell left running on purpose stays, as in any terminal.
    const survivors =
      agent.record.kind === 'shell' && ending.kind === 'exited'
        ? []
        : await stop()
            .then(() => live.launched)
            .then(stop);
    if (survivors.length > 0) {
      const error = new MusterError(
        'uncertain',
        `${agent.record.name} may still be running: pid ${survivors.join(', ')} did not end.`,
      );
      store.commit(() => {
        store.set({ problem: errorData(error) });
        agent.report({ type: 'lost' });
      });
      throw error;
    }

    await runtime.exitReported(roleOf(agent.record.view));
    const screen = await runtime.lastScreen();
    await driver
      .finish?.()
      .catch((error: unknown) => this.deps.log(`Could not read the end of ${agent.record.name}`, error));
    const explained = await explainEnding(this.deps.memoryScopes, agent, ending, runtime.record);
    if (this.live !== live) return;
    driver.dispose();
    this.live = undefined;
    store.commit(() => {
      if (screen) this.deps.store.agents.saveLastScreen(agent.record.id, screen);
      agent.outbox.markUncertain('The agent ended before it confirmed this message.');
      const explainLaunch = (output: string): string | undefined =>
        this.parts.hooks.first('explainFailedLaunch', agent, output);
      recordEnd(agent, store, {
        ending: explained,
        runtime: runtime.record,
        shown: screen?.textWithScrollback,
        explainLaunch,
      });
      if (ending.kind === 'relaunch') agent.report({ type: 'launching' });
      store.set({ launch: undefined });
      store.driverState.runtime = undefined;
    });
    viewers.switchTo(undefined, live.isComingBack);
    runtime.release();
  }
}
