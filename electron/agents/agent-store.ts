import { liveView, Staged } from '../store/staged';
import type { Store } from '../store/store';
import type { AgentChange, Committed } from './agent-events';
import { DriverState, type StoredDriverState } from './driver-state';
import { type AgentRecord, recordSchema } from './record';

interface Listeners {
  /** Called inside the transaction. */
  onChange(change: AgentChange): void;
  onCommitted(committed: Committed): void;
}

/** One agent's record and its commits. Nobody outside a transaction sees or hears of a change before it has committed. */
export class AgentStore {
  /** Read-only, and always current. */
  readonly record: Readonly<AgentRecord>;
  readonly driverState: DriverState;
  isClosed = false;
  private readonly store: Store;
  private readonly listeners: Listeners;
  private readonly staged: Staged<AgentRecord>;
  private open: Committed | undefined;

  constructor(record: AgentRecord, driverState: StoredDriverState, store: Store, listeners: Listeners) {
    this.store = store;
    this.listeners = listeners;
    this.staged = new Staged(store.db, record, (changed) =>
      store.agents.update(changed, store.records.stringify(recordSchema, changed)),
    );
    this.record = liveView(() => this.staged.value);
    this.driverState = new DriverState(record.id, store, driverState);
  }

  /** Makes all that `change` does one transaction. `afterwards` runs once that has committed. */
  commit(change: () => void, afterwards?: () => void): void {
    // The next host finishes what was under way when this one closed.
    if (this.isClosed) return;
    const { db } = this.store;
    db.transaction(() => {
      if (afterwards) db.afterCommit(afterwards);
      if (this.open) return change();
      const committed: Committed = { rows: [], notifications: [], turns: [] };
      this.driverState.begin();
      this.open = committed;
      try {
        change();
      } finally {
        this.open = undefined;
      }
      this.driverState.save();
      db.afterCommit(() => this.listeners.onCommitted(committed));
    });
  }

  /** For a change of one step, which cannot fail half-way and so needs no transaction of its own inside another. */
  step(change: () => void): void {
    if (this.open) change();
    else this.commit(change);
  }

  set(fields: Partial<AgentRecord>): void {
    this.step(() => {
      const { value } = this.staged;
      const isChanged = Object.entries(fields).some(([key, field]) => value[key as keyof AgentRecord] !== field);
      if (isChanged) this.staged.set({ ...value, ...fields });
    });
  }

  /** Lets features add to the transaction. */
  emit(change: AgentChange): void {
    this.step(() => this.listeners.onChange(change));
  }

  /** Adds to what listeners get once the commit is done. */
  collect<Kind extends keyof Committed>(kind: Kind, item: Committed[Kind][number]): void {
    this.step(() => {
      const items: unknown[] = this.open?.[kind] ?? [];
      items.push(item);
      this.store.db.onRollback(() => items.pop());
    });
  }
}
