import { isDeepStrictEqual } from 'node:util';
import { isRunning, type Status } from '../../shared/contract/agents/constants';
import type { Abilities, Agent, Notice } from '../../shared/contract/agents/schemas';
import type { Receipt, Request } from '../../shared/contract/agents/turns';
import type { CommandParams } from '../../shared/contract/command';
import { errorData, fromReply, MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import type { Probe } from '../../shared/contract/providers/schemas';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Runtime } from '../keeper/client/runtime';
import type { LastScreen } from '../keeper/protocol';
import type { Driver, Provider } from '../providers/provider';
import { AgentStore, type Committed } from './agent-store';
import { Answers } from './answers';
import { Briefing } from './briefing';
import { Changes, withChoices } from './changes';
import { Composer } from './composer';
import { describe } from './describe';
import { Interrupts } from './interrupts';
import { Lifecycle, type Prepared, type Surroundings } from './lifecycle';
import { LiveStream } from './live';
import { Notices } from './notices';
import { Outbox, type Outgoing } from './outbox';
import type { AgentRecord } from './record';
import { continuesAt } from './reset';
import { statusOf } from './status';
import type { Teamwork, Terms } from './teamwork';
import { Viewers } from './viewers';
import type { Workplace } from './workplace';

/** How long `interrupt` and `answer` wait to report the status that they led to. */
const EFFECT_MS = 3000;

export interface Services extends Surroundings {
  publish(event: HostEvent): void;
  nameOf(agentId: string): string | undefined;
  /** All that must hold before a launch: trust, the folder, the settings, the CLI. */
  prepare(agent: Pick<AgentRecord, 'provider' | 'cwd' | 'settings'>): Promise<Prepared>;
  probe(provider: Provider): Promise<Probe>;
  findProvider(id: string): Provider;
  /** What the user prefers, for an agent with no choice of its own. */
  continuesAtReset(): boolean;
  workplace: Workplace;
  teamwork: Teamwork;
}

/** One agent: its parts, and what can be asked of it. */
export class Supervisor {
  readonly ledger: AgentStore;
  readonly outbox: Outbox;
  readonly viewers: Viewers;
  readonly lifecycle: Lifecycle;
  readonly stream: LiveStream;
  readonly answers: Answers;
  readonly changes: Changes;
  readonly interrupts = new Interrupts(this);
  readonly composer: Composer;
  readonly briefing: Briefing;
  isRecovering: boolean;
  isDisposed = false;
  private readonly services: Services;
  private readonly notices: Notices;
  private readonly watchers = new Set<() => void>();
  private published: Agent | undefined;
  private waking: Promise<void> | undefined;
  private preparing: AbortController | undefined;

  constructor(record: AgentRecord, services: Services) {
    const { teamwork, workplace } = services;
    this.services = services;
    this.isRecovering = (record.launch ?? record.mirror?.owner) !== undefined;
    this.ledger = new AgentStore(
      record,
      services.store,
      (committed) => this.onCommitted(committed),
      (happening) => teamwork.observe(this, happening),
    );
    this.briefing = new Briefing(this.ledger, (maxChars) => teamwork.news(this, maxChars));
    this.outbox = new Outbox(
      this.ledger,
      () => this.lifecycle.driver,
      () => this.announce(),
      {
        holdUp: (entry) => teamwork.holdUp(this, entry),
        blockedReason: () => workplace.blockedReason(this),
        hold: () => workplace.holdTurn(this),
        briefing: this.briefing,
      },
    );
    this.viewers = new Viewers(() => this.lastScreen());
    this.viewers.isExpectingTerminal = this.isRecovering;
    this.stream = new LiveStream(this.ledger, (live) => services.publish({ type: 'live', agentId: record.id, live }));
    this.lifecycle = new Lifecycle(services, this);
    this.answers = new Answers(this, services);
    this.changes = new Changes(this, services);
    this.composer = new Composer(this, services);
    const send = (notice: Notice): void => services.publish({ type: 'notice', notice });
    this.notices = new Notices(record, () => this.outbox.isMoving, send);
  }

  get record(): AgentRecord {
    return this.ledger.record;
  }

  /** A mirror's session is in the user's own terminal, so it is treated as one. */
  get provider(): Provider {
    const provider = this.services.findProvider(this.record.provider);
    if (!this.record.mirror) return provider;
    const can = { resume: false, transcript: false };
    return { ...provider, kind: 'shell', info: { ...provider.info, views: ['chat'], modes: [], can } };
  }

  /** What was stored is no evidence of the present until the sources have been read again. */
  get status(): Status {
    const { mirror } = this.record;
    if (this.isRecovering || (mirror?.owner && (mirror.stale || mirror.mayWait))) return 'unknown';
    const status = statusOf(this.record.state);
    return (status === 'idle' || status === 'working') && this.services.teamwork.isBlocked(this) ? 'blocked' : status;
  }

