import { setImmediate as nextTick } from 'node:timers/promises';
import type { Row } from '../../../shared/contract/agents/transcript';
import { errorData } from '../../../shared/contract/errors';
import type { Committed } from '../../agents/agent-events';
import type { AgentHandle } from '../../agents/handle';
import { messageKey } from '../../agents/transcript';
import type { Lifetime } from '../../core/lifetime';
import { type Checkout, parentsOf } from '../../git/checkout';
import { emptyTree } from '../../git/refs';
import type { Snapshot } from '../../git/snapshot';
import { type Serial, serial } from '../../platform/serial';
import type { WorkingCopies, WorkingCopy } from '../worktrees/working-copy';
import type { AgentObjects } from './agent-objects';
import type { Checkpoint, History, TurnStart } from './checkpoint';
import { baselineAt, buildCheckpoint, incomingSince } from './checkpoint-builder';
import { type CheckpointHistory, markTurnRow } from './history';
import { withIncoming } from './turn-changes';

/** Keys that have started no turn within this time were not a prompt, and the files may have changed since. */
const PRE_TURN_VALID_MS = 5000;

const MISSED = { reason: 'it began while Muster was not running' };
const TOO_LATE = { reason: 'it began to change files before they had been saved' };

interface Deps {
  lifetime: Lifetime;
  workingCopies: WorkingCopies;
  history: CheckpointHistory;
  objects: AgentObjects;
}

interface Turn {
  /** It may have changed files, so it is too late to snapshot its start. */
  hasActed: boolean;
  start?: TurnStart;
}

interface Tracking {
  /** Handles the starts and ends of the agent's turns in the order that they came. */
  inOrder: Serial;
  /** The snapshot for a turn that is about to start. Once its message `isSent`, it belongs to the next turn. */
  preTurn?: { start: TurnStart; at: number; isSent?: boolean };
  turn?: Turn;
  keepingObjects?: Promise<void>;
}

/** A shell that was started with a command, which begins its work at once. */
export const runsOneCommand = ({ record }: AgentHandle): boolean =>
  record.kind === 'shell' && record.settings.args.length > 0;

/** Snapshots each agent's files before and after its turns. */
export class Checkpoints {
  readonly history: CheckpointHistory;
  readonly objects: AgentObjects;
  private readonly lifetime: Lifetime;
  private readonly workingCopies: WorkingCopies;
  private readonly tracking = new WeakMap<AgentHandle, Tracking>();
  private readonly hostStartedAt = Date.now();

  constructor({ lifetime, workingCopies, history, objects }: Deps) {
    this.history = history;
    this.objects = objects;
    this.lifetime = lifetime;
    this.workingCopies = workingCopies;
  }

  /** Resolves once the files have been read for each turn that has started or ended. */
  waitUntilRead(agent: AgentHandle): Promise<void> {
    return this.trackingOf(agent).inOrder(() => {});
  }

  /** Resolves once those snapshots are also safe in the snapshot store. */
  async waitUntilStored(agent: AgentHandle): Promise<void> {
    await this.waitUntilRead(agent);
    await this.trackingOf(agent).keepingObjects;
  }

  /** Snapshots the files for a turn that is about to start, however long that takes. It never rejects. */
  saveBeforeTurn(agent: AgentHandle): Promise<void> {
    const tracking = this.trackingOf(agent);
    if (agent.record.kind === 'mirror') return Promise.resolve();
    return this.enqueue(agent, async () => {
      tracking.preTurn = undefined;
      const start = await this.snapshotWhileIdle(agent, () => tracking.turn === undefined);
      if (start && !tracking.turn) tracking.preTurn = { start, at: Date.now() };
    });
  }

  /** Muster is about to change the files, so a snapshot for a message that has not been sent is out of date. */
  discardPreTurn(agent: AgentHandle): void {
    const tracking = this.trackingOf(agent);
    if (!tracking.preTurn?.isSent) tracking.preTurn = undefined;
  }

