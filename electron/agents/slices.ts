// A feature's own state for each agent, committed in the same transactions as the agent's record.
import { type Draft, produce } from 'immer';
import type { z } from 'zod';
import type { AgentDataRow } from '../store/agents';
import { Staged } from '../store/staged';
import type { Store } from '../store/store';
import type { AgentStore } from './agent-store';
import type { AgentRecord } from './record';

export interface SliceOptions<Empty> {
  /** What `get` returns while nothing is stored. */
  empty?: Empty;
  /** Upgrade N turns version N into N + 1. Append one whenever older JSON would not pass the schema. */
  upgrades?: ((stored: unknown) => unknown)[];
  /** For large state. It is read each time instead of being kept in memory, and a change of it announces nothing. */
  isLazy?: boolean;
  /** Whether a fork starts with a copy. By default it does not. */
  onFork?: 'keep' | 'drop';
  /** Whether an archived agent still has it. By default it does. */
  onArchive?: 'keep' | 'drop';
  /** Whether it stays in an archive whose transcript is erased. By default it does not. */
  onErase?: 'keep' | 'drop';
}

interface Owner {
  readonly record: Readonly<AgentRecord>;
}

/** The slices of one agent on the roster. */
interface Loaded {
  store: AgentStore;
  values: Map<string, Staged<unknown>>;
}

/** A recipe works on a copy, so another change during it would be overwritten. */
let isInRecipe = false;

export class Slice<Value, Empty extends Value | undefined = undefined> {
  readonly name: string;
  readonly options: SliceOptions<Empty>;
  private readonly schema: z.ZodType<Value>;
  private readonly store: Store;
  private readonly loaded: WeakMap<object, Loaded>;

  constructor(
    name: string,
    schema: z.ZodType<Value>,
    options: SliceOptions<Empty>,
    store: Store,
    loaded: WeakMap<object, Loaded>,
  ) {
    this.name = name;
    this.schema = schema;
    this.options = options;
    this.store = store;
    this.loaded = loaded;
  }

  get({ record }: Owner): Value | Empty {
    if (this.options.isLazy) return this.readStored(record.id);
    const value = this.loaded.get(record)?.values.get(this.name)?.value as Value | undefined;
    return value ?? (this.options.empty as Empty);
  }

  /** Without a value, deletes it. */
  set(agent: Owner, value: Value | undefined): void {
    if (isInRecipe) throw new Error(`The slice ${this.name} was set inside an update's recipe.`);
    if (this.options.isLazy) return this.writeStored(agent.record.id, value);
    const loaded = this.loaded.get(agent.record);
    const staged = loaded?.values.get(this.name);
    if (value !== staged?.value) loaded?.store.step(() => staged?.set(value));
  }

  /** `recipe` changes a copy in place, and must do nothing else. Nothing happens if there is no value. */
  update(agent: Owner, recipe: (value: Draft<Value>) => void): void {
    const before = this.get(agent);
    if (before === undefined) return;
    let after: Value;
    isInRecipe = true;
    try {
      after = produce(before as Value, (draft) => void recipe(draft));
    } finally {
      isInRecipe = false;
    }
    if (after !== before) this.set(agent, after);
  }

  /** From the database, so also for an archived agent. */
  readStored(agentId: string): Value | Empty {
    const row = this.store.agents.data(agentId, this.name);
    return (row && this.parse(row)) ?? (this.options.empty as Empty);
  }

  /** Whether a value that was read could not be parsed. The user may still repair it, even after a later write. */
  wasSetAside(agentId: string): boolean {
    return this.store.records.hasCopy(agentId, this.subjectFor(''));
  }

  /** For a lazy slice, or an archived agent. */
  writeStored(agentId: string, value: Value | undefined): void {
    const json = value === undefined ? undefined : this.store.records.stringify(this.schema, value);
    this.store.agents.saveData(agentId, this.name, json, this.version);
  }

  /** Of archived agents too. */
  allStored(): [agentId: string, value: Value][] {
    return this.store.agents.allData(this.name).flatMap((row): [string, Value][] => {
      const value = this.parse(row);
      return value === undefined ? [] : [[row.agentId, value]];
    });
  }

  parse({ agentId, agentName, value, version }: AgentDataRow): Value | undefined {
    const upgrade = (stored: unknown): unknown => {
      if (version > this.version) throw new Error('a newer Muster wrote it');
      return (this.options.upgrades ?? []).slice(version - 1).reduce((older, next) => next(older), stored);
    };
    return this.store.records.parse({ subject: this.subjectFor(agentName), agentId }, this.schema, value, upgrade);
  }

  private subjectFor(agentName: string): string {
    return `the ${this.name} state of the agent ${agentName}`;
  }

  private get version(): number {
    return (this.options.upgrades?.length ?? 0) + 1;
  }
}

/** Every slice that has been defined. */
export class Slices {
  private readonly store: Store;
  private readonly all = new Map<string, Slice<unknown, unknown>>();
  private readonly loaded = new WeakMap<object, Loaded>();
  private isInUse = false;

  constructor(store: Store) {
    this.store = store;
  }

  /** `name` is its key in the database. */
  define<Value, Empty extends Value | undefined = undefined>(
    name: string,
    schema: z.ZodType<Value>,
    options: SliceOptions<Empty> = {},
  ): Slice<Value, Empty> {
    if (this.all.has(name)) throw new Error(`The slice ${name} is defined twice.`);
    if (this.isInUse) throw new Error(`The slice ${name} is defined after the agents were loaded.`);
    const slice = new Slice(name, schema, options, this.store, this.loaded);
    this.all.set(name, slice as Slice<unknown, unknown>);
    return slice;
  }

  /** The slices that are kept in memory, or nothing if one cannot be read. A default might widen what an agent may do. */
  read(agentId: string): Map<string, unknown> | undefined {
    const values = new Map<string, unknown>();
    const keys = this.store.agents.dataKeys(agentId);
    for (const slice of this.eager()) {
      const row = keys.has(slice.name) && this.store.agents.data(agentId, slice.name);
      if (row) values.set(slice.name, slice.parse(row));
    }
    return values.values().some((value) => value === undefined) ? undefined : values;
  }

  attach(store: AgentStore, stored: Map<string, unknown>): void {
    const { id } = store.record;
    const stage = (slice: Slice<unknown, unknown>): [string, Staged<unknown>] => [
      slice.name,
      new Staged(this.store.db, stored.get(slice.name), (value) => slice.writeStored(id, value)),
    ];
    this.isInUse = true;
    this.loaded.set(store.record, { store, values: new Map(this.eager().map(stage)) });
  }

  copyToFork(source: Owner, fork: Owner): void {
    for (const slice of this.all.values()) if (slice.options.onFork === 'keep') slice.set(fork, slice.get(source));
  }

  /** Stores what the archive keeps. An erased agent's archive has a new id, and starts with nothing. */
  archive(agent: Owner, archivedId: string): void {
    const isErased = archivedId !== agent.record.id;
    for (const slice of this.all.values()) {
      const { onArchive = 'keep', onErase = 'drop' } = slice.options;
      if (onArchive === 'drop') slice.writeStored(archivedId, undefined);
      else if (isErased && onErase === 'keep') slice.writeStored(archivedId, slice.get(agent));
    }
  }

  private eager(): Slice<unknown, unknown>[] {
    return [...this.all.values()].filter(({ options }) => !options.isLazy);
  }
}
