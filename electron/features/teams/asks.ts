import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { FROM_USER } from '../../../shared/contract/address';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandName, CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import type { Ask, Deed } from '../../agents/member';
import type { OutboxEntry } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import type { ApprovalRequest, GrantedApproval } from '../../core/approval';
import type { Answer } from '../../providers/provider';
import { describeQuestions, type RequestDescription } from '../../providers/requests';
import type { AgentActor } from './actor';
import type { Teams } from './teams';

const MAX_ASKS = 20;
const ON_RESUME = 'The user has allowed this, and it will be done when the pause ends. Do not repeat it';

const deferred = (meanwhile: string): MusterError =>
  new MusterError('deferred', `${meanwhile}; the outcome will come as a message.`);
const reasonIn = ({ text }: Answer): string => (text ? `: ${text}` : '.');
const wordsIn = (answer: Answer): string =>
  answer.decision === 'allow'
    ? Object.values(answer.answers ?? {})
        .flat()
        .join(', ')
    : `The user declined to answer${reasonIn(answer)}`;

/** Muster's own requests to the user. The answer goes to the call that waits for it, or else comes as a message. */
export class Asks {
  private readonly teams: Teams;
  private readonly waiters = new Map<string, (answer: Answer | 'paused') => void>();
  /** The agents whose approved calls are being made. */
  private readonly performing = new WeakSet<Supervisor>();

  constructor(teams: Teams) {
    this.teams = teams;
  }

  isBlocking({ record }: Supervisor): boolean {
    return record.member.asks.some(({ request }) => !record.state.turn || this.waiters.has(request.id));
  }

  /** Makes the calls that were allowed during a pause, once that is over. */
  pump(agent: Supervisor): void {
    const [ask] = agent.record.member.approved ?? [];
    if (ask?.deed.type !== 'call' || this.teams.pauses.holds(agent) || this.performing.has(agent)) return;
    this.performing.add(agent);
    const tell = (outcome: string): void =>
      agent.ledger.commit(({ member }) => {
        const rest = member.approved?.slice(1);
        member.approved = rest?.length ? rest : undefined;
        this.performing.delete(agent);
        this.teams.mail.note(agent, outcome, { origins: ask.origins, hops: 0 }, 'first');
      });
    this.teams.inBackground(this.perform(agent, ask, ask.deed, { decision: 'allow' }).then(tell));
  }

  /** An agent that was told to carry on before it knew the outcome would make the call again. */
  holdUp({ record }: Supervisor, { exchange }: OutboxEntry): string | undefined {
    return record.member.approved && exchange ? 'Waiting for what you allowed to be done' : undefined;
  }

  /** The same request twice is one, so that a call can be tried again. */
  add(agent: Supervisor, described: RequestDescription, deed: Deed): Ask {
    const { member, name } = agent.record;
    const asStored = JSON.parse(JSON.stringify([deed, described.summary]));
    const isSame = (ask: Ask): boolean => isDeepStrictEqual([ask.deed, ask.request.summary], asStored);
    if (member.approved?.some(isSame)) throw deferred(ON_RESUME);
    const known = member.asks.find(isSame);
    if (known) return known;
    if (member.asks.length >= MAX_ASKS && deed.type !== 'guard')
      throw new MusterError('invalid', `${name} already has ${MAX_ASKS} requests waiting for the user.`);
    const request = { ...described, id: randomUUID(), at: Date.now() };
    const ask = { request, deed: asStored[0], origins: member.turn.owed };
    agent.ledger.commit(() => {
      member.asks = [...member.asks, ask];
      const text = `${request.title}: ${request.summary}`;
      agent.ledger.notify({ kind: 'request', text, stillWaits: () => member.asks.includes(ask) });
    });
    return ask;
  }

