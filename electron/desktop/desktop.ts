import { nativeTheme } from 'electron';
import { z } from 'zod';
import type { Agent, Notice } from '../../shared/contract/agents/schemas';
import type { CommandInput, CommandName } from '../../shared/contract/command';
import type { HostEvent } from '../../shared/contract/events';
import type { Halt } from '../../shared/contract/host/schemas';
import { wantsNotice } from '../../shared/contract/settings/preferences';
import type { Preferences } from '../../shared/contract/settings/schemas';
import type { HostSnapshot } from '../../shared/contract/snapshot';
import { type Host, USER } from '../core/api';
import { boundOwnHeap } from './heaps';
import { type DesktopHandlers, serveWindow } from './ipc';
import { setStartAtLogin } from './login-item';
import { setMenuBar } from './menu';
import { NoticeBatch } from './notice-batch';
import { Notifications } from './notifications';
import { servePage } from './page';
import { systemHandlers } from './system-handlers';
import { StatusTray } from './tray';
import { keepAwake } from './wakefulness';
import { MainWindow } from './window';

const sizeSchema = z.object({ width: z.number(), height: z.number() }).catch({ width: 1440, height: 860 });

/** How long after an agent stops working its notice may still be on its way. */
const NOTICE_LAG_MS = 300;

const wantsAttention = (agent: Agent | undefined): boolean => agent?.status === 'blocked' || Boolean(agent?.unread);

/** Connects the window, the tray and notifications to the host. */
export class Desktop {
  private readonly host: Host;
  private readonly agents: Map<string, Agent>;
  private readonly window: MainWindow;
  private readonly notifications = new Notifications((agentId) => this.showAgent(agentId));
  private readonly batch: NoticeBatch;
  /** Agents that have just stopped working and whose notice has not come. */
  private readonly settling = new Map<string, number>();
  /** Agents that the user marked unread while their tab was in front. */
  private readonly keptUnread = new Set<string>();
  private preferences: Preferences;
  private lapses: string[] = [];
  private tray: StatusTray | undefined;

  private constructor(host: Host, { agents, ui, preferences, lapses }: HostSnapshot) {
    this.host = host;
    this.preferences = preferences;
    this.agents = new Map(agents.map((agent) => [agent.id, agent]));
    this.window = new MainWindow(sizeSchema.parse(ui.window), {
      onFocus: () => {
        this.markFrontTabsRead();
        this.callInBackground('workspace.refresh', {});
      },
      onPageGone: () => this.callInBackground('agent.watch', { agentIds: [] }),
      onResized: (size) => this.callInBackground('ui.save', { key: 'window', value: { ...size } }),
    });
    this.batch = new NoticeBatch({
      isAnyWorking: () => this.isAnyWorking(true),
      isAnyEnding: () => [...this.settling.values()].some((at) => performance.now() - at < NOTICE_LAG_MS),
      isNews: (notice) => this.isNews(notice),
      announce: (announcement) => this.notifications.show(announcement, this.preferences.sound),
    });
    host.subscribe((event) => this.onEvent(event));
    servePage();
    serveWindow(host, this.window, this.handlers());
    this.apply(preferences);
    this.notifyOfMissedRuns(lapses);
  }

  static async open(host: Host): Promise<Desktop> {
    return new Desktop(host, await host.call('host.snapshot', {}, USER));
  }

  show(folders: string[]): void {
    this.window.show(folders.length > 0 ? { type: 'add-folders', paths: folders } : undefined);
  }

  private showAgent(agentId?: string): void {
    this.window.show(agentId ? { type: 'show-agent', agentId } : undefined);
  }

  /** A failure is ignored: it means that the agent is gone, or that the host is closing. */
  private callInBackground<Name extends CommandName>(name: Name, input: CommandInput<Name>): void {
    this.host.call(name, input, USER).catch(() => {});
  }

  private isAnyWorking(isAnywhere = false): boolean {
    return [...this.agents.values()].some(({ status, host }) => status === 'working' && (isAnywhere || !host));
  }

  private apply(preferences: Preferences): void {
    const { theme, keys, startAtLogin } = preferences;
    const before = this.preferences;
    this.preferences = preferences;
    nativeTheme.themeSource = theme;
    keepAwake(preferences.keepAwake && this.isAnyWorking());
    setMenuBar(keys, (action) => (action === 'quit' ? void this.quit() : this.window.show({ type: 'action', action })));
    if (startAtLogin !== before.startAtLogin) setStartAtLogin(startAtLogin);
  }