  onCommitted(agent: AgentHandle, { turns, rows }: Committed): void {
    if (agent.record.kind === 'mirror') return;
    const tracking = this.trackingOf(agent);
    for (const row of rows) this.onRow(agent, row, turns.length > 0);
    for (const [index, event] of turns.entries()) {
      const wasMissed = agent.isRecovering || event.at < this.hostStartedAt;
      // If recovery has only just found a turn ended, it may have ended long ago, and any edit may be the user's.
      const endedAt = !wasMissed ? Date.now() : event.at < this.hostStartedAt ? event.at : 0;
      if (event.type === 'ended') this.onTurnEnded(agent, event.key, endedAt);
      else this.onTurnStarted(agent, wasMissed, turns[index + 1] !== undefined);
    }
    if (tracking.turn && rows.some((row) => row.kind === 'tool' && !row.job)) tracking.turn.hasActed = true;
  }

  /** Stores the checkpoint of an undo, a redo or a revert, which counts as the agent's own change. */
  saveRewrite(
    copy: WorkingCopy,
    checkout: Checkout,
    checkpoint: Checkpoint,
    present: Snapshot,
    result?: Snapshot,
  ): Promise<void> {
    const { history } = this;
    const { agent } = copy;
    return this.trackingOf(agent).inOrder(async () => {
      const idle = { snapshot: result ?? present, at: Date.now(), heads: history.of(agent).idle?.heads };
      const baseline = await baselineAt(history, copy, checkout, present);
      const others = history.of(agent).list.filter(({ at }) => at !== checkpoint.at);
      await this.store(agent, checkout, { idle, baseline, list: [...others, checkpoint].sort((a, b) => a.at - b.at) });
    });
  }

  /** The last host may have died between the end of a turn and reading its files. Call it before agents recover. */
  recover(): void {
    for (const { agent } of this.workingCopies.all())
      for (const { key, start, endedAt } of this.history.of(agent).unread ?? [])
        void this.enqueue(agent, () => this.saveAfterTurn(agent, { hasActed: true, start }, key, endedAt));
  }

  private trackingOf(agent: AgentHandle): Tracking {
    const tracking = this.tracking.get(agent) ?? { inOrder: serial() };
    this.tracking.set(agent, tracking);
    return tracking;
  }

  private enqueue(agent: AgentHandle, step: () => Promise<void>): Promise<void> {
    return this.lifetime.inBackground(this.trackingOf(agent).inOrder(() => (agent.isDisposed ? undefined : step())));
  }

  /** `hasTurn` says that a turn started or ended in the same commit. That turn needs the message's snapshot. */
  private onRow(agent: AgentHandle, row: Row, hasTurn: boolean): void {
    const { history } = this;
    const tracking = this.trackingOf(agent);
    if (row.kind !== 'message' || tracking.turn || agent.record.state.turn) return;
    const { state } = row.receipt;
    // A slash command may start no turn, and a shell reports one only if its prompt is set up to.
    if (state === 'sent' && tracking.preTurn && agent.record.kind === 'agent' && !/^\s*\//.test(row.text)) {
      tracking.preTurn.isSent = true;
      history.update(agent, { open: tracking.preTurn.start });
    }
    if (hasTurn || (state !== 'failed' && state !== 'uncertain')) return;
    tracking.preTurn = undefined;
    if (!history.of(agent).open) return;
    // The agent may have acted on the message before the last host heard of a turn.
    if (state === 'uncertain' && agent.isRecovering) this.onTurnEnded(agent, messageKey(row.receipt.id), 0);
    else history.update(agent, { open: undefined });
  }

  /** Without a snapshot from before its message, one is taken now. That counts only if no tool has run by its end. */
  private onTurnStarted(agent: AgentHandle, wasMissed: boolean, endsAtOnce: boolean): void {
    const { history } = this;
    const tracking = this.trackingOf(agent);
    const { preTurn } = tracking;
    // A shell's one command is reported as a turn only when it exits, so the snapshot from its launch stays valid.
    const isValid = preTurn && ((endsAtOnce && runsOneCommand(agent)) || Date.now() - preTurn.at < PRE_TURN_VALID_MS);
    const fallback = isValid ? preTurn.start : TOO_LATE;
    // Nothing shows when a command at a shell's prompt begins to change files.
    const turn: Turn = { hasActed: endsAtOnce || agent.record.kind === 'shell' };
    if (wasMissed) turn.start = history.of(agent).open ?? MISSED;
    else if (preTurn?.isSent) turn.start = preTurn.start;
    else if (turn.hasActed) turn.start = fallback;
    Object.assign(tracking, { turn, preTurn: undefined });
    if (history.of(agent).idle) history.update(agent, { open: turn.start ?? MISSED });
    if (turn.start) return;
    void this.enqueue(agent, async () => {
      turn.start = (await this.snapshotWhileIdle(agent, () => !turn.hasActed)) ?? fallback;
      if (tracking.turn === turn && history.of(agent).idle) history.update(agent, { open: turn.start });
    });
  }

