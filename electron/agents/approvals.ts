import type { Approval, RowBody } from '../../shared/contract/agents/transcript';
import type { Request } from '../../shared/contract/agents/turns';
import type { Answer } from '../providers/provider';
import type { AgentStore } from './agent-store';
import type { OwnSlices } from './own-slices';
import type { StatusEvent } from './status';
import type { AgentTranscript } from './transcript';

const mayBeAsked = (body: RowBody): boolean => body.kind === 'tool' || (body.kind === 'said' && body.isPlan === true);

/** Shows on a row how the request about it was answered. */
export class Approvals {
  private readonly store: AgentStore;
  private readonly transcript: AgentTranscript;
  private readonly early: OwnSlices['approvals'];

  constructor(store: AgentStore, transcript: AgentTranscript, early: OwnSlices['approvals']) {
    this.store = store;
    this.transcript = transcript;
    this.early = early;
  }

  /** A provider writes its rows whole, and knows nothing of the answers that they carry. */
  addTo(key: string, body: RowBody): RowBody {
    const approval = body.approval ?? this.earlyFor(key) ?? (mayBeAsked(body) ? this.find(key) : undefined);
    if (this.earlyFor(key)) this.setEarly(key, undefined);
    return approval ? { ...body, approval } : body;
  }

  /** `before` has the requests that waited before the event. */
  follow(event: StatusEvent, before: Request[]): void {
    const { requests } = this.store.record.state;
    for (const request of before) {
      const { id, rowKey } = request;
      if (requests.some((other) => other.id === id)) continue;
      if (event.type === 'request-gone' && event.answer) this.recordAnswer(request, event.answer);
      else if (rowKey && this.find(rowKey)?.state === 'waiting') this.set(rowKey, undefined);
    }
    if (event.type === 'answered') this.recordAnswer(event.request, event.answer);
    if (event.type === 'request' && event.request.rowKey && !event.request.isGranted)
      this.set(event.request.rowKey, { state: 'waiting' });
  }

  /** The rows that the last turn never wrote will not come. */
  onTurnStarted(): void {
    this.early.set(this.store, undefined);
  }

  private recordAnswer(request: Request, { decision, text, answers }: Answer): void {
    const { id, at, rowKey, kind, summary, questions = [], isAside, isGranted, allowedBy } = request;
    const chosen = questions.map((question) => answers?.[question.id]?.join(', ') ?? '').join('\n');
    const words = (decision === 'deny' ? text : chosen.trim()) || undefined;
    const approval: Approval = { state: decision === 'deny' ? 'denied' : 'allowed', text: words };
    const isQuestion = kind === 'question';
    if (allowedBy && decision === 'allow') approval.allowedBy = allowedBy;
    if (rowKey && (!isGranted || allowedBy)) this.set(rowKey, isQuestion ? undefined : approval);
    // A request that the provider does not wait for is answered by a message, which has its own row.
    if (!isQuestion || isAside) return;
    const asked = questions.map((question) => question.text).join('\n') || summary;
    this.transcript.writeRow(`question:${at}:${id}`, { kind: 'note', text: asked, approval });
  }

  private earlyFor(key: string): Approval | undefined {
    return this.early.get(this.store)?.find((early) => early.key === key)?.approval;
  }

  private find(key: string): Approval | undefined {
    return this.earlyFor(key) ?? this.transcript.findRow(key)?.approval;
  }

  private set(key: string, approval: Approval | undefined): void {
    const row = this.transcript.findRow(key);
    if (row) this.transcript.writeRow(key, { ...row, approval });
    else this.setEarly(key, approval);
  }

  private setEarly(key: string, approval: Approval | undefined): void {
    const others = this.early.get(this.store)?.filter((early) => early.key !== key) ?? [];
    const all = approval ? [...others, { key, approval }] : others;
    this.early.set(this.store, all.length > 0 ? all : undefined);
  }
}
