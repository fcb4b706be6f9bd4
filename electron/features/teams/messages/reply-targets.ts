import type { Task } from '../../../../shared/contract/teams/schemas';
import type { RemoteSender, ReplyTarget } from '../../../agents/outbox-entry';
import type { AgentActor } from '../actor';
import type { TeamMember } from '../member';

/** In a longer chain of questions, the first askers get no answer. */
const MAX_CHAIN = 8;

const limitDepth = (targets: ReplyTarget[], depth: number): ReplyTarget[] =>
  depth === 0 ? [] : targets.map(({ to, next }) => ({ to, next: limitDepth(next, depth - 1) }));

/** The hops of a message that the agent sends now. */
export const nextHops = ({ turn }: TeamMember): number => (turn.hasWorked ? 1 : turn.hops + 1);

/** The replies that travel with a question of the agent's, and are pending again once it has the answer. */
export const carriedBy = ({ turn }: TeamMember, { approval }: AgentActor): ReplyTarget[] =>
  limitDepth(approval?.replyTo ?? turn.pendingReplies, MAX_CHAIN);

/** The id of the agent on this host that waits for the reply. */
export const askerIdOf = ({ to }: ReplyTarget): string | undefined =>
  'agent' in to ? to.agent : 'channel' in to ? to.asker : undefined;

export const remoteSenderOf = ({ to }: ReplyTarget): RemoteSender | undefined =>
  'remote' in to ? to.remote : undefined;

/** Whether one of these replies, or one that follows from them, goes to the task's present attempt. */
export const leadsToTask = (targets: ReplyTarget[], task: Task): boolean =>
  targets.some(
    ({ to, next }) => ('task' in to && to.task === task.id && to.attempt === task.attempts) || leadsToTask(next, task),
  );

/** Whether a task on this host or another waits for one of these replies. */
export const leadsToAnyTask = (targets: ReplyTarget[]): boolean =>
  targets.some((target) => 'task' in target.to || remoteSenderOf(target)?.isAwaited || leadsToAnyTask(target.next));
