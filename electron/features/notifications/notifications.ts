import { excerpt } from '../../../shared/util/text';
import type { PendingNotification } from '../../agents/agent-events';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { EventBus } from '../../core/events';
import { PendingNotices } from './pending-notices';
import { type OwnNotice, VerdictNotices } from './verdict-notices';

/** Returns true to drop a notice of this agent. */
type Veto = (agent: AgentHandle) => boolean;

/** Publishes the notices of this host's agents, unless they are muted. They go to the `Notifier` and to peers. */
export class Notifications {
  private readonly muted: Slice<boolean>;
  private readonly events: EventBus;
  private readonly pending = new Map<AgentHandle, PendingNotices>();
  private readonly vetoes: Veto[] = [];
  private readonly verdictVetoes: Veto[] = [];
  private readonly awaitingVerdict = new VerdictNotices((agent, notice) => {
    if (!this.verdictVetoes.some((veto) => veto(agent))) this.publish(agent, notice);
  });

  constructor(muted: Slice<boolean>, events: EventBus) {
    this.muted = muted;
    this.events = events;
  }

  isMuted(agent: AgentHandle): boolean {
    return this.muted.get(agent) ?? false;
  }

  setMuted(agent: AgentHandle, isMuted: boolean): void {
    this.muted.set(agent, isMuted || undefined);
  }

  addVeto(veto: Veto): void {
    this.vetoes.push(veto);
  }

  /** For the end of a turn alone. */
  addVerdictVeto(veto: Veto): void {
    this.verdictVetoes.push(veto);
  }

  /** They are held until the next `schedule`. */
  add(agent: AgentHandle, notifications: PendingNotification[]): void {
    if (notifications.length === 0) return;
    const pending = this.pending.get(agent) ?? new PendingNotices(agent, (settled) => this.onSettled(agent, settled));
    this.pending.set(agent, pending);
    for (const notification of notifications) pending.add(notification);
  }

  schedule(agent: AgentHandle): void {
    this.pending.get(agent)?.schedule();
    this.awaitingVerdict.update(agent);
  }

  discard(agent: AgentHandle): void {
    this.pending.get(agent)?.dispose();
    this.pending.delete(agent);
    this.awaitingVerdict.discard(agent);
  }

  dispose(): void {
    for (const agent of this.pending.keys()) this.discard(agent);
  }

  private onSettled(agent: AgentHandle, { kind, text, failure, isTurnEnd }: PendingNotification): void {
    if (isTurnEnd) this.awaitingVerdict.add(agent, text);
    else this.publish(agent, { kind, text, failure });
  }

  private publish(agent: AgentHandle, notice: OwnNotice): void {
    if (this.isMuted(agent) || this.vetoes.some((veto) => veto(agent))) return;
    const { id: agentId, name: agentName } = agent.record;
    this.events.publish({ type: 'notice', notice: { agentId, agentName, ...notice, text: excerpt(notice.text) } });
  }
}
