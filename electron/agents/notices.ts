import type { Notice } from '../../shared/contract/agents/schemas';
import { excerpt } from '../../shared/util/text';
import type { Cause } from './agent-store';
import { answersUser } from './member';
import type { AgentRecord } from './record';

/** Time for a queued turn to start, or for a request to be withdrawn, before anyone is told. */
const SETTLE_MS = 120;
const LEAST_SETTLE_MS = 30;

/** Turns one agent's causes into notices, leaving out those that events have overtaken. */
export class Notices {
  private readonly record: AgentRecord;
  private readonly isAboutToWork: () => boolean;
  private readonly send: (notice: Notice) => void;
  private ended: Cause | undefined;
  private waits: Cause[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(record: AgentRecord, isAboutToWork: () => boolean, send: (notice: Notice) => void) {
    this.record = record;
    this.isAboutToWork = isAboutToWork;
    this.send = send;
  }

  /** Called on every change of the agent. */
  update(causes: Cause[]): void {
    for (const cause of causes) {
      if (cause.kind === 'request') this.waits.push(cause);
      else if (cause.kind === 'failed' || this.ended?.kind !== 'failed') this.ended = cause;
    }
    // Some providers tell of an end only once their rows are written, and that wait counts.
    const waited = this.waits.length > 0 ? 0 : Date.now() - (this.record.state.lastTurn?.at ?? 0);
    const settleMs = waited >= 0 && waited < 1000 ? Math.max(SETTLE_MS - waited, LEAST_SETTLE_MS) : SETTLE_MS;
    if (this.ended || this.waits.length > 0) this.timer ??= setTimeout(() => this.settle(), settleMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private settle(): void {
    this.timer = undefined;
    const { ended } = this;
    const { state, member, outbox } = this.record;
    // A turn that answers someone else has no notice of its own, so it cannot stand in for this one.
    const isNextForOthers = state.turn ? !answersUser(member) : Boolean(outbox[0]?.exchange?.origins.length);
    const mayBeOvertaken = ended?.kind === 'done' && !isNextForOthers;
    // The next change decides: the message starts a turn, or has to wait.
    const isUndecided = mayBeOvertaken && !state.turn && this.isAboutToWork();
    if (!isUndecided) this.ended = undefined;
    if (ended && !isUndecided && !(mayBeOvertaken && state.turn)) this.tell(ended);
    for (const cause of this.waits.splice(0)) if (cause.stillWaits?.(state)) this.tell(cause);
  }

  private tell({ kind, text, failure }: Cause): void {
    if (this.record.isMuted) return;
    this.send({ agentId: this.record.id, agentName: this.record.name, kind, text: excerpt(text), failure });
  }
}
