import type { ToolKind } from '../../shared/contract/agents/transcript';
import type { Question, Request } from '../../shared/contract/agents/turns';
import { MusterError } from '../../shared/contract/errors';
import { excerpt } from '../../shared/util/text';

export type RequestDescription = Omit<Request, 'id' | 'at'>;

export const requestGoneError = (name: string): MusterError =>
  new MusterError('no-request', `${name} no longer waits for that answer.`);

export const APPROVAL_TITLES: Record<ToolKind, string> = {
  run: 'Wants to run a command',
  edit: 'Wants to edit a file',
  read: 'Wants to read',
  search: 'Wants to search',
  agent: 'Wants to start a subagent',
  other: 'Wants to use a tool',
};

export const SESSION_SCOPES = { alike: 'Allow for this session', edits: 'Allow all edits' };

export function describeQuestions(questions: Question[]): RequestDescription {
  return {
    kind: 'question',
    title: 'Has a question',
    summary: questions.map(({ text }) => text).join(' '),
    detail: questions.flatMap(({ text, choices }) => [text, ...choices.map(({ label }) => `- ${label}`)]).join('\n'),
    questions,
  };
}

export function describePlan(plan: string): RequestDescription {
  return {
    kind: 'plan',
    title: 'Has a plan to approve',
    summary: excerpt(plan) || 'The plan is in the conversation',
    detail: plan,
    sessionScope: 'Approve and accept edits',
  };
}
