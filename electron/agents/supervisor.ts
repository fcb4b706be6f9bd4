import { isDeepStrictEqual } from 'node:util';
import { isRunning, type Status } from '../../shared/contract/agents/constants';
import type { Abilities, Agent } from '../../shared/contract/agents/schemas';
import type { LiveText } from '../../shared/contract/agents/transcript';
import type { Receipt, Request } from '../../shared/contract/agents/turns';
import { MusterError } from '../../shared/contract/errors';
import type { HostEvent } from '../../shared/contract/events';
import type { KeeperLink } from '../keeper/client/keeper-link';
import type { Keepers } from '../keeper/client/keepers';
import { processTreeOf, type Runtime } from '../keeper/client/runtime';
import type { LastScreen } from '../keeper/protocol';
import { type ProcessTree, rootPids } from '../platform/processes';
import type { InstalledClis } from '../providers/installed';
import type { Provider } from '../providers/provider';
import type { Registry } from '../providers/registry';
import type { Committed, PendingNotification } from './agent-events';
import { AgentStore } from './agent-store';
import { Answers } from './answers';
import { Briefing } from './briefing';
import { Changes } from './changes';
import { withChoices } from './choices';
import { Composer } from './composer';
import { Spending } from './cost/spending';
import { describe } from './describe';
import type { StoredDriverState } from './driver-state';
import type { AgentHandle, AnswerParams, RelaunchReason, ResumeParams } from './handle';
import type { Hooks } from './hooks';
import { Interrupts } from './interrupts';
import { Lifecycle, type LifecycleDeps } from './lifecycle';
import { LiveStream } from './live';
import { Outbox } from './outbox';
import type { OwnSlices } from './own-slices';
import type { Prepare } from './preflight';
import { Queue } from './queue';
import type { AgentRecord, LaunchPolicy } from './record';
import { Recorder } from './recorder';
import { notRunning, requireTerminal } from './refusals';
import { sendMessage } from './send';
import { type StatusEvent, statusOf } from './status';
import { AgentTranscript } from './transcript';
import { lastScreenSchema, Viewers } from './viewers';
import { Waker } from './waker';
import { Watchers } from './watchers';

/** How long `interrupt` and `answer` wait to report the status that they led to. */
const EFFECT_MS = 3000;

export interface SupervisorDeps extends LifecycleDeps {
  keepers: Keepers;
  providers: Registry;
  installed: InstalledClis;
  hooks: Hooks;
  slices: OwnSlices;
  prepare: Prepare;
  publish(event: HostEvent): void;
  nameOf(agentId: string): string | undefined;
}

/** Puts one agent's parts together, and runs them after each commit. */
export class Supervisor implements AgentHandle {
  readonly record: Readonly<AgentRecord>;
  readonly store: AgentStore;
  readonly transcript: AgentTranscript;
  readonly outbox: Outbox;
  readonly viewers: Viewers;
  readonly lifecycle: Lifecycle;
  readonly composer: Composer;
  readonly changes: Changes;
  readonly interrupts: Interrupts;
  isRecovering: boolean;
  private readonly deps: SupervisorDeps;
  private readonly recorder: Recorder;
  private readonly spending: Spending;
  private readonly briefing: Briefing;
  private readonly stream: LiveStream;
  private readonly answers: Answers;
  private readonly waker: Waker;
  private readonly watchers = new Watchers();
  private published: Agent | undefined;