  private isNews({ agentId, kind }: Notice): boolean {
    const agent = this.agents.get(agentId);
    if (!agent || this.window.isWatching(agentId) || !wantsNotice(this.preferences, kind, new Date())) return false;
    return kind !== 'request' || agent.status === 'blocked' || agent.requests.length > 0;
  }

  private onEvent(event: HostEvent): void {
    if (event.type === 'notice') {
      this.settling.delete(event.notice.agentId);
      if (this.isNews(event.notice)) this.batch.add(event.notice);
      return;
    }
    this.window.send(event);
    if (event.type === 'halt') void this.onHalt(event.halt);
    if (event.type === 'schedules') this.notifyOfMissedRuns(event.lapses);
    if (event.type === 'preferences') this.apply(event.preferences);
    if (event.type === 'agent') this.agentChanged(event.agent.id, event.agent);
    if (event.type === 'agent-removed') this.agentChanged(event.agentId, undefined);
  }

  private notifyOfMissedRuns(lapses: string[]): void {
    const added = lapses.filter((lapse) => !this.lapses.includes(lapse));
    this.lapses = lapses;
    if (added.length > 0 && wantsNotice(this.preferences, 'failed', new Date()))
      this.notifications.show(
        { title: 'A scheduled run failed or was missed', body: added.join('\n'), agentIds: [] },
        false,
      );
  }

  /** While the host is halted nothing is known of the agents. */
  private async onHalt(halt: Halt | undefined): Promise<void> {
    if (halt)
      this.notifications.show(
        { title: 'Muster is not following your agents', body: halt.message, agentIds: [''] },
        false,
      );
    else this.notifications.withdraw('');
    const { agents, preferences } = await this.host.call('host.snapshot', {}, USER);
    this.agents.clear();
    for (const agent of agents) this.agents.set(agent.id, agent);
    this.tray?.update(agents);
    if (halt) return;
    this.apply(preferences);
    this.window.browserWindow?.reload();
  }

  private agentChanged(id: string, agent: Agent | undefined): void {
    const before = this.agents.get(id);
    if (agent) this.agents.set(id, agent);
    else this.agents.delete(id);
    if (before?.status === 'working' && agent?.status !== 'working') this.settling.set(id, performance.now());
    if (!agent) this.settling.delete(id);
    const isAnswered = before?.status === 'blocked' && agent?.status !== 'blocked';
    if (isAnswered || (wantsAttention(before) && !wantsAttention(agent))) this.notifications.withdraw(id);
    const isNewResult = agent?.heardAt !== before?.heardAt || agent?.lastTurn?.at !== before?.lastTurn?.at;
    if (agent?.unread && !before?.unread && !isNewResult && this.window.front.includes(id)) this.keptUnread.add(id);
    if (agent?.status === 'working') this.keptUnread.delete(id);
    if (agent?.unread) this.markFrontTabsRead();
    keepAwake(this.preferences.keepAwake && this.isAnyWorking());
    this.tray?.update([...this.agents.values()]);
  }

  private markFrontTabsRead(): void {
    for (const id of this.window.front.filter((agentId) => this.window.isWatching(agentId))) {
      this.notifications.withdraw(id);
      if (this.agents.get(id)?.unread && !this.keptUnread.has(id))
        this.callInBackground('agent.markRead', { agent: id });
    }
  }

  private async quit(agents?: 'leave' | 'stop'): Promise<null> {
    const isBusy = [...this.agents.values()].some(
      ({ status, mirror, host }) => !mirror && !host && ['starting', 'working', 'blocked', 'unknown'].includes(status),
    );
    if (agents || !isBusy) return this.host.call('host.quit', { stopAgents: agents === 'stop' }, USER);
    this.window.show({ type: 'confirm-quit' });
    return null;
  }

  private handlers(): DesktopHandlers {
    const { window } = this;
    return {
      ...systemHandlers(this.host, window),
      ready: () => {
        window.pageListens();
        // Both are put off until here, so that the window does not wait for them.
        if (!this.tray) boundOwnHeap();
        this.tray ??= new StatusTray({ show: (agentId) => this.showAgent(agentId), quit: () => void this.quit() });
        this.tray.update([...this.agents.values()]);
        return null;
      },
      setFront: ({ agentIds }) => {
        window.front = agentIds;
        for (const id of this.keptUnread) if (!agentIds.includes(id)) this.keptUnread.delete(id);
        this.callInBackground('agent.watch', { agentIds });
        this.markFrontTabsRead();
        return null;
      },
      reload: () => {
        window.browserWindow?.reload();
        return null;
      },
      quit: ({ agents }) => this.quit(agents),
    };
  }
}
