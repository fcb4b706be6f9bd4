import type { Agent, Notice } from '../../../shared/contract/agents/schemas';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import type { EventBus } from '../../core/events';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import { NoticeBatch } from './notice-batch';
import { urgencyOf, wantsNotice } from './preferences';
import { lapseNotificationOf, notificationOf } from './wording';

/** How long after an agent stops working its notice may still be on its way. */
const NOTICE_LAG_MS = 300;

interface NotifierDeps {
  sessions: Sessions;
  events: EventBus;
  preferences: PreferenceStore;
  /** This host's agents and those of its peers, as clients see them. */
  roster: ReadonlyMap<string, Agent>;
  /** Whether an agent that the roster shows as working is in fact at the end of its turn. */
  isAnyTurnEnding(): boolean;
}

const wantsAttention = (agent: Agent | undefined): boolean => agent?.status === 'blocked' || Boolean(agent?.unread);

/** Decides, for all clients, which notices become system notifications, and when those are withdrawn. */
export class Notifier {
  private readonly deps: NotifierDeps;
  private readonly batch: NoticeBatch;
  /** When each agent stopped working, until its notice has come. */
  private readonly stoppedAt = new Map<string, number>();
  /** The scheduled runs that failed or were missed. */
  private lapses: string[] = [];
  private shownLapses: string[] = [];

  constructor(deps: NotifierDeps) {
    const { preferences, roster } = deps;
    this.deps = deps;
    this.batch = new NoticeBatch({
      isAnyWorking: () => roster.values().some(({ status }) => status === 'working'),
      isAnyEnding: () =>
        deps.isAnyTurnEnding() || this.stoppedAt.values().some((at) => performance.now() - at < NOTICE_LAG_MS),
      isNeeded: (notice) => this.isNeeded(notice),
      show: (notification) => this.show(notification, preferences.current.sound),
    });
  }

  get hasClient(): boolean {
    return this.deps.sessions.all().some(({ showsNotifications }) => showsNotifications);
  }

  onNotice(notice: Notice): void {
    this.stoppedAt.delete(notice.agentId);
    const isFromPeer = Boolean(this.deps.roster.get(notice.agentId)?.host);
    this.deps.sessions.afterCheckingWatchers(notice.agentId, () => {
      if (notice.isReplacement) this.replace(notice);
      else if (this.isNeeded(notice)) this.batch.add(notice, { isFromPeer });
    });
  }

  /** Without `agent`, it has been removed. */
  onAgentChanged(id: string, before: Agent | undefined, agent: Agent | undefined): void {
    if (!agent) this.stoppedAt.delete(id);
    else if (before?.status === 'working' && agent.status !== 'working') this.stoppedAt.set(id, performance.now());
    const isAnswered =
      (before?.status === 'blocked' && agent?.status !== 'blocked') ||
      (before?.verdict?.state === 'asks' && agent?.verdict?.state !== 'asks');
    if (isAnswered || (wantsAttention(before) && !wantsAttention(agent))) this.withdraw(id);
  }

  onSessionsChanged(): void {
    for (const id of new Set(this.deps.sessions.watchedAgentIds())) this.withdraw(id);
    this.showLapses();
  }

  setLapses(lapses: string[], { areShown = false } = {}): void {
    this.lapses = lapses;
    if (areShown) this.shownLapses = lapses;
    this.showLapses();
  }

  dispose(): void {
    this.batch.dispose();
  }

  private show(notification: SystemNotification, hasSound: boolean): void {
    this.deps.events.publishToClients({ type: 'notification', notification, hasSound });
  }

  /** The verdict of a long check takes the place of the notification that said it was being checked. */
  private replace(notice: Notice): void {
    this.batch.remove(notice.agentId);
    this.withdraw(notice.agentId);
    if (this.isNeeded(notice)) this.show(notificationOf(notice), false);
  }

  private isNeeded(notice: Notice): boolean {
    const { agentId, kind } = notice;
    const { sessions, preferences, roster } = this.deps;
    const agent = roster.get(agentId);
    if (!agent || sessions.watchedAgentIds().includes(agentId)) return false;
    const isAnswered = kind === 'request' && agent.status !== 'blocked' && agent.requests.length === 0;
    return !isAnswered && wantsNotice(preferences.current, urgencyOf(notice), new Date());
  }

  /** A lapse waits for a client, since runs are often missed while the app is closed. */
  private showLapses(): void {
    if (!this.hasClient) return;
    const { preferences } = this.deps;
    const added = this.lapses.filter((lapse) => !this.shownLapses.includes(lapse));
    this.shownLapses = this.lapses;
    if (added.length > 0 && wantsNotice(preferences.current, 'failed', new Date()))
      this.show(lapseNotificationOf(added), false);
  }

  private withdraw(agentId: string): void {
    this.deps.events.publishToClients({ type: 'notification-withdrawn', agentId });
  }
}
