import { FROM_USER } from '../../../../shared/contract/address';
import type { Request } from '../../../../shared/contract/agents/turns';
import { MusterError } from '../../../../shared/contract/errors';
import { LIMIT_LABELS } from '../../../../shared/contract/teams/constants';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { Answer } from '../../../providers/provider';
import type { Members } from '../members';
import { changeRoutings, type Pauses } from '../pauses';
import type { UserRequests } from '../user-requests';
import { type Counters, type ExceededLimit, isTally, MINUTE_MS } from './counters';
import type { Progress } from './progress';
import { warnOfUnknownCost } from './unknown-cost';

const LONGEST_TIMER_MS = 3_600_000;
/** A timer fires this much after the limit, so that the limit has been passed when it is checked. */
const TIMER_MARGIN_MS = 50;

interface GuardsDeps {
  members: Members;
  counters: Counters;
  progress: Progress;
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
    const { members, counters, progress } = this.deps;
    this.clearTimer(agent);
    if (!counters.isClockRunning(agent)) progress.markProgress(agent);
    counters.updateClock(agent);
    const { guardRequestId, turn } = members.get(agent);
    const isInTurn = agent.record.state.turn !== undefined;
    const [next] = agent.outbox.entries;
    const isNextDue = next && !next.isSent && !agent.outbox.isPaused && !members.blockedReason(agent, next);
    if (guardRequestId || !(isInTurn || isNextDue)) return;

    const hops = isInTurn ? turn.hops : (next?.routing?.hops ?? 0);
    const isTeamWork = hops > 0 || (isInTurn && members.familyOf(agent).length > 1);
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
    const exceeded = counters.findExceeded(agent, amounts, { usesDefaults: isTeamWork });
    if (exceeded) this.trip(agent, exceeded);
    else if (counters.isClockRunning(agent)) this.setTimer(agent, counters.minutesLeft(agent, stalledMinutes));
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    this.deps.counters.onChange(agent, change);
    this.deps.progress.onChange(agent, change);
    warnOfUnknownCost(this.deps.members, agent, change);
  }

  /** Continues or ends the work that a guard holds. Returns undefined for a request that is not a guard's. */
  answer(agent: AgentHandle, { id }: Request, { decision, text }: Answer): Promise<void> | undefined {
    const { progress, pauses, userRequests } = this.deps;
    const action = userRequests.find(agent, id)?.action;
    if (action?.type !== 'guard') return undefined;
    const apply = (): void => {
      userRequests.remove(agent, id);
      if (decision === 'allow') return this.allow(agent, id, action);
      pauses.endHeldWork(id);
      if (text) agent.outbox.add({ text, from: FROM_USER, place: 'first' });
      progress.clearRepeats(agent);
    };
    return Promise.try(() => agent.commit(apply));
  }

  /** Denies the guards' requests of an agent that is being removed, since nobody could answer them afterwards. */
  denyAllOf(agent: AgentHandle): void {
    for (const { request, action } of this.deps.members.get(agent).requests)
      if (action.type === 'guard') this.deps.pauses.endHeldWork(request.id);
  }

  /** Trips a guard and throws, if the agent may not start one more child. */
  requireRoomForChild(parent: AgentHandle): void {
    const { members, counters } = this.deps;
    const amounts = { children: 1, depth: members.depthOf(parent) + 1 };
    const exceeded = counters.findExceeded(parent, amounts, { usesDefaults: true });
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
    const { members, pauses, userRequests } = this.deps;
    const { name } = agent.record;
    const subject = isFamily ? `The family of ${name}` : name;
    const message = `${subject} has reached its limit of ${LIMIT_LABELS[limit]} (${max.toLocaleString('en')}).`;
    const detail = 'Allow resets the count and lets the work continue. Deny ends the work.';
    agent.commit(() => {
      const { request } = userRequests.add(
        agent,
        { kind: 'approval', title: 'Was paused by a guard', summary: message, detail },
        { type: 'guard', limit, isFamily },
      );
      for (const held of isFamily ? members.familyOf(agent) : [agent]) {
        pauses.hold(held, request.id);
        if (held === agent || held.record.state.turn)
          held.report({ type: 'guard', failure: { kind: 'guard', message } });
      }
      agent.note(message);
    });
    return message;
  }

  private allow(agent: AgentHandle, requestId: string, { limit, isFamily }: Omit<ExceededLimit, 'max'>): void {
    const { members, counters, progress, pauses } = this.deps;
    if (limit === 'depth')
      members.change(agent, { limits: { ...members.get(agent).limits, depth: members.depthOf(agent) + 1 } });
    for (const held of pauses.heldBy(requestId))
      held.commit(() => {
        counters.restart(held, isTally(limit) ? limit : undefined, { isFamily });
        changeRoutings(held, (routing) => ({ ...routing, hops: Math.min(routing.hops, 1) }));
        progress.clearRepeats(held);
        pauses.release(held);
      });
  }
}
