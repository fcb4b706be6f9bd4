import { setImmediate as nextTick } from 'node:timers/promises';
import type { Row } from '../../../shared/contract/agents/transcript';
import type { TurnCheckpoint } from '../../../shared/contract/checkpoints/schemas';
import { errorData } from '../../../shared/contract/errors';
import type { Committed } from '../../agents/agent-store';
import type { Supervisor } from '../../agents/supervisor';
import { type Checkout, parentsOf } from '../../git/checkout';
import { emptyTree } from '../../git/refs';
import { changedSubmodules } from '../../git/restore';
import type { Git } from '../../git/run';
import type { Snapshot, SubmoduleChange } from '../../git/snapshot';
import { type Serial, serial } from '../../platform/serial';
import { forkOf } from '../worktrees/fork';
import type { Work } from '../worktrees/work';
import { type Checkpoint, checkpointsOwner, type History, objectsIn, type TurnStart } from './checkpoint';
import { withEditsBetween, withIntakes } from './turn-changes';
import { checkpointOfTurn, intakesSince } from './turn-checkpoint';

const MAX_CHECKPOINTS = 50;
const MAX_AGE_MS = 30 * 86_400_000;
/** Keys that have started no turn by then were not a prompt, and the files may have changed since. */
const HELD_MS = 5000;

const AWAY = { reason: 'it began while Muster was away' };
const LATE = { reason: 'it began to change files before they had been saved' };

interface Turn {
  hasActed: boolean;
  start?: TurnStart;
}

interface Watch {
  /** The starts and ends of its turns are handled in the order that they came. */
  inOrder: Serial;
  /** Saved for the turn that is about to start. Once its message `isSent`, that turn is the next one. */
  held?: { start: TurnStart; at: number; isSent?: boolean };
  turn?: Turn;
  keeping?: Promise<void>;
}

/** What an agent in place is compared with: its folder's files as they would be without its turns. */
interface Baseline {
  key: string;
  submodules: SubmoduleChange[];
  tree(git: Git): Promise<string>;
}

const isCurrent = ({ at }: Checkpoint): boolean => Date.now() - at < MAX_AGE_MS;

/** Saves each agent's files before and after its turns. */
export class Checkpoints {
  private readonly work: Work;
  private readonly watches = new WeakMap<Supervisor, Watch>();
  private readonly hostStartedAt = Date.now();

  constructor(work: Work) {
    this.work = work;
  }

  history({ record }: Supervisor): History {
    return this.work.store.agentData(record.id, 'checkpoints') ?? { list: [] };
  }

  filesRead(agent: Supervisor): Promise<void> {
    return this.watchOf(agent).inOrder(() => {});
  }

  async saved(agent: Supervisor): Promise<void> {
    await this.filesRead(agent);
    await this.watchOf(agent).keeping;
  }

  /** Saves the files for a turn that is about to start, however long that takes. */
  hold(agent: Supervisor): Promise<void> {
    const watch = this.watchOf(agent);
    if (agent.record.mirror) return Promise.resolve();
    return this.later(agent, async () => {
      watch.held = undefined;
      const start = await this.rest(agent, () => watch.turn === undefined);
      if (start && !watch.turn) watch.held = { start, at: Date.now() };
    });
  }

  /** Muster is about to change the files, so what was saved for a message that has not gone is out of date. */
  dropHeld(agent: Supervisor): void {
    const watch = this.watchOf(agent);
    if (!watch.held?.isSent) watch.held = undefined;
  }

  follow(agent: Supervisor, { turns, rows }: Committed): void {
    const watch = this.watchOf(agent);
    for (const row of rows) this.followMessage(agent, row);
    for (const [index, event] of turns.entries()) {
      const wasAway = agent.isRecovering || event.at < this.hostStartedAt;
      // An end that only this host has found out may lie far back, so any of the files may be the user's.
      const endedAt = !wasAway ? Date.now() : event.at < this.hostStartedAt ? event.at : 0;
      if (event.type === 'ended') this.turnEnded(agent, event.key, endedAt);
      else this.turnStarted(agent, wasAway, turns[index + 1] !== undefined);
    }
    if (watch.turn && rows.some((row) => row.kind === 'tool' && !row.job)) watch.turn.hasActed = true;
  }

  /** Nothing for a shell, whose changes are the user's, and before the files have first been saved. */
  baselineOf(agent: Supervisor, present: Snapshot): Baseline | undefined {
    const { baseline, idle, list, unread = [] } = this.history(agent);
    if (!baseline || !idle) return undefined;
    const isInTurn = agent.record.state.turn !== undefined || unread.length > 0;
    const from = isInTurn ? present.tree : idle.snapshot.tree;
    const steps = [...list, ...(isInTurn ? [{ before: idle.snapshot, after: present }] : [])];
    const own = new Set(steps.flatMap(({ before, after }) => changedSubmodules(before, after)));
    return {
      key: `${baseline} ${from}`,
      submodules: present.submodules?.filter(({ path }) => own.has(path)) ?? [],
      tree: (git) => withEditsBetween(git, baseline, from, present.tree),
    };
  }

