import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { View } from '../../shared/contract/agents/constants';
import type { Size } from '../../shared/contract/agents/terminal';
import { errorData, MusterError } from '../../shared/contract/errors';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Keepers } from '../keeper/client/keepers';
import { Runtime, type RuntimeRecord } from '../keeper/client/runtime';
import { CALLBACK_TOKEN_HEADER } from '../keeper/protocol';
import type { Log } from '../platform/log';
import { withoutProxyForLoopback, withTerminal } from '../platform/login-environment';
import { hashSecret, newSecret } from '../platform/secrets';
import type { Environment } from '../platform/spawn';
import type { Driver, LaunchSpec, Provider } from '../providers/provider';
import type { Store } from '../store/store';
import type { AgentStore } from './agent-store';
import type { Briefing } from './briefing';
import { driverContext } from './driver-context';
import { launchProblem, pausesQueue, recordEnd, roleOf } from './endings';
import type { LiveStream } from './live';
import type { Outbox } from './outbox';
import type { Ending } from './record';
import { statusOf } from './status';
import type { Terms } from './teamwork';
import type { Viewers } from './viewers';

export interface Surroundings {
  home: string;
  entriesDir: string;
  store: Store;
  keepers: Keepers;
  log: Log;
  /** How long a launch may show neither readiness nor a dialog. */
  launchDeadlineMs: number;
  terminalSize(): Size;
}

interface Parts {
  provider: Provider;
  ledger: AgentStore;
  outbox: Outbox;
  viewers: Viewers;
  stream: LiveStream;
  briefing: Briefing;
  composer: { carry(text: string): void };
  turnSaved(): Promise<void>;
  terms(): Terms;
  /** The driver can be asked for things, so what waited for it can go on. */
  moveOn(): void;
}

/** `variables` are the agent's own, which go before all others. */
export type Prepared = Pick<LaunchSpec, 'probe' | 'env' | 'account'> & {
  variables?: Environment;
  unavailable?: string;
};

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
function signInAdvice({ probe: { state, advice }, variables = {} }: Prepared): string | undefined {
  if (state !== 'signed-out' || !advice || Object.keys(variables).length > 0) return undefined;
  return advice.command ? `${advice.text} Run: ${advice.command}` : advice.text;
}

/** Starts, picks up and ends one agent's runtime. Recovery takes the same paths as normal running. */
export class Lifecycle {
  private readonly around: Surroundings;
  private readonly parts: Parts;
  private live: Live | undefined;
  private deadline: NodeJS.Timeout | undefined;

  constructor(around: Surroundings, parts: Parts) {
    this.around = around;
    this.parts = parts;
  }

  get runtime(): Runtime | undefined {
    return this.live?.runtime;
  }

  get driver(): Driver | undefined {
    return this.live?.isUsable && !this.parts.ledger.record.launch?.ending ? this.live.driver : undefined;
  }

  /** Settles once a stop that is under way has finished, however it went. */
  get stopped(): Promise<void> | undefined {
    return this.live?.ended?.catch(() => {});
  }

  /** Resolves once the processes are started. A failure ends up in the record's `problem`. */
  async launch(prepared: Prepared, link: KeeperLink): Promise<void> {
    const { ledger, provider, viewers } = this.parts;
    const token = provider.kind === 'shell' ? undefined : newSecret();
    const runtime: RuntimeRecord = { id: randomUUID(), keeperInstance: link.instance, processes: {} };
    viewers.isExpectingTerminal = true;
    ledger.commit((record) => {
      Object.assign(record, {
        launch: { runtime, tokenHash: token && hashSecret(token), terms: this.parts.terms() },
        problem: undefined,
        exitCode: undefined,
        applied: {},
      });
      ledger.apply({ type: 'launching', signInAdvice: signInAdvice(prepared) });
      if (prepared.unavailable) ledger.apply({ type: 'unavailable', text: prepared.unavailable });
    });
    const live = this.makeLive(runtime, link);
    const launching = live.driver.launch(this.specFor(prepared, token));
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
    const { launch } = this.parts.ledger.record;
    if (!launch) return;
    const live = this.makeLive(launch.runtime, link);
    const { runtime } = live;
    const { view } = this.parts.ledger.record;
    const isThere = await runtime.reattach().then(
      () => runtime.has(roleOf(view)),
      () => false,
    );
    if (launch.ending || !isThere) return this.end({ kind: 'orphaned' });
    this.armDeadline(live);
    try {
      // The last host died in the middle of a switch.
      if (view === 'chat') await runtime.closeTerminal();
      await live.driver.reconnect();
      this.markUsable(live);
    } catch (error) {
      await this.end({ kind: 'crashed', cause: `could not be reached again: ${errorData(error).message}` });
    }
  }

