import { addAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    settings: object;
  }
}

export function registerSettings(): void {
  addDialog(
    'settings',
    lazyView(async () => (await import('./settings-dialog')).SettingsDialog),
  );
  addAction({
    id: 'settings',
    command: 'preferences.set',
    keywords: ['preferences', 'theme', 'dark', 'light', 'font', 'keys', 'notifications', 'editor'],
    run: () => openDialog({ kind: 'settings' }),
  });
}
