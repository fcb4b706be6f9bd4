import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { FROM_USER } from '../../../shared/contract/address';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Actor } from '../../core/actor';
import type { ApprovalRequest, GrantedApproval } from '../../core/approval';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Answer } from '../../providers/provider';
import { describeQuestions, type RequestDescription } from '../../providers/requests';
import type { Database } from '../../store/database';
import type { AgentActor } from './actor';
import type { RequestAction, UserRequest } from './member';
import type { Members } from './members';
import type { Messages } from './messages/messages';

const MAX_REQUESTS = 20;
const DONE_AFTER_PAUSE = 'The user has allowed this, and it will be done when the pause ends. Do not repeat it';

/** Ends the call that waits for an answer. `paused` means that the user allowed it during a pause. */
type Waiter = (answer: Answer | 'paused') => void;

const deferred = (message: string): MusterError =>
  new MusterError('deferred', `${message}; the outcome will come as a message.`);

/** Ends a sentence, with the user's reason if they gave one. */
const reasonSuffix = ({ text }: Answer): string => (text ? `: ${text}` : '.');

function answerText(answer: Answer): string {
  if (answer.decision === 'deny') return `The user declined to answer${reasonSuffix(answer)}`;
  return Object.values(answer.answers ?? {})
    .flat()
    .join(', ');
}

type CallAction = Extract<RequestAction, { type: 'call' }>;

const summarize = ({ title, summary }: Request): string => `${title}: ${excerpt(summary)}`;

interface UserRequestsDeps {
  db: Database;
  members: Members;
  messages: Messages;
  commands: Dispatcher;
  lifetime: Lifetime;
}

/** Puts Muster's own requests into the user's inbox. The answer goes to the call that waits, or else comes as a message. */
export class UserRequests {
  private readonly deps: UserRequestsDeps;
  private readonly waiters = new Map<string, Waiter>();
  /** The agents for which an approved call is being made. */
  private readonly calling = new WeakSet<AgentHandle>();

  constructor(deps: UserRequestsDeps) {
    this.deps = deps;
  }

  find(agent: AgentHandle, requestId: string): UserRequest | undefined {
    return this.deps.members.get(agent).requests.find(({ request }) => request.id === requestId);
  }

  /** An agent whose call has timed out can work on, until its turn ends. */
  isBlocking(agent: AgentHandle): boolean {
    const { requests } = this.deps.members.get(agent);
    return requests.some(({ request }) => !agent.record.state.turn || this.waiters.has(request.id));
  }

  /** The same request twice is one request, so that a call can be retried. */
  add(agent: AgentHandle, description: RequestDescription, given: RequestAction): UserRequest {
    const { members } = this.deps;
    const { requests, approvedCalls, turn } = members.get(agent);
    // As it is stored, so that it still compares equal after a restart.
    const action: RequestAction = JSON.parse(JSON.stringify(given));
    const isSame = (other: UserRequest): boolean =>
      other.request.summary === description.summary && isDeepStrictEqual(other.action, action);
    if (approvedCalls?.some(isSame)) throw deferred(DONE_AFTER_PAUSE);
    const known = requests.find(isSame);
    if (known) return known;
    if (requests.length >= MAX_REQUESTS && action.type !== 'guard')
      throw new MusterError(
        'invalid',
        `${agent.record.name} already has ${MAX_REQUESTS} requests waiting for the user.`,
      );
    const request = { ...description, id: randomUUID(), at: Date.now() };
    const added = { request, action, replyTo: turn.pendingReplies };
    agent.commit(() => {
      members.change(agent, { requests: [...requests, added] });
      const isStillWaiting = (): boolean => this.find(agent, request.id) !== undefined;
      agent.notify({ kind: 'request', text: `${request.title}: ${request.summary}`, isStillWaiting });
    });
    return added;
  }

  async requestApproval(
    actor: AgentActor,
    call: { name: string; input: unknown },
    { subject, ...description }: ApprovalRequest,
  ): Promise<GrantedApproval> {
    const sessionScope = 'Allow similar requests until this agent stops';
    const { request, replyTo } = this.add(
      actor.self,
      { ...description, kind: 'approval', sessionScope },
      { type: 'call', ...call, subject },
    );
    const answer = await this.waitForAnswer(actor, request, 'This waits for the user to allow it. Do not repeat it');
    if (answer.decision === 'deny') throw new MusterError('forbidden', `The user denied this${reasonSuffix(answer)}`);
    return { id: request.id, replyTo };
  }