  /** What waits for the user, its provider's and Muster's own, oldest first. */
  get requests(): Request[] {
    const { state, member } = this.record;
    const all = [...state.requests.filter(({ isGranted }) => !isGranted), ...member.asks.map(({ request }) => request)];
    return all.sort((a, b) => a.at - b.at);
  }

  get can(): Abilities {
    const { steer, images, fork, compact, review } = { ...this.provider.info.can, ...this.record.abilities };
    return { steer: !!steer, images: !!images, fork: !!fork, compact: !!compact, review: !!review };
  }

  /** A turn is open, or about to be. */
  get isBusy(): boolean {
    const { state } = this.record;
    const hasOnlyAsides = !state.turn && state.dialog === undefined && state.requests.every(({ isAside }) => isAside);
    return this.status === 'working' || (this.status === 'blocked' && !hasOnlyAsides) || this.outbox.sent !== undefined;
  }

  get continuesAt(): number | undefined {
    return continuesAt(this.record, this.services.continuesAtReset());
  }

  describe(): Agent {
    const { parentId } = this.record;
    const { nameOf, workplace, teamwork } = this.services;
    return describe(this, {
      parent: parentId && nameOf(parentId),
      ...workplace.describe(this),
      ...teamwork.describe(this),
      continuesAt: this.continuesAt,
    });
  }

  terms(): Terms {
    return this.services.teamwork.terms(this);
  }

  turnSaved(): Promise<void> {
    return this.services.workplace.filesRead(this);
  }

  async recover(link: KeeperLink | undefined): Promise<void> {
    try {
      await this.lifecycle.recover(link);
    } finally {
      this.isRecovering = false;
      // The host died before a launch, or between the two halves of a relaunch.
      if (!this.record.launch && this.status === 'starting')
        this.ledger.apply({ type: 'stopped', canResume: this.provider.info.can.resume });
      this.announce();
      this.moveOn();
    }
  }

  /** Launches it unless it runs, and resolves once it is ready or shows a dialog. */
  wake(): Promise<void> {
    this.waking ??= this.launch().finally(() => {
      this.waking = undefined;
    });
    return this.waking;
  }

  /** Resolves once no launch or stop is under way. */
  async settled(): Promise<void> {
    await this.lifecycle.stopped;
    await this.waking?.catch(() => {});
  }

  async resume({ fresh, mode, unarchive }: Omit<CommandParams<'agent.resume'>, 'agent' | 'skipSetup'>): Promise<void> {
    await this.lifecycle.stopped;
    const { name, settings, launch } = this.record;
    if ((fresh || mode) && launch)
      throw new MusterError('invalid', `${name} is running; stop it before changing its session or mode.`);
    const changed = withChoices(settings, { mode }, this.provider.info);
    this.provider.check(changed);
    this.ledger.commit((record) => {
      record.settings = changed;
      record.member.isSidelined = undefined;
      record.mayUnarchive = (unarchive && !launch) || undefined;
      this.outbox.setPaused(false);
      if (fresh) this.forgetSession();
    });
    await this.wake();
  }

  /** The next launch starts another session. */
  forgetSession(): void {
    this.ledger.commit((record) => {
      record.wantsFreshSession = true;
      record.forkOf = undefined;
      this.ledger.note('A fresh session starts here. The agent does not remember what is above.');
    });
  }

  async send(
    { text, id, how, attachments }: Omit<CommandParams<'agent.send'>, 'agent'>,
    envelope: Pick<Outgoing, 'from' | 'via' | 'exchange'>,
  ): Promise<Receipt> {
    const findKnown = (): Receipt | undefined => (id === undefined ? undefined : this.outbox.receipt(id));
    if (attachments.length > 0 && !findKnown()) await this.composer.checkAttachments(attachments);
    const known = findKnown();
    if (known) return known;
    const { name, problem } = this.record;
    if (this.status === 'exited')
      throw new MusterError('not-running', problem?.message ?? `${name} has exited; resume it first.`);
    if (how === 'steer' && !this.isBusy) throw this.notWorking('steer');
    if (how === 'steer' && !this.can.steer)
      throw new MusterError('unsupported', `${name} cannot be steered; queue the message, or interrupt with --now.`);

    const place = ({ queue: undefined, steer: 'steer', now: 'first' } as const)[how];
    const receipt = this.outbox.add({ id, text, ...envelope, place, ...(attachments.length > 0 && { attachments }) });
    // A failure shows as the agent's problem, and the message stays queued.
    if (!this.record.isQueuePaused && !envelope.exchange) this.wake().catch(() => {});
    if (how !== 'now' || !this.isBusy) return receipt;
    await this.interrupts.endTurn(receipt.id);
    return this.outbox.receipt(receipt.id) ?? receipt;
  }

