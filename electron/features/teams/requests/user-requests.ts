import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { start } from '../../../../shared/contract/agents/commands';
import type { Request } from '../../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import type { ApprovalRequest, GrantedApproval } from '../../../core/approval';
import type { Answer } from '../../../providers/provider';
import { describeQuestions, type RequestDescription } from '../../../providers/requests';
import type { AgentActor } from '../actor';
import type { Members, RequestAction, UserRequest } from '../member';

const MAX_REQUESTS = 20;
const DONE_AFTER_PAUSE = 'The user has allowed this, and it will be done when the pause ends. Do not repeat it';

/** Ends the call that waits for an answer. `paused` means that the user allowed it during a pause. */
type Waiter = (answer: Answer | 'paused') => void;

const deferred = (message: string): MusterError =>
  new MusterError('deferred', `${message}; the outcome will come as a message.`);

/** Ends a sentence, with the user's reason if they gave one. */
export const reasonSuffix = ({ text }: Answer): string => (text ? `: ${text}` : '.');

export function answerText(answer: Answer): string {
  if (answer.decision === 'deny') return `The user declined to answer${reasonSuffix(answer)}`;
  return Object.values(answer.answers ?? {})
    .flat()
    .join(', ');
}

/** Puts Muster's own requests into the user's inbox, and lets an agent's call wait for the answer. */
export class UserRequests {
  private readonly members: Members;
  private readonly waiters = new Map<string, Waiter>();

  constructor(members: Members) {
    this.members = members;
  }

  find(agent: AgentHandle, requestId: string): UserRequest | undefined {
    return this.members.get(agent).requests.find(({ request }) => request.id === requestId);
  }

  /** Whether allowing this request starts an agent. */
  startsAgent(agent: AgentHandle, { id }: Request): boolean {
    const action = this.find(agent, id)?.action;
    return action?.type === 'call' && action.name === start.name;
  }

  /** An agent whose call has timed out can work on, until its turn ends. */
  isBlocking(agent: AgentHandle): boolean {
    const { requests } = this.members.get(agent);
    return requests.some(({ request }) => !agent.record.state.turn || this.waiters.has(request.id));
  }

  waiterFor(requestId: string): Waiter | undefined {
    return this.waiters.get(requestId);
  }

  /** The same request twice is one request, so that a call can be retried. */
  add(agent: AgentHandle, description: RequestDescription, given: RequestAction): UserRequest {
    const { members } = this;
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
