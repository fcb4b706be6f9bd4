import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { tokenSchema } from '../../../shared/contract/fields';
import { rootPids } from '../../platform/processes';
import { serial } from '../../platform/serial';
import { markSessionHasHistory } from '../kit/events';
import { lookUp } from '../kit/look-up';
import type { SettingChanges } from '../provider';
import { Approvals } from './approvals';
import { Connection, type Incoming, RpcError } from './connection';
import type { Context } from './memory';
import { isNotOnDisk, openThread, resumeThread, settingsUpdate } from './open-thread';
import { DELTAS, noteLimits, noteProgress } from './progress';
import {
  type Applied,
  type Notification,
  notificationSchema,
  type Opened,
  openedSchema,
  type Thread,
  threadSchema,
  turnsPageSchema,
} from './protocol';
import { changedPermissions } from './settings';
import { Turns } from './turns';
import { noteWarning, refusalIn } from './warnings';

const SETTINGS_NOTICE_MS = 1000;
/** The server reports a thread as idle just before it reports the end of its turn. */
const TURN_END_NOTICE_MS = 1000;

const isChild = ({ parentThreadId, source }: Thread): boolean =>
  parentThreadId !== undefined || JSON.stringify(source ?? '').includes('subAgent');

/** Follows the agent's thread on its own app-server, and switches when its TUI moves to another thread. */
export class ThreadFollower {
  readonly approvals: Approvals;
  readonly turns: Turns;
  private readonly context: Context;
  private opened: Connection | undefined;
  /** What arrives is handled in order, and waits for a catch-up that is under way. */
  private readonly inOrder = serial();
  private readonly kinds = new Map<string, 'own' | 'child' | 'hidden'>();
  private subscribed: string | undefined;
  private applied: Pick<Applied, 'model' | 'effort'> = {};
  private onSettingsApplied: (() => void) | undefined;
  private checkTimer: NodeJS.Timeout | undefined;
  private isDisposed = false;

  constructor(context: Context) {
    this.context = context;
    this.approvals = new Approvals(context);
    this.turns = new Turns(context);
  }

  get connection(): Connection {
    if (!this.opened)
      throw new MusterError('unsupported', `${this.context.name} runs without its app-server; use its terminal.`);
    return this.opened;
  }

  async connect(): Promise<void> {
    const { runtime } = this.context;
    this.opened = await Connection.open(runtime.socket, () => rootPids(runtime.tree), {
      onIncoming: (incoming) =>
        void this.inOrder(() => this.handle(incoming)).catch((error: unknown) =>
          this.logFailure(incoming.method, error),
        ),
      onGarbled: () => this.checkTurnSoon(),
      onClose: () => this.opened && !this.isDisposed && this.context.crash('lost its app-server'),
    });
    if (this.isDisposed) this.opened.close();
  }

  /** Starts the agent's thread, or resumes it with the agent's current settings. Returns its id. */
  open(): Promise<string> {
    return this.inOrder(async () => {
      const { session, forkOf } = this.context;
      this.turns.forgetOpenTurn();
      const opened = await openThread(this.connection, this.context);
      await this.follow(opened, opened.thread.id === session?.id);
      if (forkOf) markSessionHasHistory(this.context);
      return opened.thread.id;
    });
  }

  async configure(choices: SettingChanges): Promise<boolean> {
    const update = settingsUpdate(choices, this.context, this.applied);
    if (!update) return false;
    const confirmed = Promise.withResolvers<void>();
    this.onSettingsApplied = confirmed.resolve;
    await this.connection.call('thread/settings/update', { threadId: this.context.session?.id, ...update });
    // The server sends no notification for an update that changes nothing.
    await Promise.race([confirmed.promise, delay(SETTINGS_NOTICE_MS)]);
    return true;
  }

  /** Reads all that happened while no host listened, a `/new` in the TUI included. */
  async catchUp(): Promise<void> {
    await this.inOrder(async () => {
      const current = this.context.session?.id;
      const loaded = z
        .object({ data: z.array(z.string()) })
        .parse(await this.connection.call('thread/loaded/list', {})).data;
      const threads = await Promise.all(loaded.map((id) => this.classify(id)));
      const own = threads
        .filter((thread) => this.kinds.get(thread.id) === 'own')
        .sort((a, b) => a.updatedAt - b.updatedAt || a.id.localeCompare(b.id));
      for (const { id, status } of threads)
        if (this.kinds.get(id) === 'child') this.turns.childChanged(id, status.type === 'active');
      if (current) await this.subscribe(current);
      for (const { id } of threads) if (this.kinds.get(id) === 'child') await this.subscribeToChild(id);
      const latest = own.at(-1);
      if (latest && latest.id !== current) await this.switchTo(latest);
    });
    // The requests that a resume sends again follow its reply, and so come before the reply to this.
    await this.connection.call('thread/loaded/list', {});
    await this.inOrder(() => this.approvals.dropAnswered());
  }

