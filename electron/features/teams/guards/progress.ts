import { hash } from 'node:crypto';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { OutboxEntry } from '../../../agents/outbox-entry';
import type { Database } from '../../../store/database';
import { AgentMemory } from '../agent-memory';
import { isOwnTool } from '../own-tools';
import { MINUTE_MS } from './counters';

type Kind = 'message' | 'said' | 'tool';

/** For each kind, the last one and how often it has come in a row. Anything new starts all counts again. */
type Repeats = Partial<Record<Kind, { digest: string; count: number }>>;

const digestOf = (text: string): string => hash('sha256', text);

/** Notices an agent that is stalled or repeats itself. It starts afresh with each host. */
export class Progress {
  private readonly lastProgressAt: AgentMemory<number>;
  private readonly repeats: AgentMemory<Repeats>;

  constructor(db: Database) {
    this.lastProgressAt = new AgentMemory(db, 0);
    this.repeats = new AgentMemory<Repeats>(db, {});
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    if (change.type === 'receipt' && change.receipt.state === 'sent') {
      const { routing, excerpt = '' } = change.entry;
      if (!routing?.hops) this.clearRepeats(agent);
      this.count(agent, 'message', excerpt);
    } else if (change.type === 'row' && agent.record.state.turn) {
      const { body, detail = '', isNew } = change;
      this.markProgress(agent);
      if (body.kind === 'said' && isNew) this.count(agent, 'said', body.text);
      if (body.kind !== 'tool' || body.job) return;
      // Calls of Muster's tools show no arguments, and it is right to repeat a wait.
      if (isOwnTool(body)) this.clearRepeats(agent);
      else if (body.state !== 'active') this.count(agent, 'tool', body.title + detail);
    }
  }

  markProgress(agent: AgentHandle): void {
    this.lastProgressAt.set(agent, performance.now());
  }

  minutesStalled(agent: AgentHandle): number {
    return (performance.now() - this.lastProgressAt.get(agent)) / MINUTE_MS;
  }

  /** How often in a row it has given the same output. Between turns, a `next` message unlike the last is new work. */
  repeatsOf(agent: AgentHandle, next: OutboxEntry | undefined): number {
    const { message, said, tool } = this.repeats.get(agent);
    const isNewWork = !agent.record.state.turn && message?.digest !== digestOf(next?.excerpt ?? '');
    return isNewWork ? 0 : Math.max(said?.count ?? 0, tool?.count ?? 0);
  }

  clearRepeats(agent: AgentHandle): void {
    this.repeats.set(agent, {});
  }

  private count(agent: AgentHandle, kind: Kind, text: string): void {
    const repeats = this.repeats.get(agent);
    const [last, digest] = [repeats[kind], digestOf(text)];
    const isDifferent = last !== undefined && last.digest !== digest;
    const count = isDifferent ? 1 : (last?.count ?? 0) + 1;
    this.repeats.set(agent, { ...(!isDifferent && repeats), [kind]: { digest, count } });
  }
}
