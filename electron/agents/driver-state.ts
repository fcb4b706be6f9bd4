import { z } from 'zod';
import { type LiveText, liveTextSchema } from '../../shared/contract/agents/transcript';
import { type RuntimeRecord, runtimeRecordSchema } from '../keeper/client/runtime';
import type { Store } from '../store/store';

const driverStateSchemas = {
  /** The provider parses it further. */
  memory: z.record(z.string(), z.unknown()),
  runtime: runtimeRecordSchema,
  live: z.array(liveTextSchema),
};

type Part = keyof typeof driverStateSchemas;
export type StoredDriverState = { [Key in Part]?: z.infer<(typeof driverStateSchemas)[Key]> };
type Fields = Record<string, unknown>;

/** Nothing if a part cannot be read. */
export function readDriverState({ agents, records }: Store, agentId: string): StoredDriverState | undefined {
  const stored: Fields = {};
  for (const [part, schema] of Object.entries<z.ZodType>(driverStateSchemas)) {
    const row = agents.data(agentId, part);
    const name = { subject: `the ${part} state of the agent ${row?.agentName}`, agentId };
    if (row) stored[part] = records.parse(name, schema, row.value);
  }
  return Object.values(stored).includes(undefined) ? undefined : stored;
}

const hasFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Drivers and runtimes hold references into their state, so those objects must stay the same. */
function restoreInPlace(target: Fields, before: Fields): void {
  for (const key of Object.keys(target)) if (!(key in before)) delete target[key];
  for (const [key, value] of Object.entries(before)) {
    const present = target[key];
    if (hasFields(present) && hasFields(value) && !Object.isFrozen(present)) restoreInPlace(present, value);
    else target[key] = value;
  }
}

/**
 * What an agent's driver and runtime change in place: cursors, processes and the text that is still arriving. That
 * happens for each word, so it is stored with the agent's next commit.
 */
export class DriverState {
  readonly memory: Fields;
  /** Present while the record has a `launch`. */
  runtime: RuntimeRecord | undefined;
  live: LiveText[];
  private readonly agentId: string;
  private readonly store: Store;
  /** What the database has. */
  private saved: { memory?: string; runtime?: string; live: LiveText[] };

  constructor(agentId: string, store: Store, { memory, runtime, live = [] }: StoredDriverState) {
    this.agentId = agentId;
    this.store = store;
    this.memory = memory ?? {};
    this.runtime = runtime;
    this.live = live;
    this.saved = { memory: JSON.stringify(memory), runtime: JSON.stringify(runtime), live };
  }

  replaceMemory(memory: object): void {
    restoreInPlace(this.memory, { ...memory });
  }

  /** Without a `key`, all of it. */
  dropLive(key?: string): void {
    const kept = this.live.filter((text) => key !== undefined && text.key !== key);
    if (kept.length < this.live.length) this.live = kept;
  }

  /** Call it as a commit starts. If the transaction fails, everything goes back to how it is now. */
  begin(): void {
    const { memory, runtime, live, saved } = this;
    const before = JSON.stringify({ memory, runtime });
    this.store.db.onRollback(() => {
      Object.assign(this, { runtime, live, saved });
      restoreInPlace({ memory, runtime }, JSON.parse(before));
    });
  }

  /** Writes the parts that have changed. */
  save(): void {
    const { saved, live } = this;
    const [memory, runtime] = [JSON.stringify(this.memory), JSON.stringify(this.runtime)];
    if (memory !== saved.memory) this.write('memory', memory);
    if (runtime !== saved.runtime) this.write('runtime', runtime);
    if (live !== saved.live) this.write('live', live.length > 0 ? JSON.stringify(live) : undefined);
    this.saved = { memory, runtime, live };
  }

  private write(part: Part, json: string | undefined): void {
    this.store.agents.saveData(this.agentId, part, json);
  }
}
