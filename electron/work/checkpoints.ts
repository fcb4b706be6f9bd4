import { once } from 'node:events';
import { join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { errorData } from '../../shared/errors';
import { MAX_TURN_FILES } from '../../shared/limits';
import type { TurnCheckpoint } from '../../shared/work';
import type { Committed } from '../agents/ledger';
import { isBystander } from '../agents/record';
import type { Supervisor } from '../agents/supervisor';
import { type Serial, serial } from '../platform/serial';
import type { Checkout } from '../workspaces/git/checkout';
import { changedFiles } from '../workspaces/git/diff';
import { emptyTree, keep, resolve } from '../workspaces/git/refs';
import { isSame, objectsOf, type Snapshot } from '../workspaces/git/snapshot';
import type { Work } from './work';

const MAX_CHECKPOINTS = 50;
const MAX_AGE_MS = 30 * 86_400_000;
/** A message that has started no turn by then was a command, and the files may have changed since. */
const HELD_MS = 30_000;
/** A git that hangs must not keep a message from its agent. */
const MAX_HOLD_MS = 30_000;

const AWAY = 'it ran while Muster was away';

/** A change that can be undone: a turn's, or a revert's. */
export interface Checkpoint {
  /** The row that ends the turn. */
  row?: { seq: number; key: string };
  startedAt: number;
  at: number;
  files: number;
  /** The trees of the change as it was made. */
  made: [from: string, to: string];
  /** The two sides of the last undo or redo, so that each brings back whatever the other overwrote. */
  before: Snapshot;
  after: Snapshot;
  undoneAt?: number;
  /** Who else worked in the folder, as known at its end. They may since be gone, or have no checkpoint to show it. */
  alongside?: string[];
}

/** Its JSON is a stored format. */
export interface History {
  /** Oldest first. */
  list: Checkpoint[];
  /** HEAD when the agent first started. */
  start?: string;
  /** The files when it was last known not to work. */
  idle?: { snapshot: Snapshot; at: number };
  /** The files at the start of its open turn, or why they are not known. */
  open?: { snapshot: Snapshot; at: number } | { reason: string };
}

declare module '../store/store' {
  interface AgentData {
    checkpoints: History;
  }
}

interface Watch {
  inTurn: Serial;
  heldAt?: number;
  turn?: { hasActed: boolean };
}

const objectsIn = ({ list, idle, open }: History): string[] => [
  ...list.flatMap(({ made, before, after }) => [...made, ...objectsOf(before), ...objectsOf(after)]),
  ...objectsOf(idle?.snapshot),
  ...objectsOf(open && 'snapshot' in open ? open.snapshot : undefined),
];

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

  inTurn<Result>(agent: Supervisor, work: () => Promise<Result>): Promise<Result> {
    return this.watchOf(agent).inTurn(work);
  }

  saved(agent: Supervisor): Promise<void> {
    return this.inTurn(agent, async () => {});
  }

  /** Saves the files of an agent that is not working. */
  rest(agent: Supervisor): Promise<void> {
    return this.later(agent, async () => {
      const checkout = await this.work.checkoutOf(agent);
      if (!checkout || agent.record.state.turn) return;
      const idle = { snapshot: await checkout.snapshot(), at: Date.now() };
      const start =
        this.history(agent).start ?? (await resolve(checkout.git, 'HEAD')) ?? (await emptyTree(checkout.git));
      await this.store(agent, checkout, { idle, start });
    });
  }

  async hold(agent: Supervisor): Promise<void> {
    if (isBystander(agent.record)) return;
    await Promise.race([this.rest(agent), once(AbortSignal.timeout(MAX_HOLD_MS), 'abort')]);
    this.watchOf(agent).heldAt = Date.now();
  }

  follow(agent: Supervisor, { turns, rows }: Committed): void {
    const watch = this.watchOf(agent);
    for (const event of turns) {
      const wasAway = agent.isRecovering || event.at < this.hostStartedAt;
      if (event.type === 'ended') void this.later(agent, () => this.close(agent, event.key, wasAway));
      else {
        // Only tool rows show that a turn has begun to change files.
        const turn = { hasActed: Date.now() - (watch.heldAt ?? 0) < HELD_MS || !agent.provider.info.can.transcript };
        Object.assign(watch, { turn, heldAt: undefined });
        void this.later(agent, () => this.open(agent, turn, wasAway));
      }
    }
    if (watch.turn && rows.some(({ kind }) => kind === 'tool')) watch.turn.hasActed = true;
  }

  /** For use inside `inTurn`. The refs come first, so that nothing stored is ever left to git's garbage collection. */
  async store(agent: Supervisor, { git }: Checkout, change: Partial<History>): Promise<void> {
    if (agent.isDisposed) return;
    const { id } = agent.record;
    const before = this.history(agent);
    const all = change.list ?? before.list;
    const list = all.slice(-MAX_CHECKPOINTS).filter(({ at }) => Date.now() - at < MAX_AGE_MS);
    const after = { ...before, ...change, list };
    await keep(git, id, objectsIn(after), objectsIn(before));
    if (agent.isDisposed) return;
    this.work.store.saveAgentData(id, 'checkpoints', after);
    for (const { row } of all.filter((each) => !list.includes(each)))
      if (row) this.mark(agent, row.key, { state: 'none', reason: 'it is too old' });
  }

  mark(agent: Supervisor, key: string, checkpoint: TurnCheckpoint, more?: { files: string[] }): void {
    const body = agent.ledger.findRow(key);
    if (body?.kind === 'turn') agent.ledger.apply({ type: 'row', key, body: { ...body, ...more, checkpoint } });
  }

  /** The other agents that changed files in the same folder while this turn ran. */
  overlapping(agent: Supervisor, { startedAt, at, alongside = [] }: Checkpoint): string[] {
    const names = this.work.survey.neighbours(agent).flatMap((other) => {
      const { list } = this.history(other);
      const isStillAtIt = (other.record.state.turn?.startedAt ?? at) < at;
      const didOverlap = list.some((its) => its.row && its.startedAt < at && its.at > startedAt);
      return other !== agent && !other.provider.isPersonal && (isStillAtIt || didOverlap) ? other.record.name : [];
    });
    return [...new Set([...alongside, ...names])];
  }

  async pruneAll(): Promise<void> {
    for (const agent of this.work.roster.all())
      if (Date.now() - (this.history(agent).list[0]?.at ?? Date.now()) > MAX_AGE_MS)
        await this.later(agent, async () => this.store(agent, await this.work.requireCheckout(agent), {}));
  }

  private watchOf(agent: Supervisor): Watch {
    const watch = this.watches.get(agent) ?? { inTurn: serial() };
    this.watches.set(agent, watch);
    return watch;
  }

  private later(agent: Supervisor, work: () => Promise<void>): Promise<void> {
    return this.work.inBackground(this.inTurn(agent, async () => (agent.isDisposed ? undefined : work())));
  }

  /** A start that was not held is saved all the same if no tool has run by then, and is otherwise the last idle state. */
  private async open(agent: Supervisor, turn: { hasActed: boolean }, wasAway: boolean): Promise<void> {
    const checkout = await this.work.checkoutOf(agent);
    if (!checkout) return;
    const fresh = turn.hasActed || wasAway ? undefined : await checkout.snapshot().catch(() => undefined);
    await nextTick();
    const start = fresh && !turn.hasActed ? { snapshot: fresh, at: Date.now() } : this.history(agent).idle;
    await this.store(agent, checkout, { open: wasAway ? { reason: AWAY } : start });
  }

  private async close(agent: Supervisor, key: string, wasAway: boolean): Promise<void> {
    const none = (reason: string): void => this.mark(agent, key, { state: 'none', reason });
    try {
      const checkout = await this.work.checkoutOf(agent);
      if (!checkout) return;
      const after = await checkout.snapshot();
      const at = Date.now();
      const { list, open = { reason: 'its start was not saved' } } = this.history(agent);
      const resting = { open: undefined, idle: { snapshot: after, at } };
      const seq = agent.ledger.seqOf(key);
      if (wasAway || 'reason' in open || seq === undefined || isSame(open.snapshot, after)) {
        if (wasAway || 'reason' in open) none('reason' in open && !wasAway ? open.reason : AWAY);
        return await this.store(agent, checkout, resting);
      }
      const before = open.snapshot;
      const changed = await changedFiles(checkout.git, before.tree, after.tree);
      const checkpoint: Checkpoint = {
        row: { seq, key },
        startedAt: open.at,
        at,
        files: changed.length,
        made: [before.tree, after.tree],
        before,
        after,
      };
      checkpoint.alongside = this.overlapping(agent, checkpoint);
      await this.store(agent, checkout, { ...resting, list: [...list, checkpoint] });
      const files = changed
        .flatMap(({ path, status }) => (status === 'deleted' ? [] : join(checkout.root, path)))
        .slice(0, MAX_TURN_FILES);
      const isAllItsOwn = this.overlapping(agent, checkpoint).length === 0;
      this.mark(agent, key, { state: 'saved', files: changed.length }, isAllItsOwn ? { files } : undefined);
    } catch (error) {
      none(errorData(error).message);
      throw error;
    }
  }
}
