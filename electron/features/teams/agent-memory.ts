import type { AgentHandle } from '../../agents/handle';
import type { Database } from '../../store/database';

/** A value for each agent that is never stored. Setting it commits nothing, and is undone if a transaction fails. */
export class AgentMemory<Value> {
  private readonly db: Database;
  private readonly initial: Value;
  private readonly values = new WeakMap<AgentHandle, Value>();

  constructor(db: Database, initial: Value) {
    this.db = db;
    this.initial = initial;
  }

  get(agent: AgentHandle): Readonly<Value> {
    return this.values.get(agent) ?? this.initial;
  }

  set(agent: AgentHandle, value: Value): void {
    const before = this.get(agent);
    this.values.set(agent, value);
    this.db.onRollback(() => this.values.set(agent, before));
  }
}
