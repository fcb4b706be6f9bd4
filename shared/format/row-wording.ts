import type { Approval, Row, ToolKind } from '../contract/agents/transcript';
import type { Receipt } from '../contract/agents/turns';
import type { Via } from '../contract/teams/schemas';
import { counted } from '../util/text';
import { describeTurn, diffstatText, toolVerb } from './wording';

export function viaText(via: Via): string {
  if (via.kind === 'post') return `#${via.channel}`;
  return 'task' in via ? `${via.kind === 'result' ? 'result of ' : ''}task ${via.task}` : via.kind;
}

export function receiptText({ state, reason }: Receipt): string {
  return reason ? `${state}: ${reason}` : state;
}

function checkpointText({ seq, checkpoint }: Extract<Row, { kind: 'turn' }>): string {
  if (!checkpoint) return '';
  if (checkpoint.state === 'none') return ` (no checkpoint: ${checkpoint.reason})`;
  return ` (row ${seq}: ${counted(checkpoint.files, 'file')}${checkpoint.state === 'undone' ? ', undone' : ''})`;
}

const APPROVAL_WORDS: Partial<Record<Row['kind'], Partial<Record<Approval['state'], string>>>> = {
  tool: { waiting: 'waiting for you', denied: 'denied' },
  said: { waiting: 'waiting for you', allowed: 'approved', denied: 'rejected' },
  note: { waiting: 'waiting for you', allowed: 'answered', denied: 'declined' },
};

/** The outcome of the request about a call, a plan or a question. An allowed call has none, since its own state is shown. */
export const approvalWord = ({ kind, approval }: Row): string | undefined =>
  approval && APPROVAL_WORDS[kind]?.[approval.state];

const REQUESTED_VERBS: Record<ToolKind, string> = {
  run: 'Run',
  read: 'Read',
  search: 'Search for',
  edit: 'Edit',
  agent: 'Delegate:',
  other: 'Use',
};

/** A call that waits or was denied is not running, and has not run. */
export const callVerb = (row: Extract<Row, { kind: 'tool' }>): string =>
  approvalWord(row) ? REQUESTED_VERBS[row.tool] : toolVerb(row);

/** The user's reason for a denial, their answer to a question, or their rules that allowed a command. */
export function answerText({ approval }: Row): string | undefined {
  if (approval?.allowedBy) return `Always allowed here: ${approval.allowedBy.join(', ')}`;
  return approval?.text && `${approval.state === 'denied' ? 'Reason' : 'Answer'}: ${approval.text}`;
}

export const rowText = (row: Row): string => [bodyText(row), answerText(row)].filter(Boolean).join('\n');

function bodyText(row: Row): string {
  const word = approvalWord(row);
  switch (row.kind) {
    case 'message':
      return `${row.from}${row.via ? ` [${viaText(row.via)}]` : ''}${row.receipt.state === 'delivered' ? '' : ` (${receiptText(row.receipt)})`}> ${row.text}`;
    case 'said':
      return word ? `(plan, ${word}) ${row.text}` : row.text;
    case 'thought':
    case 'note':
      return `(${word ? `question, ${word}` : row.kind}) ${row.text}`;
    case 'tool':
      return `[${word ?? row.state}] ${callVerb(row)} ${row.title} ${word ? '' : diffstatText(row)}`.trimEnd();
    case 'turn':
      return `-- ${describeTurn(row)}${row.failure ? `: ${row.failure.message}` : ''}${checkpointText(row)}`;
  }
}