  /** Stores an undo, a redo or a revert, which counts as the agent's own change. */
  record(
    agent: Supervisor,
    checkout: Checkout,
    checkpoint: Checkpoint,
    present: Snapshot,
    result?: Snapshot,
  ): Promise<void> {
    return this.watchOf(agent).inOrder(async () => {
      const idle = { snapshot: result ?? present, at: Date.now(), heads: this.history(agent).idle?.heads };
      const baseline = await this.baselineAt(agent, checkout, present);
      const others = this.history(agent).list.filter(({ at }) => at !== checkpoint.at);
      await this.store(agent, checkout, { idle, baseline, list: [...others, checkpoint].sort((a, b) => a.at - b.at) });
    });
  }

  /** A time that no checkpoint of the agent's has as its id. */
  nextId(agent: Supervisor): number {
    return Math.max(Date.now(), (this.history(agent).list.at(-1)?.at ?? 0) + 1);
  }

  mark(agent: Supervisor, key: string, checkpoint: TurnCheckpoint, more?: { files: string[] }): void {
    const body = agent.ledger.findRow(key);
    if (body?.kind === 'turn') agent.ledger.apply({ type: 'row', key, body: { ...body, ...more, checkpoint } });
  }

  /** The last host may have died between the end of a turn and reading its files. */
  recover(): void {
    for (const agent of this.work.roster.all())
      for (const { key, start, endedAt } of this.history(agent).unread ?? [])
        void this.later(agent, () => this.close(agent, { hasActed: true, start }, key, endedAt));
  }

  /** Drops the checkpoints that are too old, those of archived agents too. */
  async pruneAll(): Promise<void> {
    const { store, roster, checkouts } = this.work;
    for (const [id, history] of store.allAgentData('checkpoints')) {
      if (history.list.every(isCurrent) || this.work.isDisposed) continue;
      const agent = roster.get(id);
      if (agent) this.save(agent, {});
      else if (store.archivedAgents(id).length > 0)
        store.saveAgentData(id, 'checkpoints', { ...history, list: history.list.filter(isCurrent) });
      await checkouts.store.keep(checkpointsOwner(id), undefined, () => this.objectsOf(id));
    }
  }

  objectsOf(agentId: string): string[] {
    return objectsIn(this.work.store.agentData(agentId, 'checkpoints') ?? { list: [] });
  }

  private watchOf(agent: Supervisor): Watch {
    const watch = this.watches.get(agent) ?? { inOrder: serial() };
    this.watches.set(agent, watch);
    return watch;
  }

  private later(agent: Supervisor, work: () => Promise<void>): Promise<void> {
    return this.work.inBackground(this.watchOf(agent).inOrder(() => (agent.isDisposed ? undefined : work())));
  }

  private followMessage(agent: Supervisor, row: Row): void {
    const watch = this.watchOf(agent);
    if (row.kind !== 'message' || watch.turn || agent.record.state.turn) return;
    const { state } = row.receipt;
    // A command of the CLI's may start no turn, and a shell tells of one only if its prompt does.
    if (state === 'sent' && watch.held && agent.provider.kind !== 'shell' && !/^\s*\//.test(row.text)) {
      watch.held.isSent = true;
      this.save(agent, { open: watch.held.start });
    }
    if (state !== 'failed' && state !== 'uncertain') return;
    watch.held = undefined;
    if (this.history(agent).open) this.save(agent, { open: undefined });
  }

  /** A start that was not held for its message is saved now, and counts only if no tool has run by the time that is done. */
  private turnStarted(agent: Supervisor, wasAway: boolean, endsAtOnce: boolean): void {
    const watch = this.watchOf(agent);
    const { held } = watch;
    // A shell's command is told as a turn only when it exits, and nothing shows when one at a prompt begins to act.
    const isCommand = endsAtOnce && agent.provider.kind === 'shell' && agent.record.settings.args.length > 0;
    const recent = held && (isCommand || Date.now() - held.at < HELD_MS) ? held.start : LATE;
    const turn: Turn = { hasActed: endsAtOnce || !agent.provider.info.can.transcript };
    turn.start = wasAway
      ? (this.history(agent).open ?? AWAY)
      : held?.isSent
        ? held.start
        : turn.hasActed
          ? recent
          : undefined;
    Object.assign(watch, { turn, held: undefined });
    if (this.history(agent).idle) this.save(agent, { open: turn.start ?? AWAY });
    if (turn.start) return;
    void this.later(agent, async () => {
      turn.start = (await this.rest(agent, () => !turn.hasActed)) ?? recent;
      if (watch.turn === turn && this.history(agent).idle) this.save(agent, { open: turn.start });
    });
  }