  constructor(record: AgentRecord, driverState: StoredDriverState, deps: SupervisorDeps) {
    const { hooks, slices, prepare, publish, store: tables } = deps;
    const store = new AgentStore(record, driverState, tables, {
      onChange: (change) => hooks.run('onChange', this, change),
      onCommitted: (committed) => this.onCommitted(committed),
    });
    const transcript = new AgentTranscript(store, tables.transcripts);
    const queue = new Queue(store, transcript, slices.outbox);
    const driver = (): Lifecycle['driver'] => this.lifecycle.driver;
    this.deps = deps;
    this.store = store;
    this.record = store.record;
    this.transcript = transcript;
    this.isRecovering = record.launch !== undefined;
    this.spending = new Spending({ store, transcript, tables });
    this.recorder = new Recorder({
      store,
      transcript,
      spending: this.spending,
      queue,
      slices,
      tables,
      isTurnForUser: () => this.isTurnForUser,
      review: (request) => hooks.first('reviewRequest', this, request),
    });
    this.briefing = new Briefing(store, slices.briefing, (maxChars) => hooks.first('unreadPosts', this, maxChars));
    this.outbox = new Outbox({
      store,
      transcript,
      queue,
      briefing: this.briefing,
      driver,
      workers: () => rootPids(this.processes),
      onChange: () => this.announce(),
      messageBlockedReason: (entry) => hooks.first('messageBlockedReason', this, entry),
      turnBlockedReason: () => hooks.first('turnBlockedReason', this),
      showAttachments: (paths) => hooks.first('showAttachments', this, paths),
      beforeTurn: () => hooks.runInOrder('beforeTurn', this),
    });
    this.viewers = new Viewers(() => this.lastScreen());
    this.viewers.isExpectingTerminal = this.isRecovering;
    this.stream = new LiveStream(this, store.driverState, (live, delta) =>
      publish({ type: 'live', agentId: record.id, live, delta }),
    );
    this.composer = new Composer({ agent: this, slices, driver, installed: deps.installed, publish });
    const { viewers, stream, briefing, composer } = this;
    const launchPolicy = (): LaunchPolicy | undefined => hooks.first('launchPolicy', this);
    this.lifecycle = new Lifecycle(deps, {
      agent: this,
      store,
      viewers,
      stream,
      briefing,
      composer,
      launchPolicy,
      hooks,
    });
    const { lifecycle } = this;
    this.waker = new Waker({ agent: this, store, lifecycle, viewers, hooks, prepare, keepers: deps.keepers });
    this.changes = new Changes({
      agent: this,
      store,
      lifecycle,
      composer,
      hooks,
      prepare,
      settled: () => this.waker.settled(),
    });
    this.answers = new Answers({ agent: this, driver, hooks, changes: this.changes });
    this.interrupts = new Interrupts(this, driver);
  }

  get provider(): Provider {
    return this.deps.providers.find(this.record.provider);
  }

  /** What was stored is no evidence of the present until the journals have been read again. */
  get status(): Status {
    if (this.isRecovering) return 'unknown';
    const status = statusOf(this.record.state);
    const byFeature = this.deps.hooks.first('status', this);
    return byFeature === 'unknown' || (byFeature && (status === 'idle' || status === 'working')) ? byFeature : status;
  }

  get requests(): Request[] {
    const fromProvider = this.record.state.requests.filter(({ isGranted }) => !isGranted);
    return [...fromProvider, ...this.deps.hooks.run('requests', this).flat()].sort((a, b) => a.at - b.at);
  }

  get can(): Abilities {
    const { kind, abilities } = this.record;
    const all: Partial<Abilities> = kind === 'mirror' ? {} : { ...this.provider.info.can, ...abilities };
    return { steer: !!all.steer, images: !!all.images, fork: !!all.fork, compact: !!all.compact, review: !!all.review };
  }

  get isBusy(): boolean {
    const { status } = this;
    const { turn, dialog, requests } = this.record.state;
    const waitsForNothing = !turn && dialog === undefined && requests.every(({ isAside }) => isAside);
    return status === 'working' || (status === 'blocked' && !waitsForNothing) || this.outbox.sent !== undefined;
  }

  get isTurnForUser(): boolean {
    return this.deps.hooks.first('isTurnForUser', this) ?? true;
  }

  get isTurnEnding(): boolean {
    return this.lifecycle.driver?.isTurnEnding ?? false;
  }

