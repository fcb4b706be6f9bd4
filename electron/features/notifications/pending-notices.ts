import type { PendingNotification } from '../../agents/agent-events';
import type { AgentHandle } from '../../agents/handle';

/** Time for a queued turn to start, or for a request to be withdrawn, before the user is notified. */
export const SETTLE_MS = 120;
const MIN_SETTLE_MS = 30;

/** Holds one agent's notifications for a moment, and drops those that are out of date by then. */
export class PendingNotices {
  private readonly agent: AgentHandle;
  private readonly send: (notification: PendingNotification) => void;
  private turnEnd: PendingNotification | undefined;
  private requests: PendingNotification[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(agent: AgentHandle, send: (notification: PendingNotification) => void) {
    this.agent = agent;
    this.send = send;
  }

  add(notification: PendingNotification): void {
    if (notification.kind === 'request') this.requests.push(notification);
    else if (notification.kind === 'failed' || this.turnEnd?.kind !== 'failed') this.turnEnd = notification;
  }

  /** Call this on every change of the agent. */
  schedule(): void {
    if (!this.turnEnd && this.requests.length === 0) return;
    // Some providers report a turn's end only once its rows are written, and that delay counts towards the wait.
    const waited = this.requests.length > 0 ? 0 : Date.now() - (this.agent.record.state.lastTurn?.at ?? 0);
    const settleMs = waited >= 0 && waited < 1000 ? Math.max(SETTLE_MS - waited, MIN_SETTLE_MS) : SETTLE_MS;
    this.timer ??= setTimeout(() => this.settle(), settleMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private settle(): void {
    this.timer = undefined;
    const { turnEnd, agent } = this;
    const { turn } = agent.record.state;
    // A turn that answers a teammate has no notice of its own, so it cannot replace this one.
    const isNextForTeammate = turn ? !agent.isTurnForUser : Boolean(agent.outbox.entries[0]?.routing?.replyTo.length);
    const mayBeReplaced = turnEnd?.kind === 'done' && !isNextForTeammate;
    // The agent's next change decides: its queued message either starts a turn or has to wait.
    const isUndecided = mayBeReplaced && !turn && agent.outbox.isMoving;
    if (!isUndecided) this.turnEnd = undefined;
    if (turnEnd && !isUndecided && !(mayBeReplaced && turn)) this.send(turnEnd);
    for (const request of this.requests.splice(0)) if (request.isStillWaiting?.()) this.send(request);
  }
}