  /** Ends the turn, the subagents that it started, and the commands that an interrupt alone leaves running. */
  async interrupt(threadId: string | undefined, turnId: string): Promise<void> {
    const unlessOver = (error: unknown): void => {
      if (!(error instanceof RpcError)) throw error;
    };
    await this.connection.call('turn/interrupt', { threadId, turnId }).catch(unlessOver);
    for (const child of this.turns.busyChildren) {
      const [turn] = turnsPageSchema.parse(
        await this.connection.call('thread/turns/list', { threadId: child, limit: 1 }),
      ).data;
      await this.connection.call('turn/interrupt', { threadId: child, turnId: turn?.id }).catch(unlessOver);
    }
    await this.connection.call('thread/backgroundTerminals/clean', { threadId }).catch(unlessOver);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.checkTimer);
    this.opened?.close();
  }

  private logFailure(method: string, error: unknown): void {
    if (!this.isDisposed && !this.context.isStopping) this.context.log(`Skipped Codex's ${method}`, error);
  }

  /** Where the end of a turn may have been missed, the server is asked for it. */
  private checkTurnSoon(): void {
    const check = async (): Promise<void> => {
      const [threadId, id] = [this.subscribed, this.turns.running];
      await this.catchUp().catch(() => {});
      await this.inOrder(async () => {
        if (!threadId || !id || this.turns.running !== id) return;
        if ((await this.classify(threadId)).status.type !== 'active')
          this.context.atomically(() => this.turns.ended(threadId, { id, status: 'unknown', items: [] }));
      });
    };
    clearTimeout(this.checkTimer);
    this.checkTimer = setTimeout(
      () => check().catch((error) => this.logFailure('end of a turn', error)),
      TURN_END_NOTICE_MS,
    );
  }

  private async subscribe(threadId: string, hasPast = false): Promise<void> {
    try {
      await this.follow(await resumeThread(this.connection, this.context, threadId), true, hasPast);
    } catch (error) {
      // After /new the thread has no file until its first turn, whose status change subscribes again.
      if (!isNotOnDisk(error)) throw error;
    }
  }

  /** Without this a new connection would get neither the subagent's items nor its requests. */
  private async subscribeToChild(threadId: string): Promise<void> {
    const page = { threadId, excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: 'full' } };
    const opened = openedSchema.safeParse(await this.connection.call('thread/resume', page).catch(() => {})).data;
    for (const item of opened?.initialTurnsPage?.data[0]?.items ?? []) {
      this.approvals.trackItem(item);
      this.turns.childItem(threadId, item, item.status !== 'inProgress');
    }
  }

  private async follow(opened: Opened, isOnDisk: boolean, hasPast = false): Promise<void> {
    const { thread, initialTurnsPage } = opened;
    const [latest] = initialTurnsPage?.data ?? [];
    const unread = isOnDisk && latest ? await this.turns.readNewTurns(this.connection, thread.id) : [];
    this.subscribed = thread.id;
    this.context.atomically(() => {
      this.setSession(thread);
      this.noteApplied(opened, false);
      for (const stored of unread) {
        const isRunning = stored.status === 'inProgress' && stored.id === latest?.id;
        const turn = isRunning
          ? {
              ...stored,
              items: [
                ...stored.items,
                ...latest.items.filter(({ id }) => !stored.items.some((item) => item.id === id)),
              ],
            }
          : stored;
        for (const item of turn.items) this.approvals.trackItem(item);
        this.turns.replay(thread.id, turn, hasPast);
      }
      if (this.context.isTurnOpen) this.turns.countTokens();
    });
  }

  private setSession({ id, path }: Thread): void {
    this.kinds.set(id, 'own');
    this.context.emit({
      type: 'session',
      session: { id, cwd: this.context.cwd, transcriptPath: path, hasHistory: false },
    });
  }

  private async switchTo(thread: Thread, hasPast = false): Promise<void> {
    const left = this.subscribed;
    this.subscribed = undefined;
    this.context.atomically(() => {
      this.turns.countTokens();
      this.turns.forgetOpenTurn();
      this.context.emit({ type: 'turn-ended', key: `turn:left:${thread.id}:${Date.now()}`, outcome: 'interrupted' });
      this.turns.note(`The session is now ${thread.id}.`);
      this.setSession(thread);
    });
    if (left) await this.connection.call('thread/unsubscribe', { threadId: left });
    await this.subscribe(thread.id, hasPast);
  }

  private async classify(threadId: string): Promise<Thread> {
    const { thread } = z
      .object({ thread: threadSchema })
      .parse(await this.connection.call('thread/read', { threadId }));
    this.kinds.set(threadId, thread.ephemeral ? 'hidden' : isChild(thread) ? 'child' : 'own');
    return thread;
  }

  private async handle(incoming: Incoming): Promise<void> {
    const { method, id } = incoming;
    if (this.isDisposed) return;
    if (id !== undefined) return this.approvals.add(incoming);
    const params = notificationSchema.safeParse(incoming.params).data;
    if (!params) return this.checkTurnSoon();
    const { threadId, itemId: key, delta: text, item } = params;
    const kind = lookUp(DELTAS, method);
    if (kind && threadId === this.subscribed) return this.context.stream({ key, kind, text });
    if (/delta$/i.test(method)) return;
    if (method === 'serverRequest/resolved' && params.requestId !== undefined)
      return this.approvals.resolved(params.requestId);
    if (method === 'thread/started' && params.thread) return this.threadStarted(params.thread);
    if (method === 'thread/status/changed' && params.threadId)
      return this.statusChanged(params.threadId, params.status?.type);
    if (method === 'account/rateLimits/updated') return noteLimits(this.context, params);
    noteWarning(this.context, method, params);
    if (item) this.approvals.trackItem(item);
    if (threadId === undefined) return;
    if (method === 'thread/tokenUsage/updated') this.context.atomically(() => this.turns.countTokens());
    if (threadId === this.subscribed) this.context.atomically(() => this.handleOwn(method, threadId, params));
    else if (item && this.kinds.get(threadId) === 'child')
      this.turns.childItem(threadId, item, method === 'item/completed');
  }

  private handleOwn(method: string, threadId: string, params: Notification): void {
    const { turn, item, threadSettings } = params;
    noteProgress(this.context, method, params);
    if (method === 'turn/started' && turn) this.turns.started(turn);
    if (method === 'turn/completed' && turn && turn.status !== 'unknown') {
      clearTimeout(this.checkTimer);
      this.approvals.turnEnded();
      this.turns.ended(threadId, turn);
    }
    const refusal = refusalIn(params.run);
    if (refusal) this.turns.promptRefused(refusal);
    if (method === 'thread/settings/updated' && threadSettings) this.noteApplied(threadSettings, true);
    if (item && (method === 'item/started' || method === 'item/completed'))
      this.turns.item(item, method === 'item/completed');
  }

  private async threadStarted(thread: Thread): Promise<void> {
    if (this.kinds.has(thread.id)) return;
    this.kinds.set(thread.id, thread.ephemeral ? 'hidden' : isChild(thread) ? 'child' : 'own');
    if (this.kinds.get(thread.id) === 'own') await this.switchTo(thread, true);
  }

  private async statusChanged(threadId: string, status: string | undefined): Promise<void> {
    const isCurrent = threadId === this.context.session?.id;
    if (isCurrent && this.subscribed !== threadId) await this.subscribe(threadId);
    if (isCurrent && status !== 'active' && this.turns.running) this.checkTurnSoon();
    if (isCurrent) return;
    const wasKnown = this.kinds.has(threadId);
    if (!wasKnown && status === 'notLoaded') return;
    const thread = wasKnown && status !== 'active' ? undefined : await this.classify(threadId).catch(() => undefined);
    const kind = this.kinds.get(threadId);
    if (kind === 'child') this.context.atomically(() => this.turns.childChanged(threadId, status === 'active'));
    // The user went to another thread in the TUI, with /resume.
    if (kind === 'own' && thread) await this.switchTo(thread, !wasKnown);
  }

  /** What was changed in the TUI applies to the next launch too. */
  private noteApplied(applied: Applied, isChange: boolean): void {
    const [model, effort] = [applied.model, applied.effort ?? applied.reasoningEffort].map(
      (value) => tokenSchema.safeParse(value).data,
    );
    this.applied = { model, effort };
    this.onSettingsApplied?.();
    const permissions = changedPermissions(applied, this.context.settings);
    const chosen = isChange || this.context.settings.model !== undefined ? { model, effort } : {};
    this.context.emit(
      { type: 'applied', model, effort },
      { type: 'settings', settings: { ...permissions, ...chosen } },
    );
  }
}
