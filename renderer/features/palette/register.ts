import { addAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { Palette } from './palette';

declare module '../../shell/dialogs' {
  interface Dialogs {
    palette: object;
  }
}

export function registerPalette(): void {
  addDialog('palette', Palette);
  addAction({ id: 'palette', run: () => openDialog({ kind: 'palette' }) });
}
