import { addAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    schedules: object;
  }
}

export function registerSchedules(): void {
  addDialog(
    'schedules',
    lazyView(async () => (await import('./schedules-dialog')).SchedulesDialog),
  );
  addAction({ id: 'schedules', command: 'schedule.list', run: () => openDialog({ kind: 'schedules' }) });
}