  async askQuestion(actor: AgentActor, { question, choices }: CommandParams<'self.ask'>): Promise<string> {
    const description = describeQuestions([
      { id: 'answer', text: question, choices: choices.map((label) => ({ label })) },
    ]);
    const { request } = this.add(actor.self, description, { type: 'question' });
    return answerText(await this.waitForAnswer(actor, request, 'The user has not answered yet'));
  }

  remove(agent: AgentHandle, requestId: string): void {
    const { members } = this.deps;
    members.change(agent, { requests: members.get(agent).requests.filter(({ request }) => request.id !== requestId) });
  }

  /** For an approval or a question. Returns undefined for a request that is not Muster's own. */
  answer(agent: AgentHandle, { id }: Request, answer: Answer): Promise<void> | undefined {
    const answered = this.find(agent, id);
    return answered && this.apply(agent, answered, answer);
  }

  /** Makes the calls that the user allowed during a pause, once that is over. */
  process(agent: AgentHandle): void {
    const { db, members, messages, lifetime } = this.deps;
    const [approved] = members.get(agent).approvedCalls ?? [];
    if (approved?.action.type !== 'call' || members.isPaused(agent) || this.calling.has(agent)) return;
    this.calling.add(agent);
    const report = (outcome: string): void =>
      agent.commit(() => {
        db.afterCommit(() => this.calling.delete(agent));
        const rest = members.get(agent).approvedCalls?.slice(1);
        members.change(agent, { approvedCalls: rest?.length ? rest : undefined });
        messages.note(agent, outcome, { replyTo: approved.replyTo, hops: 0 }, 'first');
      });
    lifetime.inBackground(this.makeCall(agent, approved, approved.action, { decision: 'allow' }).then(report));
  }

  private async apply(agent: AgentHandle, answered: UserRequest, answer: Answer): Promise<void> {
    const { db, members, messages } = this.deps;
    const { request, action, replyTo } = answered;
    const waiter = this.waiters.get(request.id);
    const isCall = action.type === 'call';
    const isPostponed = isCall && answer.decision === 'allow' && members.isPaused(agent);
    // If the host dies before the commit, the user is asked again. The approval's id keeps the call from being made twice.
    const outcome =
      isCall && !waiter && !isPostponed ? await this.makeCall(agent, answered, action, answer) : undefined;
    agent.commit(() => {
      const { allowedSubjects, approvedCalls = [] } = members.get(agent);
      this.remove(agent, request.id);
      if (isCall && answer.isForSession)
        members.change(agent, { allowedSubjects: [...allowedSubjects, action.subject] });
      if (waiter) db.afterCommit(() => waiter(isPostponed ? 'paused' : answer));
      if (isPostponed) {
        members.change(agent, { approvedCalls: [...approvedCalls, answered] });
        agent.note(`You allowed this, and it will be done when you resume. ${summarize(request)}`);
      } else if (outcome) messages.note(agent, outcome, { replyTo, hops: 0 });
      else if (!waiter) {
        const text = `You asked: ${excerpt(request.summary, 500)}\n${answerText(answer)}`;
        messages.deliver(agent, { text, from: FROM_USER, routing: { replyTo, hops: 0 } }, { wakes: true });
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

  private async waitForAnswer(
    { self, timeoutSignal }: AgentActor,
    { id }: Request,
    onTimeout: string,
  ): Promise<Answer> {
    const { promise, resolve } = Promise.withResolvers<Answer | 'paused' | undefined>();
    const stopWaiting = (): void => {
      if (this.waiters.get(id) === resolve) this.waiters.delete(id);
      resolve(undefined);
    };
    this.waiters.set(id, resolve);
    timeoutSignal?.addEventListener('abort', stopWaiting);
    if (timeoutSignal?.aborted) stopWaiting();
    self.announce();
    const answer = await promise;
    stopWaiting();
    self.announce();
    if (!answer || answer === 'paused') throw deferred(answer ? DONE_AFTER_PAUSE : onTimeout);
    return answer;
  }
}
