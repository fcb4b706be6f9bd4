import { z } from 'zod';
import { type LiveText, liveTextSchema } from '../../shared/contract/agents/transcript';
import { applyLiveDelta } from '../../shared/contract/sessions/live-delta';
import { liveDeltaSchema } from '../../shared/contract/sessions/schemas';
import { type RuntimeRecord, runtimeRecordSchema } from '../keeper/client/runtime';
import type { AgentDataRow } from '../store/agents';
import type { Store } from '../store/store';
import { deltaBetween } from './live-pieces';

const driverStateSchemas = {
  /** The provider parses it further. */
  memory: z.record(z.string(), z.unknown()),
  runtime: runtimeRecordSchema,
  live: z.array(liveTextSchema),
};

type Part = keyof typeof driverStateSchemas;
export type StoredDriverState = { [Key in Part]?: z.infer<(typeof driverStateSchemas)[Key]> };
type Fields = Record<string, unknown>;

/** What was appended to `live` is stored in rows of its own, numbered from 1, so that no commit writes all of the text. */
const deltaKey = (number: number): string => `live:${number}`;

/** Nothing if a part cannot be read. */
export function readDriverState({ agents, records }: Store, agentId: string): StoredDriverState | undefined {
  const parse = <Value>(part: string, schema: z.ZodType<Value>, { agentName, value }: AgentDataRow) =>
    records.parse({ subject: `the ${part} state of the agent ${agentName}`, agentId }, schema, value);
  const parts: Fields = {};
  for (const [part, schema] of Object.entries<z.ZodType>(driverStateSchemas)) {
    const row = agents.data(agentId, part);
    if (row) parts[part] = parse(part, schema, row);
  }
  const stored: StoredDriverState = parts;
  for (let number = 1; stored.live; number++) {
    const row = agents.data(agentId, deltaKey(number));
    if (!row) break;
    const { live } = stored;
    const applied = liveDeltaSchema.transform((delta) => applyLiveDelta(live, delta)).pipe(driverStateSchemas.live);
    stored.live = parse('live', applied, row);
  }
  return Object.values(parts).includes(undefined) ? undefined : stored;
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
  /** What the database has. `deltaCount` is unknown until this host has written the live text whole. */
  private saved: { memory?: string; runtime?: string; live: LiveText[]; deltaCount?: number };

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
    const deltaCount = live === saved.live ? saved.deltaCount : this.saveLive();
    this.saved = { memory, runtime, live, deltaCount };
  }

  /** Returns how many deltas are stored afterwards. */
  private saveLive(): number {
    const { saved, live } = this;
    const delta = deltaBetween(saved.live, live);
    if (saved.deltaCount !== undefined && delta.some(({ after }) => after !== undefined)) {
      this.write(deltaKey(saved.deltaCount + 1), JSON.stringify(delta));
      return saved.deltaCount + 1;
    }
    this.write('live', live.length > 0 ? JSON.stringify(live) : undefined);
    for (let number = 1; this.store.agents.data(this.agentId, deltaKey(number)); number++)
      this.write(deltaKey(number), undefined);
    return 0;
  }

  private write(key: string, json: string | undefined): void {
    this.store.agents.saveData(this.agentId, key, json);
  }
}