  /** Resolves to what the call may go on with. */
  async approval(
    actor: AgentActor,
    call: { name: CommandName; input: unknown },
    wish: ApprovalRequest,
  ): Promise<GrantedApproval> {
    const { subject, ...described } = wish;
    const sessionScope = 'Allow the like until this agent stops';
    const ask = this.add(
      actor.self,
      { ...described, kind: 'approval', sessionScope },
      { type: 'call', ...call, subject },
    );
    const answer = await this.answerTo(actor, ask, 'This waits for the user to allow it. Do not repeat it');
    if (answer.decision === 'deny') throw new MusterError('forbidden', `The user denied this${reasonIn(answer)}`);
    return { id: ask.request.id, origins: ask.origins };
  }

  async question(actor: AgentActor, { question, choices }: CommandParams<'self.ask'>): Promise<string> {
    const described = describeQuestions([
      { id: 'answer', text: question, choices: choices.map((label) => ({ label })) },
    ]);
    const ask = this.add(actor.self, described, { type: 'question' });
    return wordsIn(await this.answerTo(actor, ask, 'The user has not answered yet'));
  }

  async answer(agent: Supervisor, { id }: Request, answer: Answer): Promise<void> {
    const ask = agent.record.member.asks.find(({ request }) => request.id === id) as Ask;
    const { deed, origins, request } = ask;
    const waiter = this.waiters.get(id);
    const isPutOff = deed.type === 'call' && answer.decision === 'allow' && this.teams.pauses.holds(agent);
    // A host that dies in between asks again, and the approval's id keeps the deed from being done twice.
    const outcome =
      deed.type === 'call' && !waiter && !isPutOff ? await this.perform(agent, ask, deed, answer) : undefined;
    agent.ledger.commit(({ member }) => {
      member.asks = member.asks.filter((other) => other !== ask);
      if (deed.type === 'call' && answer.isForSession) member.allowed = [...member.allowed, deed.subject];
      if (deed.type === 'guard') this.teams.guards.answered(agent, id, deed.limit, answer);
      else if (isPutOff) {
        member.approved = [...(member.approved ?? []), ask];
        agent.ledger.note(
          `You allowed this, and it will be done when you resume. ${request.title}: ${excerpt(request.summary)}`,
        );
        waiter?.('paused');
      } else if (waiter) waiter(answer);
      else if (outcome) this.teams.mail.note(agent, outcome, { origins, hops: 0 });
      else {
        const text = `You asked: ${excerpt(request.summary, 500)}\n${wordsIn(answer)}`;
        this.teams.mail.deliver(agent, { text, from: FROM_USER, exchange: { origins, hops: 0 } }, { wakes: true });
      }
    });
  }

  private async perform(self: Supervisor, ask: Ask, deed: Deed & { type: 'call' }, answer: Answer): Promise<string> {
    const { id, title, summary } = ask.request;
    const what = `your request (${title}: ${excerpt(summary)})`;
    if (answer.decision === 'deny') return `The user denied ${what}${reasonIn(answer)}`;
    const approval = { id, origins: ask.origins };
    const actor = { kind: 'agent', agentId: self.record.id, timeoutSignal: AbortSignal.abort(), approval } as const;
    return this.teams.around.run(deed.name, deed.input, actor).then(
      () => `The user allowed ${what}, and it has been done.`,
      (error: unknown) => `The user allowed ${what}, but it failed: ${errorData(error).message}`,
    );
  }

  private async answerTo({ self, timeoutSignal }: AgentActor, { request }: Ask, meanwhile: string): Promise<Answer> {
    const { promise, resolve } = Promise.withResolvers<Answer | 'paused' | undefined>();
    const leave = (): void => {
      if (this.waiters.get(request.id) === resolve) this.waiters.delete(request.id);
      resolve(undefined);
    };
    this.waiters.set(request.id, resolve);
    timeoutSignal?.addEventListener('abort', leave);
    if (timeoutSignal?.aborted) leave();
    self.announce();
    const answer = await promise;
    leave();
    self.announce();
    if (!answer || answer === 'paused') throw deferred(answer ? ON_RESUME : meanwhile);
    return answer;
  }
}
