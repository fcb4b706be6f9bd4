import { Menu, type MenuItemConstructorOptions } from 'electron';
import { ACTION_IDS, type Action, type ActionId, actions, chordOf } from '../../shared/contract/desktop/actions';

/** Only macOS gets a menu bar. Elsewhere it would take the Alt key from terminals, and the palette has every action. */
export function setMenuBar(keys: Record<string, string>, run: (action: ActionId) => void): void {
  if (process.platform !== 'darwin') return;
  const item = (id: ActionId): MenuItemConstructorOptions => {
    return { label: actions[id].label, accelerator: chordOf(id, keys, true) || undefined, click: () => run(id) };
  };
  // These are in the system's own menus.
  const placed: ActionId[] = ['quit', 'copy', 'paste'];
  const ids = ACTION_IDS.filter((id) => !placed.includes(id));
  const menu = (label: Action['menu']): MenuItemConstructorOptions => ({
    label,
    submenu: ids.filter((id) => actions[id].menu === label).map(item),
  });
  const own: MenuItemConstructorOptions = {
    label: 'Muster',
    submenu: [{ role: 'about' }, { role: 'hide' }, item('quit')],
  };
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      own,
      menu('File'),
      { role: 'editMenu' },
      menu('Agent'),
      menu('Changes'),
      menu('View'),
      menu('Terminal'),
      { role: 'windowMenu' },
    ]),
  );
}