  private onTurnEnded(agent: AgentHandle, key: string, endedAt: number): void {
    const { history } = this;
    const tracking = this.trackingOf(agent);
    const { idle, open = MISSED, unread = [] } = history.of(agent);
    const turn = tracking.turn ?? { hasActed: true, start: open };
    turn.hasActed = true;
    tracking.turn = undefined;
    if (idle)
      history.update(agent, { open: undefined, unread: [...unread, { key, start: turn.start ?? TOO_LATE, endedAt }] });
    void this.enqueue(agent, () => this.saveAfterTurn(agent, turn, key, endedAt));
  }

  /** Undefined outside git, and unless the agent `isStillIdle` both before and after the snapshot. */
  private async snapshotWhileIdle(agent: AgentHandle, isStillIdle: () => boolean): Promise<TurnStart | undefined> {
    const { history, lifetime } = this;
    const copy = this.workingCopies.of(agent);
    try {
      const checkout = await copy.findCheckout();
      if (!checkout || !isStillIdle()) return undefined;
      const state = await checkout.state();
      await nextTick();
      if (!isStillIdle()) return undefined;
      const idle = { snapshot: state.snapshot, at: Date.now(), heads: parentsOf(state) };
      const start = history.of(agent).start ?? state.head ?? (await emptyTree(checkout.storeGit));
      const baseline = await baselineAt(history, copy, checkout, state.snapshot);
      void lifetime.inBackground(this.store(agent, checkout, { idle, start, baseline }));
      return idle;
    } catch (error) {
      return { reason: errorData(error).message };
    }
  }

  private async saveAfterTurn(agent: AgentHandle, turn: Turn, key: string, endedAt: number): Promise<void> {
    const { history, lifetime } = this;
    const copy = this.workingCopies.of(agent);
    const { start = TOO_LATE } = turn;
    const markUnsaved = (reason: string): void => markTurnRow(agent, key, { state: 'none', reason });
    const otherUnread = (): History['unread'] => history.of(agent).unread?.filter((other) => other.key !== key);
    try {
      const checkout = await copy.findCheckout();
      if (!checkout) return;
      const state = await checkout.state();
      const { idle: last, baseline: known } = history.of(agent);
      const idle = { snapshot: state.snapshot, at: history.nextId(agent), heads: parentsOf(state) };
      const since = 'reason' in start ? last : start;
      const incoming = since ? await incomingSince(copy, checkout, since, idle.heads) : [];
      const baseline = known && (await withIncoming(checkout.storeGit, known, incoming, idle.snapshot.tree));
      const built =
        'reason' in start
          ? undefined
          : await buildCheckpoint(history, copy, checkout, { start, end: idle, incoming, key, endedAt });
      const list = [...history.of(agent).list, ...(built ? [built.checkpoint] : [])];
      agent.commit(() => {
        history.update(agent, { idle, baseline, list, unread: otherUnread() });
        if ('reason' in start) markUnsaved(start.reason);
        if (built) markTurnRow(agent, key, { state: 'saved', files: built.checkpoint.files }, built.own);
      });
      void lifetime.inBackground(this.store(agent, checkout, {}));
    } catch (error) {
      if (!lifetime.isClosed) markUnsaved(errorData(error).message);
      throw error;
    } finally {
      if (!agent.isDisposed && history.of(agent).unread?.some((other) => other.key === key))
        history.update(agent, { unread: otherUnread() });
      copy.markChanged();
    }
  }

  /** Resolves once the snapshot store has its own copy of the objects. Until then a sweep spares them for being new. */
  private store(agent: AgentHandle, { storeGit }: Checkout, fields: Partial<History>): Promise<void> {
    if (agent.isDisposed) return Promise.resolve();
    this.history.update(agent, fields);
    const keeping = this.history.keepObjects(agent.record.id, storeGit);
    this.trackingOf(agent).keepingObjects = keeping.catch(() => {});
    return keeping;
  }
}
