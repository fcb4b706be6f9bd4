import type { Receipt } from './agent';
import type { Row } from './row';
import type { Via } from './team';
import { counted } from './text';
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

export function rowText(row: Row): string {
  switch (row.kind) {
    case 'message':
      return `${row.from}${row.via ? ` [${viaText(row.via)}]` : ''}${row.receipt.state === 'delivered' ? '' : ` (${receiptText(row.receipt)})`}> ${row.text}`;
    case 'said':
      return row.text;
    case 'thought':
    case 'note':
      return `(${row.kind}) ${row.text}`;
    case 'tool':
      return `[${row.state}] ${toolVerb(row)} ${row.title} ${diffstatText(row)}`.trimEnd();
    case 'turn':
      return `-- ${describeTurn(row)}${row.failure ? `: ${row.failure.message}` : ''}${checkpointText(row)}`;
  }
}
