import { MusterError } from '../../../../shared/contract/errors';
import { LIMIT_LABELS } from '../../../../shared/contract/teams/constants';
import type { AgentHandle } from '../../../agents/handle';
import type { Families } from '../families';
import type { Members } from '../member';
import type { PauseState } from '../pause-state';
import type { Pauses } from '../pauses';
import type { UserRequests } from '../requests/user-requests';
import { type Counters, MINUTE_MS } from './counters';
import type { ExceededLimit, LimitChecks } from './limit-checks';
import type { Progress } from './progress';

const LONGEST_TIMER_MS = 3_600_000;
/** A timer fires this much after the limit, so that the limit has been passed when it is checked. */
const TIMER_MARGIN_MS = 50;

interface GuardsDeps {
  members: Members;
  families: Families;
  counters: Counters;
  progress: Progress;
  limitChecks: LimitChecks;
  pauseState: PauseState;
  pauses: Pauses;
  userRequests: UserRequests;
}

/** Pauses an agent or a family that has reached a limit, and asks the user whether it may go on. */
export class Guards {
  private readonly deps: GuardsDeps;
  /** For each agent at work, the next check of its limits on time. */
  private readonly timers = new Map<AgentHandle, NodeJS.Timeout>();

  constructor(deps: GuardsDeps) {
    this.deps = deps;
  }

  /** A guard trips only if that stops something: a turn, or the message that is next. */
  process(agent: AgentHandle): void {
    const { members, families, counters, progress, limitChecks, pauseState } = this.deps;
    this.clearTimer(agent);
    if (!counters.isClockRunning(agent)) progress.markProgress(agent);
    counters.updateClock(agent);
    const { guardRequestId, turn } = members.get(agent);
    const isInTurn = agent.record.state.turn !== undefined;
    const [next] = agent.outbox.entries;
    const isNextDue = next && !next.isSent && !agent.outbox.isPaused && !pauseState.blockedReason(agent, next);
    if (guardRequestId || !(isInTurn || isNextDue)) return;

    const hops = isInTurn ? turn.hops : (next?.routing?.hops ?? 0);
    const isTeamWork = hops > 0 || (isInTurn && families.membersOf(agent).length > 1);
    const stalledMinutes = counters.isClockRunning(agent) ? progress.minutesStalled(agent) : 0;
    const amounts = {
      turns: isInTurn ? 0 : 1,
      toolCalls: 0,
      minutes: 0,
      tokens: 0,
      cost: 0,
      stalledMinutes,
      repeats: progress.repeatsOf(agent, next),
      replies: isInTurn ? 0 : Math.max(0, hops - 1),
    };
    const exceeded = limitChecks.findExceeded(agent, amounts, { usesDefaults: isTeamWork });
    if (exceeded) this.trip(agent, exceeded);
    else if (counters.isClockRunning(agent)) this.setTimer(agent, limitChecks.minutesLeft(agent, stalledMinutes));
  }

  /** Trips a guard and throws, if the agent may not start one more child. */
  requireRoomForChild(parent: AgentHandle): void {
    const { families, limitChecks } = this.deps;
    const amounts = { children: 1, depth: families.depthOf(parent) + 1 };
    const exceeded = limitChecks.findExceeded(parent, amounts, { usesDefaults: true });
    if (exceeded) throw new MusterError('guard', `${this.trip(parent, exceeded)} The user has been asked.`);
  }

  countChild(parent: AgentHandle): void {
    parent.commit(() => this.deps.counters.add(parent, { children: 1 }));
  }

  clearTimer(agent: AgentHandle): void {
    clearTimeout(this.timers.get(agent));
    this.timers.delete(agent);
  }

  dispose(): void {
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  private setTimer(agent: AgentHandle, minutesLeft: number): void {
    // A default that does not apply to this turn stays passed, so it says nothing about when to check next.
    const delayMs = minutesLeft < 0 ? MINUTE_MS : Math.min(minutesLeft * MINUTE_MS + TIMER_MARGIN_MS, LONGEST_TIMER_MS);
    this.timers.set(agent, setTimeout(() => agent.processPending(), delayMs).unref());
  }

  /** Returns the sentence that says which limit was reached. */
  private trip(agent: AgentHandle, { limit, max, isFamily }: ExceededLimit): string {
    const { families, pauses, userRequests } = this.deps;
    const { name } = agent.record;
    const subject = isFamily ? `The family of ${name}` : name;
    const message = `${subject} has reached its limit of ${LIMIT_LABELS[limit]} (${max.toLocaleString('en')}).`;
    const detail = 'Allow resets the count and lets the work continue. Deny ends the work.';
    agent.commit(() => {
      const { request } = userRequests.add(
        agent,
        { kind: 'approval', title: 'Was paused by a guard', summary: message, detail },
        { type: 'guard', limit },
      );
      for (const held of isFamily ? families.membersOf(agent) : [agent]) {
        pauses.hold(held, request.id);
        if (held === agent || held.record.state.turn)
          held.report({ type: 'guard', failure: { kind: 'guard', message } });
      }
      agent.note(message);
    });
    return message;
  }
}
