// A plan, or a question that Codex does not wait for. The answer to either is a message.
import { describePlan, describeQuestions } from '../requests';
import type { Context } from './memory';
import type { Item } from './protocol';

const APPROVAL = /^(Implement the plan\.$|Read the approved plan at )/;

export function emitAsyncRequest(context: Context, { id, type, text, questions }: Item): void {
  const asked = questions.map(({ title, options }) => ({
    id: title,
    text: title,
    choices: options.map((label) => ({ label })),
  }));
  if (type === 'plan') {
    context.memory.lastPlan = id;
    context.emit({ type: 'request', request: { ...describePlan(text), id, rowKey: id, isAside: true } });
  } else if (asked.length > 0)
    context.emit({ type: 'request', request: { ...describeQuestions(asked), id, isAside: true } });
}

/** The user has answered in the TUI. */
export function dropAsyncRequests(context: Context, { isPlanRejected = false } = {}): void {
  for (const { id, kind, isAside } of context.requests) {
    const answer = kind === 'plan' && isPlanRejected ? ({ decision: 'deny' } as const) : undefined;
    if (isAside) context.emit({ type: 'request-gone', id, answer });
  }
}

/** The TUI reports an approved plan only through the message that it sends, in the same thread or in a new one. */
export function onUserMessage(context: Context, { content }: Item): void {
  const { memory } = context;
  const key = memory.lastPlan;
  memory.lastPlan = undefined;
  dropAsyncRequests(context);
  const plan = key === undefined ? undefined : context.findRow(key);
  if (key === undefined || plan?.kind !== 'said') return;
  if (content.some(({ text }) => APPROVAL.test(text)))
    context.emit({ type: 'row', key, body: { ...plan, approval: { state: 'allowed' } } });
}
