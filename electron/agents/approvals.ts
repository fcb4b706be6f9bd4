// Shows on a row what became of the request about it.

import type { Approval, RowBody } from '../../shared/contract/agents/transcript';
import type { Request } from '../../shared/contract/agents/turns';
import type { Answer } from '../providers/provider';
import type { AgentStore } from './agent-store';
import type { Signal } from './status';

const mayBeAsked = (body: RowBody): boolean => body.kind === 'tool' || (body.kind === 'said' && body.isPlan === true);

/** A provider writes its rows whole, and knows nothing of the answer that they carry. */
export function withApproval(ledger: AgentStore, key: string, body: RowBody): RowBody {
  const { approvals = {} } = ledger.record;
  const approval = body.approval ?? approvals[key] ?? (mayBeAsked(body) ? ledger.findRow(key)?.approval : undefined);
  delete approvals[key];
  return approval ? { ...body, approval } : body;
}

/** `before` is the requests that waited before the signal. */
export function followRequests(ledger: AgentStore, signal: Signal, before: Request[]): void {
  const { requests } = ledger.record.state;
  for (const request of before) {
    const { id, rowKey } = request;
    if (requests.some((other) => other.id === id)) continue;
    if (signal.type === 'request-gone' && signal.answer) recordAnswer(ledger, request, signal.answer);
    else if (rowKey && approvalOf(ledger, rowKey)?.state === 'waiting') setApproval(ledger, rowKey, undefined);
  }
  if (signal.type === 'answered') recordAnswer(ledger, signal.request, signal.answer);
  if (signal.type === 'request' && signal.request.rowKey && !signal.request.isGranted)
    setApproval(ledger, signal.request.rowKey, { state: 'waiting' });
}

function recordAnswer(ledger: AgentStore, request: Request, { decision, text, answers }: Answer): void {
  const { id, at, rowKey, kind, summary, questions = [], isAside, isGranted } = request;
  const chosen = questions.map((question) => answers?.[question.id]?.join(', ') ?? '').join('\n');
  const words = (decision === 'deny' ? text : chosen.trim()) || undefined;
  const approval: Approval = { state: decision === 'deny' ? 'denied' : 'allowed', text: words };
  const isQuestion = kind === 'question';
  if (rowKey && !isGranted) setApproval(ledger, rowKey, isQuestion ? undefined : approval);
  // The answer to an aside is a message, which has its own row.
  if (!isQuestion || isAside) return;
  const asked = questions.map((question) => question.text).join('\n') || summary;
  ledger.writeRow(`question:${at}:${id}`, { kind: 'note', text: asked, approval }, Date.now());
}

const approvalOf = (ledger: AgentStore, key: string): Approval | undefined =>
  ledger.record.approvals?.[key] ?? ledger.findRow(key)?.approval;

function setApproval(ledger: AgentStore, key: string, approval: Approval | undefined): void {
  const { record } = ledger;
  const row = ledger.findRow(key);
  if (row) ledger.writeRow(key, { ...row, approval }, Date.now());
  else if (approval) record.approvals = { ...record.approvals, [key]: approval };
  else delete record.approvals?.[key];
}