  private turnEnded(agent: Supervisor, key: string, endedAt: number): void {
    const watch = this.watchOf(agent);
    const { idle, open = AWAY, unread = [] } = this.history(agent);
    const turn = watch.turn ?? { hasActed: true, start: open };
    turn.hasActed = true;
    watch.turn = undefined;
    if (idle) this.save(agent, { open: undefined, unread: [...unread, { key, start: turn.start ?? LATE, endedAt }] });
    void this.later(agent, () => this.close(agent, turn, key, endedAt));
  }

  /** Saves the files of an agent that is not working. Nothing outside git, or unless it `isStillIdle` before and after. */
  private async rest(agent: Supervisor, isStillIdle: () => boolean): Promise<TurnStart | undefined> {
    try {
      const checkout = await this.work.checkoutOf(agent);
      if (!checkout || !isStillIdle()) return undefined;
      const state = await checkout.state();
      await nextTick();
      if (!isStillIdle()) return undefined;
      const idle = { snapshot: state.snapshot, at: Date.now(), heads: parentsOf(state) };
      const start = this.history(agent).start ?? state.head ?? (await emptyTree(checkout.storeGit));
      const baseline = await this.baselineAt(agent, checkout, state.snapshot);
      void this.work.inBackground(this.store(agent, checkout, { idle, start, baseline }));
      return idle;
    } catch (error) {
      return { reason: errorData(error).message };
    }
  }

  private async baselineAt(agent: Supervisor, checkout: Checkout, present: Snapshot): Promise<string | undefined> {
    if (agent.provider.kind === 'shell' || this.work.worktrees.around(agent.record.cwd)) return undefined;
    const { idle, baseline, start } = this.history(agent);
    if (!idle) return present.tree;
    const git = checkout.storeGit;
    // With no record of what changed between its turns, all since its first commit counts.
    const known = baseline ?? (await forkOf(git, parentsOf(await checkout.state()), start)).tree;
    return withEditsBetween(git, known, idle.snapshot.tree, present.tree);
  }

  private async close(agent: Supervisor, turn: Turn, key: string, endedAt: number): Promise<void> {
    const { start = LATE } = turn;
    const none = (reason: string): void => this.mark(agent, key, { state: 'none', reason });
    const unread = (): History['unread'] => this.history(agent).unread?.filter((other) => other.key !== key);
    try {
      const checkout = await this.work.checkoutOf(agent);
      if (!checkout) return;
      const state = await checkout.state();
      const { idle: last, baseline: known } = this.history(agent);
      const idle = { snapshot: state.snapshot, at: this.nextId(agent), heads: parentsOf(state) };
      const since = 'reason' in start ? last : start;
      const intakes = since ? await intakesSince(this.work, agent, checkout, since, idle.heads) : [];
      const baseline = known && (await withIntakes(checkout.storeGit, known, intakes, idle.snapshot.tree));
      const made =
        'reason' in start
          ? undefined
          : await checkpointOfTurn(this.work, agent, checkout, { start, end: idle, intakes, key, endedAt });
      const list = [...this.history(agent).list, ...(made ? [made.checkpoint] : [])];
      this.work.store.db.transaction(() => {
        this.save(agent, { idle, baseline, list, unread: unread() });
        if ('reason' in start) none(start.reason);
        if (made) this.mark(agent, key, { state: 'saved', files: made.checkpoint.files }, made.own);
      });
      void this.work.inBackground(this.store(agent, checkout, {}));
    } catch (error) {
      if (!this.work.isDisposed) none(errorData(error).message);
      throw error;
    } finally {
      if (!agent.isDisposed && this.history(agent).unread?.some((other) => other.key === key))
        this.save(agent, { unread: unread() });
      this.work.survey.soon(agent);
    }
  }

  /** Resolves once the store has its own copy of the objects. Until then its grace for new ones keeps them. */
  private store(agent: Supervisor, { storeGit }: Checkout, change: Partial<History>): Promise<void> {
    if (agent.isDisposed) return Promise.resolve();
    const { id } = agent.record;
    this.save(agent, change);
    const keeping = this.work.checkouts.store.keep(checkpointsOwner(id), storeGit, () => this.objectsOf(id));
    this.watchOf(agent).keeping = keeping.catch(() => {});
    return keeping;
  }

  private save(agent: Supervisor, change: Partial<History>): void {
    if (agent.isDisposed) return;
    const history = { ...this.history(agent), ...change };
    const list = history.list.slice(-MAX_CHECKPOINTS).filter(isCurrent);
    this.work.store.saveAgentData(agent.record.id, 'checkpoints', { ...history, list });
    for (const { row } of history.list.filter((each) => !list.includes(each)))
      if (row) this.mark(agent, row.key, { state: 'none', reason: 'it is too old' });
  }
}
