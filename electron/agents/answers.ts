import { FROM_USER } from '../../shared/contract/address';
import type { Question, Request } from '../../shared/contract/agents/turns';
import { MusterError } from '../../shared/contract/errors';
import { excerpt } from '../../shared/util/text';
import type { Answer, Driver } from '../providers/provider';
import type { Changes } from './changes';
import type { AgentHandle, AnswerParams } from './handle';
import type { Hooks } from './hooks';
import { notRunning } from './refusals';

interface AnswersDeps {
  agent: AgentHandle;
  changes: Changes;
  hooks: Hooks;
  driver(): Driver | undefined;
}

/** A text with one line for each question answers them in order. Any other text is the answer to all of them. */
function answersTo(questions: Question[], { answers, text }: AnswerParams): Record<string, string[]> {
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

function ambiguousRequest(name: string, requests: Request[]): MusterError {
  const lines = requests.map(({ id, title, summary }) => `  ${id}  ${title}: ${excerpt(summary)}`);
  const opening = `${name} has ${requests.length} requests waiting; name one with --request:`;
  return new MusterError('invalid', [opening, ...lines].join('\n'));
}

/** Gives one agent the user's answers, and those that they gave beforehand. Nothing else ever allows a request. */
export class Answers {
  private readonly deps: AnswersDeps;
  private readonly underWay = new Set<string>();

  constructor(deps: AnswersDeps) {
    this.deps = deps;
  }

  async give(given: AnswerParams): Promise<void> {
    const { agent, hooks } = this.deps;
    const { name, state } = agent.record;
    const { requestId, decision, scope, patterns } = given;
    if (patterns && scope !== 'always') throw new MusterError('invalid', 'A pattern needs the scope "always".');
    const isOpen = ({ id }: Request): boolean => !this.underWay.has(id);
    const { requests } = agent;
    if (requestId === undefined && requests.length > 1) throw ambiguousRequest(name, requests);
    const request = requests.filter(isOpen).find(({ id }) => requestId === undefined || id === requestId);
    if (!request) {
      const hint = state.dialog === undefined ? '' : '; it shows a dialog that must be answered in its terminal';
      throw new MusterError('no-request', `${name} has no ${requestId ? 'such ' : ''}request waiting${hint}.`);
    }
    const { command, questions, sessionScope } = request;
    const isAllowed = decision === 'allow';
    if (scope !== 'once' && !(isAllowed && (scope === 'session' ? sessionScope : command)))
      throw new MusterError('unsupported', `This request of ${name} can be answered only once.`);

    const addGrant = scope === 'always' ? hooks.first('prepareGrant', agent, request, patterns) : undefined;
    const answer = {
      decision,
      text: isAllowed ? undefined : given.text,
      isForSession: scope === 'session',
      answers: isAllowed && questions ? answersTo(questions, given) : undefined,
    };
    await this.deliver(request, answer, addGrant);
  }

  /** Called on every change of the agent. */
  process(): void {
    const { agent } = this.deps;
    if (!agent.isConnected) return;
    for (const request of agent.record.state.requests.filter(
      ({ id, isGranted }) => isGranted && !this.underWay.has(id),
    )) {
      this.deliver(request, { decision: 'allow' }).catch(() => {
        if (this.waits(request))
          agent.report({ type: 'request', request: { ...request, isGranted: false, allowedBy: undefined } });
      });
    }
  }

  private waits({ id }: Request): boolean {
    return this.deps.agent.record.state.requests.some((request) => request.id === id);
  }

  /** `alongside` is committed with the answer, so it holds for the agent's next request. */
  private async deliver(request: Request, answer: Answer, alongside?: () => void): Promise<void> {
    const { agent, hooks } = this.deps;
    this.underWay.add(request.id);
    try {
      const answering = hooks.first('answer', agent, request, answer);
      if (answering) return await answering;
      // A denial can end the turn, and its reason is then what carries the work on.
      const routing = hooks.first('turnRouting', agent);
      const driver = this.deps.driver();
      if (!driver) throw notRunning(agent);
      if (!driver.answer)
        throw new MusterError('unsupported', `${agent.record.name} must be answered in its terminal.`);
      const text = request.isAside ? await this.replyTo(request, answer) : await driver.answer(request, answer);
      const place = agent.record.state.turn && agent.can.steer ? 'steer' : 'first';
      agent.commit(() => {
        agent.report({ type: 'answered', request, answer });
        alongside?.();
        if (text) agent.outbox.add({ text, from: FROM_USER, place, routing });
        if (request.isAside) agent.report({ type: 'request-gone', id: request.id });
      });
      await agent.waitForEffect(() => !this.waits(request));
    } finally {
      this.underWay.delete(request.id);
    }
  }

  /** The message that answers a request that the provider does not wait for. */
  private async replyTo({ questions = [] }: Request, answer: Answer): Promise<string | undefined> {
    const { decision, text, answers, isForSession } = answer;
    if (decision === 'deny') return text;
    if (answers) return questions.map(({ id, text: asked }) => `${asked}\n${answers[id]?.join(', ')}`).join('\n\n');
    const { settings, pending } = this.deps.agent.record;
    // Only the user's own choice of a mode ends the sandbox.
    if (![settings.mode, pending?.mode].includes('sandbox') && (isForSession || settings.mode === 'plan'))
      await this.deps.changes.configure({ mode: isForSession ? 'edits' : 'ask' });
    return 'Implement the plan.';
  }
}