  get isConnected(): boolean {
    return this.lifecycle.driver !== undefined;
  }

  get isDisposed(): boolean {
    return this.store.isClosed;
  }

  get processes(): ProcessTree | undefined {
    const { runtime } = this.store.driverState;
    return runtime && processTreeOf(runtime);
  }

  get hasDraft(): boolean {
    const { text, attachments } = this.composer.draft;
    return text.trim() !== '' || attachments.length > 0;
  }

  get live(): LiveText[] {
    return this.store.driverState.live;
  }

  describe(): Agent {
    return describe(this, this.store.driverState.runtime, this.deps);
  }

  announce(): void {
    this.deps.store.db.afterCommit(() => {
      if (this.isDisposed) return;
      const agent = this.describe();
      const isChanged = !isDeepStrictEqual(agent, this.published);
      this.published = agent;
      if (isChanged) this.deps.publish({ type: 'agent', agent });
      this.deps.hooks.run('onAnnounced', this);
      this.watchers.check();
    });
  }

  processPending(): void {
    this.announce();
    this.deps.store.db.afterCommit(() => {
      if (this.isDisposed) return;
      this.deps.hooks.run('process', this);
      this.briefing.process(this.lifecycle.driver, this.outbox.entries[0]?.isSent === true);
      for (const part of [this.changes, this.answers, this.outbox]) part.process();
      // A failure shows as the agent's problem.
      if (!this.isRecovering && !this.record.problem && this.outbox.needsWaking) this.wake().catch(() => {});
    });
  }

