import { nativeTheme } from 'electron';
import { z } from 'zod';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandInput, CommandName } from '../../shared/contract/command';
import type { Halt } from '../../shared/contract/host/schemas';
import type { SessionEvent } from '../../shared/contract/sessions/protocol';
import { updateRoster } from '../../shared/contract/sessions/roster-copy';
import type { Preferences } from '../../shared/contract/settings/schemas';
import type { HostSnapshot } from '../../shared/contract/snapshot';
import { type Host, USER } from '../core/api';
import { boundOwnHeap } from '../platform/heap';
import { type DesktopHandlers, serveWindow } from './ipc';
import { setStartAtLogin } from './login-item';
import { setMenuBar } from './menu';
import { Notifications } from './notifications';
import { servePage } from './page';
import { systemHandlers } from './system-handlers';
import { StatusTray } from './tray';
import { keepAwake } from './wakefulness';
import { MainWindow } from './window';

const sizeSchema = z.object({ width: z.number(), height: z.number() }).catch({ width: 1440, height: 860 });

/** Stands in for an agent's id, so that the notification of a halt can be withdrawn. */
const HALT_ID = '';

/** Wires the window, the tray and notifications to the host. */
export class Desktop {
  private readonly host: Host;
  private readonly agents = new Map<string, Agent>();
  private readonly window: MainWindow;
  private readonly notifications = new Notifications((agentId) => this.showAgent(agentId));
  private preferences: Preferences | undefined;
  private tray: StatusTray | undefined;

  constructor(host: Host) {
    this.host = host;
    const windowSession = host.openSession('window', (event) => this.window.send(event));
    this.window = new MainWindow({
      onFocusChanged: (hasFocus) => windowSession.send({ type: 'focus', hasFocus }),
      onActivated: () => this.callInBackground('workspace.refresh', {}),
      onPageGone: () => windowSession.reset(),
      onResized: (size) => this.callInBackground('ui.save', { key: 'window', value: { ...size } }),
    });
    servePage();
    serveWindow(host, windowSession, this.window, this.handlers());
    const session = host.openSession('desktop', (event) => this.onEvent(event));
    session.send({ type: 'subscribe' });
    session.send({ type: 'show-notifications' });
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

  private onEvent(event: SessionEvent): void {
    const changed = updateRoster(this.agents, event);
    if (event.type === 'snapshot') this.onSnapshot(event.snapshot);
    if (event.type === 'halt') this.onHalt(event.halt);
    if (event.type === 'preferences') this.apply(event.preferences);
    if (event.type === 'notification') this.notifications.show(event.notification, event.hasSound);
    if (event.type === 'notification-withdrawn') this.notifications.withdraw(event.agentId);
    if (changed || event.type === 'agent-removed' || event.type === 'snapshot') this.showAgents();
  }

  private onSnapshot({ ui, preferences, halt }: HostSnapshot): void {
    this.window.size ??= sizeSchema.parse(ui.window);
    // A halted host knows only the default preferences.
    if (!halt || !this.preferences) this.apply(preferences);
  }

  /** A halted host runs no feature, so this is the one notification that the desktop words itself. */
  private onHalt(halt: Halt | undefined): void {
    if (halt) {
      const title = 'Muster is not following your agents';
      this.notifications.show({ title, body: halt.message, agentIds: [HALT_ID] }, false);
    } else {
      this.notifications.withdraw(HALT_ID);
      this.window.browserWindow?.reload();
    }
  }

  private apply(preferences: Preferences): void {
    const { theme, keys, startAtLogin } = preferences;
    const before = this.preferences;
    this.preferences = preferences;
    nativeTheme.themeSource = theme;
    this.updateKeepAwake();
    setMenuBar(keys, (action) => (action === 'quit' ? void this.quit() : this.window.show({ type: 'action', action })));
    if (before && startAtLogin !== before.startAtLogin) setStartAtLogin(startAtLogin);
  }

  private showAgents(): void {
    this.updateKeepAwake();
    this.tray?.update([...this.agents.values()]);
  }

  private updateKeepAwake(): void {
    const isAnyWorking = this.agents.values().some(({ status, host }) => status === 'working' && !host);
    keepAwake(isAnyWorking && Boolean(this.preferences?.keepAwake));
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
      reload: () => {
        window.browserWindow?.reload();
        return null;
      },
      quit: ({ agents }) => this.quit(agents),
    };
  }
}
