import { FROM_USER } from '../../../../shared/contract/address';
import type { Limit } from '../../../../shared/contract/teams/constants';
import type { AgentHandle } from '../../../agents/handle';
import type { ReplyRouting } from '../../../agents/outbox-entry';
import type { Answer } from '../../../providers/provider';
import type { Families } from '../families';
import type { Members } from '../member';
import type { PendingReplies } from '../messages/pending-replies';
import type { Pauses } from '../pauses';
import type { TaskOutcomes } from '../tasks/outcomes';
import type { Counters } from './counters';
import { isTally } from './limit-checks';
import type { Progress } from './progress';

function changeRoutings({ outbox }: AgentHandle, change: (routing: ReplyRouting) => ReplyRouting): void {
  for (const { id, routing } of outbox.entries) if (routing) outbox.changeEntry(id, { routing: change(routing) });
}

interface GuardAnswersDeps {
  members: Members;
  families: Families;
  counters: Counters;
  progress: Progress;
  pauses: Pauses;
  pendingReplies: PendingReplies;
  outcomes: TaskOutcomes;
}

/** Continues or ends the work that a guard holds. Call each method inside a transaction. */
export class GuardAnswers {
  private readonly deps: GuardAnswersDeps;

  constructor(deps: GuardAnswersDeps) {
    this.deps = deps;
  }

  apply(agent: AgentHandle, requestId: string, limit: Limit, { decision, text }: Answer): void {
    if (decision === 'allow') return this.allow(agent, requestId, limit);
    this.endWork(requestId);
    if (text) agent.outbox.add({ text, from: FROM_USER, place: 'first' });
    this.deps.progress.clearRepeats(agent);
  }

  /** For an agent that is being removed, whose guards' requests nobody could answer afterwards. */
  denyAllOf(agent: AgentHandle): void {
    for (const { request, action } of this.deps.members.get(agent).requests)
      if (action.type === 'guard') this.endWork(request.id);
  }

  private allow(agent: AgentHandle, requestId: string, limit: Limit): void {
    const { members, families, counters, progress, pauses } = this.deps;
    if (limit === 'depth')
      members.change(agent, { limits: { ...members.get(agent).limits, depth: families.depthOf(agent) + 1 } });
    for (const held of pauses.heldBy(requestId))
      held.commit(() => {
        counters.restart(held, isTally(limit) ? limit : undefined);
        changeRoutings(held, (routing) => ({ ...routing, hops: Math.min(routing.hops, 1) }));
        progress.clearRepeats(held);
        pauses.release(held);
      });
  }

  /** The notes that the held agents would send each other are dropped, or they would start the work again. */
  private endWork(requestId: string): void {
    const { members, pauses, pendingReplies, outcomes } = this.deps;
    const held = pauses.heldBy(requestId);
    for (const agent of held)
      agent.commit(() => {
        members.change(agent, { needsResume: true });
        outcomes.failHeldBy(agent, 'A guard stopped it.');
        pendingReplies.abandon(agent, 'was stopped by a guard');
        changeRoutings(agent, (routing) => ({ ...routing, replyTo: [] }));
      });
    for (const agent of held)
      agent.commit(() => {
        for (const { id, routing, isSent } of agent.outbox.entries) if (routing?.hops && !isSent) agent.outbox.drop(id);
        agent.outbox.setPaused(true);
        pauses.release(agent);
      });
  }
}
