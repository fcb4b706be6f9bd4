import { FROM_USER } from '../../../../shared/contract/address';
import type { Request } from '../../../../shared/contract/agents/turns';
import { errorData } from '../../../../shared/contract/errors';
import { excerpt } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { Actor } from '../../../core/actor';
import type { Dispatcher } from '../../../core/dispatcher';
import type { Lifetime } from '../../../core/lifetime';
import type { Answer } from '../../../providers/provider';
import type { Database } from '../../../store/database';
import type { GuardAnswers } from '../guards/guard-answers';
import type { Members, RequestAction, UserRequest } from '../member';
import type { Delivery } from '../messages/delivery';
import type { PauseState } from '../pause-state';
import { answerText, reasonSuffix, type UserRequests } from './user-requests';

type CallAction = Extract<RequestAction, { type: 'call' }>;

const summarize = ({ title, summary }: Request): string => `${title}: ${excerpt(summary)}`;

interface RequestAnswersDeps {
  db: Database;
  members: Members;
  userRequests: UserRequests;
  guardAnswers: GuardAnswers;
  pauseState: PauseState;
  delivery: Delivery;
  commands: Dispatcher;
  lifetime: Lifetime;
}

/** Acts on the user's answer to a request of Muster's. It goes to the call that waits for it, or else comes as a message. */
export class RequestAnswers {
  private readonly deps: RequestAnswersDeps;
  /** The agents for which an approved call is being made. */
  private readonly calling = new WeakSet<AgentHandle>();

  constructor(deps: RequestAnswersDeps) {
    this.deps = deps;
  }

  /** Returns undefined for a request that is not Muster's own. */
  answer(agent: AgentHandle, { id }: Request, answer: Answer): Promise<void> | undefined {
    const answered = this.deps.userRequests.find(agent, id);
    return answered && this.apply(agent, answered, answer);
  }

  /** Makes the calls that the user allowed during a pause, once that is over. */
  process(agent: AgentHandle): void {
    const { members, pauseState, delivery, lifetime, db } = this.deps;
    const [approved] = members.get(agent).approvedCalls ?? [];
    if (approved?.action.type !== 'call' || pauseState.holds(agent) || this.calling.has(agent)) return;
    this.calling.add(agent);
    const report = (outcome: string): void =>
      agent.commit(() => {
        db.afterCommit(() => this.calling.delete(agent));
        const rest = members.get(agent).approvedCalls?.slice(1);
        members.change(agent, { approvedCalls: rest?.length ? rest : undefined });
        delivery.note(agent, outcome, { replyTo: approved.replyTo, hops: 0 }, 'first');
      });
    lifetime.inBackground(this.makeCall(agent, approved, approved.action, { decision: 'allow' }).then(report));
  }

  private async apply(agent: AgentHandle, answered: UserRequest, answer: Answer): Promise<void> {
    const { db, members, userRequests, guardAnswers, pauseState, delivery } = this.deps;
    const { request, action, replyTo } = answered;
    const waiter = userRequests.waiterFor(request.id);
    const isCall = action.type === 'call';
    const isPostponed = isCall && answer.decision === 'allow' && pauseState.holds(agent);
    // If the host dies before the commit, the user is asked again. The approval's id keeps the call from being made twice.
    const outcome =
      isCall && !waiter && !isPostponed ? await this.makeCall(agent, answered, action, answer) : undefined;
    agent.commit(() => {
      const { requests, allowedSubjects, approvedCalls = [] } = members.get(agent);
      members.change(agent, { requests: requests.filter((other) => other.request.id !== request.id) });
      if (isCall && answer.isForSession)
        members.change(agent, { allowedSubjects: [...allowedSubjects, action.subject] });
      if (action.type === 'guard') return guardAnswers.apply(agent, request.id, action.limit, answer);
      if (waiter) db.afterCommit(() => waiter(isPostponed ? 'paused' : answer));
      if (isPostponed) {
        members.change(agent, { approvedCalls: [...approvedCalls, answered] });
        agent.note(`You allowed this, and it will be done when you resume. ${summarize(request)}`);
      } else if (outcome) delivery.note(agent, outcome, { replyTo, hops: 0 });
      else if (!waiter) {
        const text = `You asked: ${excerpt(request.summary, 500)}\n${answerText(answer)}`;
        delivery.deliver(agent, { text, from: FROM_USER, routing: { replyTo, hops: 0 } }, { wakes: true });
      }
    });
  }

  /** For a call that has timed out. Returns the note that tells the agent the outcome. */
  private async makeCall(
    agent: AgentHandle,
    { request, replyTo }: UserRequest,
    { name, input }: CallAction,
    answer: Answer,
  ): Promise<string> {
    const subject = `your request (${summarize(request)})`;
    if (answer.decision === 'deny') return `The user denied ${subject}${reasonSuffix(answer)}`;
    const approval = { id: request.id, replyTo };
    const actor: Actor = { kind: 'agent', agentId: agent.record.id, timeoutSignal: AbortSignal.abort(), approval };
    return this.deps.commands.run(name, input, actor).then(
      () => `The user allowed ${subject}, and it has been done.`,
      (error: unknown) => `The user allowed ${subject}, but it failed: ${errorData(error).message}`,
    );
  }
}
