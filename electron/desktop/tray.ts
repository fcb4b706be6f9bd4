import { Menu, MenuItem, type MenuItemConstructorOptions, Tray } from 'electron';
import type { Agent } from '../../shared/contract/agents/schemas';
import { actions } from '../../shared/contract/desktop/actions';
import { needsUser } from '../../shared/format/verdict-wording';
import { icon } from './icons';

interface TrayActions {
  show(agentId?: string): void;
  quit(): void;
}

const trayIcon = (state: string): Electron.NativeImage =>
  icon(`tray-${state}`).resize({ width: process.platform === 'darwin' ? 18 : 32 });

/** Electron 41.1, which Linux may run, never frees a menu that was not opened (its bug 50791). So two menus are reused there in turn. */
const LEAKS_MENUS = process.versions.electron.startsWith('41.1.');

function emptied(menu: Menu): Menu {
  (menu as Menu & { clear(): void }).clear();
  return Object.assign(menu, { items: [], commandsMap: {} });
}

export class StatusTray {
  private readonly tray = new Tray(trayIcon('idle'));
  private readonly trayActions: TrayActions;
  private shown = '';
  private menu: Menu | undefined;
  private spare: Menu | undefined;

  constructor(trayActions: TrayActions) {
    this.trayActions = trayActions;
    this.tray.on('click', () => trayActions.show());
  }

  update(agents: Agent[]): void {
    const listed = (matches: (agent: Agent) => boolean): Pick<Agent, 'id' | 'name'>[] =>
      agents.filter(matches).map(({ id, name }) => ({ id, name }));
    const needing = listed(needsUser);
    const working = listed(({ status }) => status === 'working');
    const unread = listed((agent) => agent.unread && !needsUser(agent) && agent.status !== 'working');
    const sections = Object.entries({ 'Needs you': needing, Working: working, Unread: unread }).filter(
      ([, some]) => some.length > 0,
    );
    // Setting the menu again would close it while the user reads it.
    if (JSON.stringify(sections) === this.shown) return;
    this.shown = JSON.stringify(sections);

    const items = sections.flatMap(([label, some]): MenuItemConstructorOptions[] => [
      { label, enabled: false },
      ...some.map(({ id, name }) => ({ label: name, click: () => this.trayActions.show(id) })),
      { type: 'separator' },
    ]);
    const always = [
      { label: 'Show Muster', click: () => this.trayActions.show() },
      { label: actions.quit.label, click: () => this.trayActions.quit() },
    ];
    this.tray.setImage(trayIcon(needing.length > 0 ? 'needs-you' : working.length > 0 ? 'working' : 'idle'));
    this.tray.setToolTip(['Muster', ...sections.map(([label, some]) => `${label}: ${some.length}`)].join('\n'));
    this.replaceMenu([...items, ...always]);
  }

  private replaceMenu(items: MenuItemConstructorOptions[]): void {
    const menu = this.spare ? emptied(this.spare) : new Menu();
    for (const item of items) menu.append(new MenuItem(item));
    this.tray.setContextMenu(menu);
    if (LEAKS_MENUS) this.spare = this.menu;
    this.menu = menu;
  }
}
