import type { Notice } from '../../../shared/contract/agents/schemas';
import type { AgentHandle } from '../../agents/handle';

/** How long the end of a turn waits for its verdict, before the user is told that it is being checked. */
export const VERDICT_WAIT_MS = 10_000;
/** Turns that end this close together are told of together. */
const BURST_MS = 1000;

export type OwnNotice = Omit<Notice, 'agentId' | 'agentName'>;

interface Held {
  text: string;
  turnAt: number | undefined;
  since: number;
  verdict?: Notice['verdict'];
  /** Absent once the user has been told that it is being checked. */
  timer?: NodeJS.Timeout;
}

const isChecking = ({ verdict }: Held): boolean => verdict?.state === 'checking';

/** Holds the notice of a completed turn until it can say the verdict. */
export class VerdictNotices {
  private readonly send: (agent: AgentHandle, notice: OwnNotice) => void;
  private readonly held = new Map<AgentHandle, Held>();

  constructor(send: (agent: AgentHandle, notice: OwnNotice) => void) {
    this.send = send;
  }

  add(agent: AgentHandle, text: string): void {
    this.discard(agent);
    const { verdict, lastTurn } = agent.describe();
    if (!verdict) return this.send(agent, { kind: 'done', text });
    const held: Held = { text, turnAt: lastTurn?.at, since: performance.now() };
    held.timer = setTimeout(() => this.held.get(agent) === held && this.release(agent, held), VERDICT_WAIT_MS);
    this.held.set(agent, held);
    this.update(agent);
  }

  /** Call this on every change of the agent. */
  update(agent: AgentHandle): void {
    const held = this.held.get(agent);
    if (!held) return;
    const { verdict, lastTurn } = agent.describe();
    if (verdict && lastTurn?.at === held.turnAt) held.verdict = { state: verdict.state, summary: verdict.summary };
    else {
      // A turn that answers a teammate has no notice of its own, so it cannot replace this one.
      if (held.timer && !agent.isTurnForUser) this.send(agent, { kind: 'done', text: held.text });
      this.discard(agent);
    }
    for (const [other, its] of this.held) if (!isChecking(its) && !this.waitsForBurst(its)) this.release(other, its);
  }

  discard(agent: AgentHandle): void {
    clearTimeout(this.held.get(agent)?.timer);
    this.held.delete(agent);
  }

  private waitsForBurst({ timer, since, verdict }: Held): boolean {
    const isNear = (other: Held): boolean => other.timer !== undefined && Math.abs(other.since - since) < BURST_MS;
    return (
      timer !== undefined &&
      verdict?.state !== 'asks' &&
      this.held.values().some((other) => isChecking(other) && isNear(other))
    );
  }

  private release(agent: AgentHandle, held: Held): void {
    const { text, verdict, timer } = held;
    clearTimeout(timer);
    held.timer = undefined;
    if (!isChecking(held)) this.held.delete(agent);
    this.send(agent, { kind: 'done', text, verdict, isReplacement: timer ? undefined : true });
  }
}