  async stop(): Promise<void> {
    if (this.continuesAt) this.ledger.commit((record) => Object.assign(record, { continuesAtReset: false }));
    if (this.outbox.queued > 0) this.outbox.setPaused(true);
    this.preparing?.abort();
    // A launch that has not started a process yet gets that far first.
    if (this.waking)
      await Promise.race([this.waking.catch(() => {}), this.until(() => this.record.launch !== undefined)]);
    await this.composer.carryFromTerminal({ mayDiscard: true });
    await this.lifecycle.end({ kind: 'asked' });
  }

  async screenText(scrollback: boolean): Promise<string> {
    await this.lifecycle.stopped;
    this.requireTerminal();
    const { runtime } = this.lifecycle;
    if (runtime?.hasTerminal) return runtime.link.call('text', { ...runtime.terminal, scrollback });
    const { text, textWithScrollback } = this.lastScreen();
    return scrollback ? textWithScrollback : text;
  }

  requireTerminal(): void {
    const { name, view } = this.record;
    if (view === 'chat') throw new MusterError('unsupported', `${name} is in the chat view, which has no terminal.`);
  }

  runningTerminal(): Runtime {
    this.requireTerminal();
    const { runtime } = this.lifecycle;
    if (!runtime || !isRunning(this.status)) throw this.notRunning();
    return runtime;
  }

  usableDriver(): Driver {
    const { driver } = this.lifecycle;
    if (!driver) throw this.notRunning();
    return driver;
  }

  /** Waits a moment for the effect of what was just done. */
  briefly(holds: () => boolean): Promise<void> {
    return this.until(holds, AbortSignal.timeout(EFFECT_MS)).catch(() => {});
  }

  moveOn(): void {
    if (this.isDisposed) return;
    this.services.teamwork.pump(this);
    this.briefing.pump(this.lifecycle.driver);
    for (const part of [this.changes, this.answers, this.outbox]) part.pump();
    // A failure shows as the agent's problem.
    if (!this.isRecovering && !this.record.problem && this.outbox.needsWaking) this.wake().catch(() => {});
  }

  /** Resolves as soon as `holds`. Rejects if the signal aborts or the agent goes. */
  until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const check = (): void => {
      if (this.isDisposed) reject(new MusterError('not-found', `${this.record.name} is no longer on this host.`));
      else if (holds()) resolve();
      else if (signal?.aborted) reject(signal.reason);
    };
    this.watchers.add(check);
    signal?.addEventListener('abort', check);
    check();
    return promise.finally(() => {
      this.watchers.delete(check);
      signal?.removeEventListener('abort', check);
    });
  }

  announce(): void {
    if (this.isDisposed) return;
    const agent = this.describe();
    if (!isDeepStrictEqual(agent, this.published)) this.services.publish({ type: 'agent', agent });
    this.published = agent;
    this.notices.update([]);
    for (const check of this.watchers) check();
  }

  dispose(): void {
    this.isDisposed = true;
    this.ledger.close();
    for (const part of [this.lifecycle, this.outbox, this.notices, this.stream]) part.dispose();
    for (const check of this.watchers) check();
  }

  private async launch(): Promise<void> {
    this.preparing = new AbortController();
    const { signal } = this.preparing;
    await this.lifecycle.stopped;
    const { record } = this;
    if (!record.launch) {
      try {
        await this.services.workplace.ready(this, signal);
        const prepared = await this.services.prepare(record);
        const link = await this.services.keepers.ensure();
        this.services.workplace.claim(record);
        if (!this.isDisposed) await this.lifecycle.launch(prepared, link);
      } catch (error) {
        this.ledger.commit(() => {
          record.problem = errorData(error);
          const canResume = record.state.phase === 'asleep' || record.sessions.some(({ hasHistory }) => hasHistory);
          this.ledger.apply({ type: 'stopped', canResume });
        });
        if (!record.launch) this.viewers.switchTo(undefined);
      }
    }
    await this.until(() => this.status !== 'starting');
    if (record.problem) fromReply({ error: record.problem });
  }

  notWorking(verb: string): MusterError {
    return new MusterError('not-working', `${this.record.name} is ${this.status}, so there is no turn to ${verb}.`);
  }

  private notRunning(): MusterError {
    return new MusterError('not-running', `${this.record.name} is not running.`);
  }

  private lastScreen(): LastScreen {
    const blank = { ...this.services.terminalSize(), snapshot: '', text: '', textWithScrollback: '' };
    return this.services.store.lastScreen<LastScreen>(this.record.id) ?? blank;
  }

  private onCommitted(committed: Committed): void {
    const { rows, causes } = committed;
    if (rows.length > 0) this.services.publish({ type: 'rows', agentId: this.record.id, rows });
    this.stream.flush();
    this.notices.update(causes);
    this.services.workplace.committed(this, committed);
    this.announce();
    this.moveOn();
  }
}