  /** Opens or closes the terminal on the running session. The view is `terminal` only while there is one. */
  async switchView(view: View, prepared: Prepared): Promise<void> {
    const { runtime, driver } = this;
    const { ledger } = this.parts;
    if (view === 'terminal') await driver?.openTerminal?.(this.specFor(prepared));
    ledger.commit((record) => {
      record.view = view;
      if (view === 'chat') ledger.apply({ type: 'dialog' });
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
    this.parts.ledger.commit(({ launch, pending, view }) => {
      if (!launch || launch.ending) return;
      launch.ending = ending;
      live.isComingBack = ending.kind === 'relaunch' && (pending?.view ?? view) === 'terminal';
      this.parts.viewers.isExpectingTerminal = live.isComingBack;
      if (pausesQueue(ending)) this.parts.outbox.setPaused(true);
    });
    live.ended ??= this.finish(live).finally(() => {
      live.ended = undefined;
    });
    await live.ended;
  }

  dispose(): void {
    clearTimeout(this.deadline);
    this.live?.driver.dispose();
    this.live = undefined;
  }

  private endSoon(ending: Ending): void {
    this.end(ending).catch((error: unknown) =>
      this.around.log(`Could not end ${this.parts.ledger.record.name}`, error),
    );
  }

  private specFor({ probe, env, account, variables }: Prepared, token?: string): LaunchSpec {
    const { home, entriesDir, terminalSize } = this.around;
    const { ledger, viewers } = this.parts;
    const own = { MUSTER_HOME: home, ...(token && { MUSTER_AGENT_TOKEN: token }) };
    const fullEnv = { ...withTerminal(env), ...variables, ...own };
    const url = this.runtime?.link.toolsUrl;
    return {
      probe,
      account,
      env: this.parts.provider.kind === 'shell' ? fullEnv : withoutProxyForLoopback(fullEnv),
      size: viewers.size ?? terminalSize(),
      entriesDir,
      tools: url && token ? { url, headers: { [CALLBACK_TOKEN_HEADER]: token } } : undefined,
      isInboxOpen: ledger.record.launch?.terms?.isInboxOpen === true,
    };
  }

  private markUsable(live: Live): void {
    live.isUsable = true;
    this.parts.moveOn();
  }

  private makeLive(record: RuntimeRecord, link: KeeperLink | undefined): Live {
    const { ledger, viewers, provider, outbox, stream, briefing } = this.parts;
    const { store, log } = this.around;
    const runtime: Runtime = new Runtime(record, link, this.around.home, {
      commit: (change, afterwards) => ledger.commit(change, afterwards),
      takeLive: (journalled) => driver.takeLive?.(journalled) ?? false,
      onRecord: (role, journalled) => {
        try {
          driver.onRecord(role, journalled);
        } catch (error) {
          this.around.log(`Skipped a ${journalled.type} record of ${ledger.record.name}`, error);
        }
        if (journalled.type === 'exit' && role === roleOf(ledger.record.view)) this.endSoon({ kind: 'exited' });
        if (journalled.type === 'gap')
          ledger.note('Some events were lost here: there were more than Muster could keep.');
      },
      onSignal: (signal) => (signal === 'output' ? driver.onOutput?.() : driver.onScreenChanged?.()),
      onTerminal: () => viewers.switchTo(runtime),
    });
    const isCurrent = (): boolean => this.live?.runtime === runtime;
    const crash = (cause: string): void => this.endSoon({ kind: 'crashed', cause });
    const turnSaved = (): Promise<void> => this.parts.turnSaved();
    const carryDraft = (text: string): void => this.parts.composer.carry(text);
    const wiring = { ledger, outbox, stream, briefing, turnSaved, carryDraft, store, log, isCurrent, crash };
    const driver = provider.createDriver(driverContext(runtime, wiring));
    this.live = { runtime, driver, isUsable: false };
    return this.live;
  }

  private armDeadline(live: Live): void {
    const { ledger, provider } = this.parts;
    const { launchDeadlineMs } = this.around;
    if (ledger.record.state.phase !== 'starting') return;
    this.deadline = setTimeout(async () => {
      const { runtime } = live;
      const shown = runtime.hasTerminal
        ? await runtime.link.call('text', { ...runtime.terminal, scrollback: true }).catch(() => '')
        : (runtime.record.processes.server?.stderr ?? '');
      if (this.live !== live || statusOf(ledger.record.state) !== 'starting') return;
      const problem = launchProblem(
        `${provider.info.label} was not ready within ${launchDeadlineMs / 1000} s and was stopped`,
        shown,
      );
      this.endSoon({ kind: 'failed-launch', problem });
    }, launchDeadlineMs);
  }

  private async finish(live: Live): Promise<void> {
    // An exit is reported inside a transaction, which must commit first.
    await Promise.resolve();
    const { ledger, provider, viewers, outbox } = this.parts;
    const { runtime, driver } = live;
    const ending = ledger.record.launch?.ending ?? { kind: 'orphaned' };
    clearTimeout(this.deadline);

    const { view, state } = ledger.record;
    // A chat whose input closes takes its requests as refused, and asks the model how to go on.
    const wouldGoOn = (driver.continuesTurnOnStop && state.turn) || (view === 'chat' && state.requests.length > 0);
    if (!live.isUsable) await driver.beforeStop?.().catch(() => {});
    else if (wouldGoOn && ending.kind === 'asked')
      await Promise.race([driver.interrupt().catch(() => {}), delay(INTERRUPT_MS, undefined, { ref: false })]);
    const stop = (): Promise<number[]> => runtime.stop({ includeDetached: provider.kind !== 'shell' });
    // What a user's shell left running on purpose stays, as in any terminal.
    const survivors =
      provider.kind === 'shell' && ending.kind === 'exited'
        ? []
        : await stop()
            .then(() => live.launched)
            .then(stop);
    if (survivors.length > 0) {
      const error = new MusterError(
        'uncertain',
        `${ledger.record.name} may still be running: pid ${survivors.join(', ')} did not end.`,
      );
      ledger.commit((record) => {
        record.problem = errorData(error);
        ledger.apply({ type: 'lost' });
      });
      throw error;
    }

    await runtime.exitReported(roleOf(ledger.record.view));
    const screen = await runtime.lastScreen();
    await driver
      .finish?.()
      .catch((error: unknown) => this.around.log(`Could not read the end of ${ledger.record.name}`, error));
    if (this.live !== live) return;
    driver.dispose();
    this.live = undefined;
    ledger.commit((record) => {
      if (screen) this.around.store.saveLastScreen(record.id, screen);
      outbox.giveUp('The agent ended before it confirmed this message.');
      recordEnd(ledger, provider, { ending, runtime: runtime.record, shown: screen?.textWithScrollback });
      if (ending.kind === 'relaunch') ledger.apply({ type: 'launching' });
      record.launch = undefined;
    });
    viewers.switchTo(undefined, live.isComingBack);
    runtime.release();
  }
}