  until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    return this.watchers.until(() => {
      if (this.isDisposed) throw new MusterError('not-found', `${this.record.name} is no longer on this host.`);
      return holds();
    }, signal);
  }

  waitForEffect(holds: () => boolean): Promise<void> {
    return this.until(holds, AbortSignal.timeout(EFFECT_MS)).catch(() => {});
  }

  turnSaved(): Promise<void> {
    return this.deps.hooks.runInOrder('waitForTurnFiles', this);
  }

  async hasBackgroundWork(): Promise<boolean> {
    return (await this.lifecycle.driver?.hasBackgroundWork?.()) ?? false;
  }

  commit(change: () => void): void {
    this.store.commit(change);
  }

  report(...events: StatusEvent[]): void {
    this.recorder.apply(...events);
  }

  note(text: string): void {
    this.recorder.note(text);
  }

  brief(text: string): void {
    if (this.record.kind === 'agent') this.briefing.add(text);
  }

  notify(notification: PendingNotification): void {
    this.recorder.notify(notification);
  }

  async recover(link: KeeperLink | undefined): Promise<void> {
    try {
      await this.lifecycle.recover(link);
    } finally {
      this.isRecovering = false;
      // The host died before a launch, or between the two halves of a relaunch. One that was queued keeps its place.
      if (!this.record.launch && this.status === 'starting' && this.record.state.queuedAt === undefined)
        this.report({ type: 'stopped', canResume: this.provider.info.can.resume });
      this.processPending();
    }
  }

  wake(): Promise<void> {
    return this.waker.wake();
  }

  async resume({ fresh, mode, unarchive }: ResumeParams): Promise<void> {
    if (mode === 'sandbox') await this.deps.hooks.runInOrder('requireSandbox', this.provider);
    await this.lifecycle.stopped;
    const { name, launch, nextSession } = this.record;
    if ((fresh || mode) && launch)
      throw new MusterError('invalid', `${name} is running; stop it before changing its session or mode.`);
    const settings = withChoices(this.record.settings, { mode }, this.provider.info);
    this.provider.check(settings);
    this.commit(() => {
      this.store.set({ settings, nextSession: { ...nextSession, mayUnarchive: (unarchive && !launch) || undefined } });
      this.store.emit({ type: 'resume-requested' });
      this.outbox.setPaused(false);
      if (fresh) this.startFreshSession();
    });
    await this.wake();
  }

  startFreshSession(): void {
    this.changes.startFreshSession();
  }

  send(...args: Parameters<AgentHandle['send']>): Promise<Receipt> {
    const { composer, interrupts } = this;
    return sendMessage({ agent: this, composer, interrupts, db: this.deps.store.db }, ...args);
  }

  answer(params: AnswerParams): Promise<void> {
    return this.answers.give(params);
  }

  endTurn(): Promise<void> {
    return this.interrupts.endTurn();
  }

  async signalInterrupt(): Promise<void> {
    await this.lifecycle.driver?.interrupt();
  }

  saveTerminalDraft(options: { mayDiscard: boolean }): Promise<void> {
    return this.composer.saveTerminalDraft(options);
  }

  async stop(): Promise<void> {
    this.commit(() => {
      this.store.emit({ type: 'stop-requested' });
      if (this.outbox.queued > 0) this.outbox.setPaused(true);
    });
    const cancelling = this.waker.cancel();
    if (cancelling) await cancelling;
    await this.saveTerminalDraft({ mayDiscard: true });
    await this.lifecycle.end({ kind: 'stop' });
  }

  stopForLimit(message: string): Promise<void> {
    return this.lifecycle.end({ kind: 'over-limit', message });
  }

  sleep(): Promise<void> {
    return this.lifecycle.end({ kind: 'sleep' });
  }

  relaunchFor(reason: RelaunchReason, isNeeded: boolean): Promise<void> {
    return this.changes.request({ [reason]: isNeeded || undefined });
  }

  switchProvider(fields: Pick<AgentRecord, 'provider' | 'settings' | 'view'>): void {
    this.commit(() => {
      this.store.set({
        ...fields,
        applied: {},
        abilities: undefined,
        pending: undefined,
        nextSession: { isFresh: true },
      });
      this.store.driverState.replaceMemory({});
      this.deps.slices.offers.set(this, undefined);
    });
  }

  relocate({ workspaceId, cwd }: Pick<AgentRecord, 'workspaceId' | 'cwd'>): void {
    this.store.set({ workspaceId, cwd });
  }

  reprice(model?: string): void {
    this.commit(() => this.spending.reprice(model));
  }

  clearProblem(): void {
    this.store.set({ problem: undefined });
  }

  /** Throws unless it has a terminal that runs. */
  runningTerminal(): Runtime {
    requireTerminal(this);
    const { runtime } = this.lifecycle;
    if (!runtime || !isRunning(this.status)) throw notRunning(this);
    return runtime;
  }

  async screenText(scrollback: boolean): Promise<string> {
    await this.lifecycle.stopped;
    requireTerminal(this);
    const { runtime } = this.lifecycle;
    if (runtime?.hasTerminal) return runtime.link.call('text', { ...runtime.terminal, scrollback });
    const { text, textWithScrollback } = this.lastScreen();
    return scrollback ? textWithScrollback : text;
  }

  dispose(): void {
    this.store.isClosed = true;
    for (const part of [this.lifecycle, this.outbox, this.stream]) part.dispose();
    this.watchers.check();
  }

  private lastScreen(): LastScreen {
    const blank = { ...this.deps.terminalSize(), snapshot: '', text: '', textWithScrollback: '' };
    const { agents, records } = this.deps.store;
    const { id, name } = this.record;
    const json = agents.lastScreen(id);
    return (
      (json && records.parse({ subject: `the last screen of ${name}`, agentId: id }, lastScreenSchema, json)) || blank
    );
  }

  private onCommitted(committed: Committed): void {
    if (this.isDisposed) return;
    const { hooks, publish } = this.deps;
    const { rows, turns } = committed;
    if (rows.length > 0) publish({ type: 'rows', agentId: this.record.id, rows, changesLive: this.stream.hasChanged });
    this.stream.flush();
    hooks.run('onCommitted', this, committed);
    if (turns.at(-1)?.type === 'ended') hooks.run('onTurnEnded', this);
    this.processPending();
  }
}
