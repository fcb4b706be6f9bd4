import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { sameName } from '../../shared/contract/address';
import type { Agent } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { didYouMean } from '../../shared/util/suggestion';
import { hashSecret } from '../platform/secrets';
import type { Agents, RemoveOptions } from './agents';
import { ArchivedAgents } from './archived';
import { readDriverState, type StoredDriverState } from './driver-state';
import type { AgentHandle } from './handle';
import type { AgentHooks } from './hooks';
import { requireFree } from './names';
import { defineOwnSlices } from './own-slices';
import { type AgentRecord, recordSchema } from './record';
import type { Slice, SliceOptions, Slices } from './slices';
import { initialState } from './status';
import { Supervisor, type SupervisorDeps } from './supervisor';

/** Every agent of this host. */
export class Roster implements Agents {
  readonly archived: ArchivedAgents;
  private readonly supervisors = new Map<string, Supervisor>();
  /** By id, the names of the stored agents that were set aside. These stay taken. */
  private readonly unreadable = new Map<string, string>();
  private readonly slices: Slices;
  private readonly deps: SupervisorDeps;

  constructor(slices: Slices, deps: Omit<SupervisorDeps, 'slices' | 'nameOf'>) {
    this.slices = slices;
    this.archived = new ArchivedAgents(deps.store, deps.hooks);
    this.deps = { ...deps, slices: defineOwnSlices(slices), nameOf: (id) => this.get(id)?.record.name };
  }

  /** Reads the stored agents, once every feature has defined its slices. */
  load(): void {
    const { store } = this.deps;
    for (const { id, name, record: json } of store.agents.onRoster()) {
      const record = store.records.parse({ subject: `the agent ${name}`, agentId: id }, recordSchema, json);
      const driverState = record && readDriverState(store, id);
      const slices = driverState && this.slices.read(id);
      if (record && driverState && slices) this.supervise(record, driverState, slices);
      else this.unreadable.set(id, name);
    }
  }

  all(): Supervisor[] {
    return [...this.supervisors.values()];
  }

  list(): Agent[] {
    return this.all().map((agent) => agent.describe());
  }

  names(): string[] {
    return [...this.all().map(({ record }) => record.name), ...this.unreadable.values()];
  }

  get(id: string | undefined): Supervisor | undefined {
    return this.supervisors.get(id ?? '');
  }

  named(nameOrId: string): Supervisor | undefined {
    return this.get(nameOrId) ?? this.all().find(({ record }) => sameName(record.name, nameOrId));
  }

  find(nameOrId: string): Supervisor {
    const agent = this.named(nameOrId);
    if (agent) return agent;
    if (this.unreadable.values().some((name) => sameName(name, nameOrId)))
      throw new MusterError('unreadable', `What is stored of ${nameOrId} cannot be read; \`muster doctor\` says why.`);
    throw new MusterError('not-found', `There is no agent named ${nameOrId}${didYouMean(nameOrId, this.names())}`);
  }

  findByToken(token: string): Supervisor | undefined {
    const hash = hashSecret(token);
    return this.all().find(({ record }) => record.launch?.tokenHash === hash);
  }

  /** The running agent whose present session has one of these ids. */
  findBySession(ids: string[]): Supervisor | undefined {
    return this.all().find(({ record }) => record.launch && ids.includes(record.sessions.at(-1)?.id ?? ''));
  }

  isUnreadable(id: string): boolean {
    return this.unreadable.has(id) || (this.archived.has(id) && !this.archived.get(id));
  }

  hasUnreadable(workspaceId: string): boolean {
    return this.deps.store.agents.idsIn(workspaceId).some((id) => this.isUnreadable(id));
  }

  slice<Value, Empty extends Value | undefined = undefined>(
    name: string,
    schema: z.ZodType<Value>,
    options?: SliceOptions<Empty>,
  ): Slice<Value, Empty> {
    return this.slices.define(name, schema, options);
  }

  addHooks(hooks: Partial<AgentHooks>): void {
    this.deps.hooks.add(hooks);
  }

  /** For the launcher. A restored agent gets back the slices and the driver's memory that its archive kept. */
  insert(record: AgentRecord, given: StoredDriverState, initialize: (agent: Supervisor) => void): Supervisor {
    const { store } = this.deps;
    return store.db.transaction(() => {
      store.agents.insert(record);
      for (const [part, value] of Object.entries(given)) store.agents.saveData(record.id, part, JSON.stringify(value));
      const [driverState, slices] = [readDriverState(store, record.id), this.slices.read(record.id)];
      if (!driverState || !slices)
        throw new MusterError('unreadable', `What is stored of ${record.name} cannot be read.`);
      const agent = this.supervise(record, driverState, slices);
      store.db.onRollback(() => {
        this.supervisors.delete(record.id);
        agent.dispose();
      });
      agent.commit(() => initialize(agent));
      return agent;
    });
  }

  rename(agent: Supervisor, name: string): void {
    const others = this.names().filter((other) => other !== agent.record.name);
    agent.store.set({ name: requireFree(name, others) });
    // Its children show its name.
    for (const other of this.all()) other.announce();
  }

  async remove(handle: AgentHandle, { archive, erase = !archive, alongside }: RemoveOptions = {}): Promise<Agent> {
    const { store, hooks, publish } = this.deps;
    const { record } = handle;
    const { id, kind } = record;
    // A message can wake it again while it stops.
    do await handle.stop();
    while (record.launch && this.supervisors.has(id));
    const agent = this.get(id);
    const last = handle.describe();
    // Another call has removed it meanwhile.
    if (!agent) return last;

    const isErased = erase && kind !== 'mirror' && store.transcripts.lastSeq(id) > 0;
    store.db.transaction(() => {
      // First, so that nothing that follows from its last commit still acts on it.
      store.db.afterCommit(() => {
        this.supervisors.delete(id);
        agent.dispose();
      });
      agent.commit(() => hooks.run('onRemoving', agent));
      if (erase) this.archived.erase(record);
      if (archive) this.archive(agent, archive, erase);
      alongside?.(last);
    });
    hooks.run('onRemoved', agent);
    publish({ type: 'agent-removed', agentId: id, isErased });
    return last;
  }

  private archive(agent: Supervisor, mark: NonNullable<RemoveOptions['archive']>, isErased: boolean): void {
    const { store } = this.deps;
    const { record } = agent;
    // Under a new id, nothing that was stored or indexed for an erased agent is still its own.
    const id = isErased ? randomUUID() : record.id;
    const state = isErased ? { ...initialState(Date.now()), phase: record.state.phase } : record.state;
    const archived: AgentRecord = { ...record, id, state };
    store.agents.archive(archived, mark);
    store.agents.saveData(id, 'memory', JSON.stringify(agent.store.driverState.memory));
    // The slices that changed in this transaction are written at its end, and the archive's rules go after that.
    store.db.join({ save: () => this.slices.archive(agent, id), swap: () => {} });
  }

  private supervise(record: AgentRecord, driverState: StoredDriverState, slices: Map<string, unknown>): Supervisor {
    const agent = new Supervisor(record, driverState, this.deps);
    this.slices.attach(agent.store, slices);
    this.supervisors.set(record.id, agent);
    return agent;
  }
}
