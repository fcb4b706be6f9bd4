import { FROM_USER } from '../../shared/contract/address';
import type { Question, Request } from '../../shared/contract/agents/turns';
import type { CommandParams } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import { excerpt } from '../../shared/util/text';
import type { Answer } from '../providers/provider';
import type { Services, Supervisor } from './supervisor';

type Given = Omit<CommandParams<'agent.answer'>, 'agent'>;

/** A text answers a question a line where the lines match up, and otherwise every question as a whole. */
function answersTo(questions: Question[], { answers, text }: Given): Record<string, string[]> {
  const lines = text?.split(/\r?\n/).filter((line) => line.trim() !== '') ?? [];
  const pairs = questions.map(({ id, text: question, isOptional }, index) => {
    const typed = (lines.length === questions.length ? lines[index] : text)?.trim();
    const given = answers ? (answers[id] ?? []) : typed ? [typed] : [];
    if (given.length === 0 && !isOptional)
      throw new MusterError('invalid', `The question "${question}" needs the text of an answer (--text).`);
    return [id, given];
  });
  return Object.fromEntries(pairs);
}

function severalWait(name: string, requests: Request[]): MusterError {
  const lines = requests.map(({ id, title, summary }) => `  ${id}  ${title}: ${excerpt(summary)}`);
  const opening = `${name} has ${requests.length} requests waiting; name one with --request:`;
  return new MusterError('invalid', [opening, ...lines].join('\n'));
}

/** Gives one agent the user's answers, and those that they gave beforehand. Nothing else ever allows a request. */
export class Answers {
  private readonly agent: Supervisor;
  private readonly services: Services;
  private readonly underWay = new Set<string>();

  constructor(agent: Supervisor, services: Services) {
    this.agent = agent;
    this.services = services;
  }

  async give(given: Given): Promise<void> {
    const { name, state, workspaceId } = this.agent.record;
    const { requestId, decision, scope } = given;
    const isOpen = ({ id }: Request): boolean => !this.underWay.has(id);
    const { requests } = this.agent;
    if (requestId === undefined && requests.length > 1) throw severalWait(name, requests);
    const request = requests.filter(isOpen).find(({ id }) => requestId === undefined || id === requestId);
    if (!request) {
      const hint = state.dialog === undefined ? '' : '; it shows a dialog that must be answered in its terminal';
      throw new MusterError('no-request', `${name} has no ${requestId ? 'such ' : ''}request waiting${hint}.`);
    }
    const { command, questions, sessionScope } = request;
    const isAllowed = decision === 'allow';
    if (scope !== 'once' && !(isAllowed && (scope === 'session' ? sessionScope : command)))
      throw new MusterError('unsupported', `This request of ${name} can be answered only once.`);

    await this.pass(request, {
      decision,
      text: isAllowed ? undefined : given.text,
      isForSession: scope === 'session',
      answers: isAllowed && questions ? answersTo(questions, given) : undefined,
    });
    if (scope === 'always' && command) this.services.store.grants.add({ workspaceId, command });
  }

  /** Called on every change of the agent. */
  pump(): void {
    const { lifecycle, ledger, record } = this.agent;
    if (!lifecycle.driver) return;
    for (const request of record.state.requests.filter(({ id, isGranted }) => isGranted && !this.underWay.has(id))) {
      this.pass(request, { decision: 'allow' }).catch(() => {
        if (this.waits(request)) ledger.apply({ type: 'request', request: { ...request, isGranted: false } });
      });
    }
  }

  private waits({ id }: Request): boolean {
    return this.agent.record.state.requests.some((request) => request.id === id);
  }

  private async pass(request: Request, answer: Answer): Promise<void> {
    const { agent } = this;
    this.underWay.add(request.id);
    try {
      const { member } = agent.record;
      if (member.asks.some((ask) => ask.request.id === request.id))
        return await this.services.teamwork.answer(agent, request, answer);
      // A denial can end the turn, and its reason is then what carries the work on.
      const exchange = member.turn.owed.length > 0 ? { origins: member.turn.owed, hops: 0 } : undefined;
      const driver = agent.usableDriver();
      if (!driver.answer)
        throw new MusterError('unsupported', `${agent.record.name} must be answered in its terminal.`);
      const text = request.isAside ? await this.wordsFor(request, answer) : await driver.answer(request, answer);
      const place = agent.record.state.turn && agent.can.steer ? 'steer' : 'first';
      agent.ledger.commit(() => {
        agent.ledger.apply({ type: 'answered', request, answer });
        if (text) agent.outbox.add({ text, from: FROM_USER, place, exchange });
        if (request.isAside) agent.ledger.apply({ type: 'request-gone', id: request.id });
      });
      await agent.briefly(() => !this.waits(request));
    } finally {
      this.underWay.delete(request.id);
    }
  }

  /** The message that answers an aside. */
  private async wordsFor({ questions = [] }: Request, answer: Answer): Promise<string | undefined> {
    const { decision, text, answers, isForSession } = answer;
    if (decision === 'deny') return text;
    if (answers) return questions.map(({ id, text: asked }) => `${asked}\n${answers[id]?.join(', ')}`).join('\n\n');
    if (isForSession || this.agent.record.settings.mode === 'plan')
      await this.agent.changes.configure({ mode: isForSession ? 'edits' : 'ask' });
    return 'Implement the plan.';
  }
}
