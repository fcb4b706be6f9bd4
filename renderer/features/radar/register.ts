import type { Finding } from '../../../shared/contract/radar/schemas';
import { addDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    compare: { finding: Finding };
  }
}

export function registerRadar(): void {
  addDialog(
    'compare',
    lazyView(async () => (await import('./compare-dialog')).CompareDialog),
  );
}
