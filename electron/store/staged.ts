// Stored state that is also kept in memory. A change is a draft until its transaction commits.
import { freeze } from 'immer';
import type { Database } from './database';

/** One value. It is frozen, so `set` is the only way to change it. */
export class Staged<Value> {
  private readonly db: Database;
  private readonly write: (value: Value) => void;
  private committed: Value;
  private draft: { value: Value } | undefined;

  /** `write` stores the value. It runs once in each transaction that changed it. */
  constructor(db: Database, stored: Value, write: (value: Value) => void) {
    this.db = db;
    this.committed = freeze(stored, true);
    this.write = write;
  }

  /** Inside the transaction that changed it, this is the draft. */
  get value(): Value {
    return this.draft ? this.draft.value : this.committed;
  }

  set(value: Value): void {
    const { db, draft: before } = this;
    if (value === this.value) return;
    if (!db.isInTransaction) return db.transaction(() => this.set(value));
    this.draft = { value: freeze(value, true) };
    db.onRollback(() => {
      this.draft = before;
    });
    if (before) return;
    db.join({
      save: () => this.write(this.value),
      swap: () => {
        this.committed = this.value;
        this.draft = undefined;
      },
    });
  }
}

/** Frozen values by key, in the order that they were added. */
export class StagedMap<Key, Value> {
  private readonly db: Database;
  private readonly write: (key: Key, value: Value | undefined) => void;
  private readonly committed: Map<Key, Value>;
  /** The changes of the open transaction. A deleted key has no value. */
  private readonly draft = new Map<Key, Value | undefined>();

  /** `write` stores a value at once, or deletes its row, so that other rows can refer to it. */
  constructor(db: Database, stored: Iterable<[Key, Value]>, write: (key: Key, value: Value | undefined) => void) {
    this.db = db;
    this.committed = new Map([...stored].map(([key, value]) => [key, freeze(value, true)]));
    this.write = write;
  }

  get(key: Key): Value | undefined {
    return (this.draft.has(key) ? this.draft : this.committed).get(key);
  }

  entries(): [Key, Value][] {
    if (this.draft.size === 0) return [...this.committed];
    const all = [...new Map([...this.committed, ...this.draft])];
    return all.filter((entry): entry is [Key, Value] => entry[1] !== undefined);
  }

  values(): Value[] {
    return this.draft.size === 0 ? [...this.committed.values()] : this.entries().map(([, value]) => value);
  }

  set(key: Key, value: Value): void {
    this.change(key, freeze(value, true));
  }

  delete(key: Key): void {
    this.change(key, undefined);
  }

  private change(key: Key, value: Value | undefined): void {
    const { db, draft } = this;
    if (value === this.get(key)) return;
    if (!db.isInTransaction) return db.transaction(() => this.change(key, value));
    this.write(key, value);
    const [wasChanged, before] = [draft.has(key), draft.get(key)];
    if (draft.size === 0) db.join({ save: () => {}, swap: () => this.swap() });
    draft.set(key, value);
    db.onRollback(() => (wasChanged ? draft.set(key, before) : draft.delete(key)));
  }

  private swap(): void {
    for (const [key, value] of this.draft) {
      if (value === undefined) this.committed.delete(key);
      else this.committed.set(key, value);
    }
    this.draft.clear();
  }
}

/** A read-only object that always shows what `read` returns, so it does not go stale across an `await`. */
export function liveView<Value extends object>(read: () => Value): Readonly<Value> {
  return new Proxy({} as Value, {
    get: (_, key) => Reflect.get(read(), key),
    has: (_, key) => key in read(),
    ownKeys: () => Reflect.ownKeys(read()),
    getOwnPropertyDescriptor: (_, key) => {
      const descriptor = Reflect.getOwnPropertyDescriptor(read(), key);
      return descriptor && { ...descriptor, configurable: true };
    },
    set: () => false,
    deleteProperty: () => false,
  });
}
