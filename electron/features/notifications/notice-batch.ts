import type { Notice } from '../../../shared/contract/agents/schemas';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import { groupNotificationOf, notificationOf } from './wording';

/** How long a peer's notice waits to see whether it is the first of a burst. A local notice has waited in `PendingNotices`. */
const PEER_LEAD_MS = 60;
/** How long a notice waits for the rest of a burst. */
const GATHER_MS = 1000;
const MIN_GROUP_SIZE = 3;

interface NoticeBatchDeps {
  isAnyWorking(): boolean;
  /** Whether an agent has just stopped working, and its notice is still to come. */
  isAnyEnding(): boolean;
  /** Whether the user still needs to be told. */
  isNeeded(notice: Notice): boolean;
  show(notification: SystemNotification): void;
}

/** Holds a notice while other agents are ending too, so that a burst makes one notification. */
export class NoticeBatch {
  private readonly deps: NoticeBatchDeps;
  private readonly gathered = new Map<string, Notice>();
  private timer: NodeJS.Timeout | undefined;

  constructor(deps: NoticeBatchDeps) {
    this.deps = deps;
  }

  add(notice: Notice, { isFromPeer = false } = {}): void {
    this.gathered.set(notice.agentId, notice);
    const leadMs = isFromPeer ? PEER_LEAD_MS : 0;
    if (this.deps.isAnyWorking() || this.deps.isAnyEnding()) this.timer ??= setTimeout(() => this.afterLead(), leadMs);
    else this.flush();
  }

  remove(agentId: string): void {
    this.gathered.delete(agentId);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private afterLead(): void {
    if (this.gathered.size > 1 || this.deps.isAnyEnding()) this.timer = setTimeout(() => this.flush(), GATHER_MS);
    else this.flush();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const notices = [...this.gathered.values()].filter(this.deps.isNeeded);
    this.gathered.clear();
    const shown = notices.length >= MIN_GROUP_SIZE ? [groupNotificationOf(notices)] : notices.map(notificationOf);
    for (const notification of shown) this.deps.show(notification);
  }
}
