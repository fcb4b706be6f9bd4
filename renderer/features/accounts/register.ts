import { addAction, addAgentAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';

declare module '../../shell/dialogs' {
  interface Dialogs {
    providers: object;
    usage: object;
    'hand-over': { agentId: string };
  }
}

export function registerAccounts(): void {
  addDialog(
    'providers',
    lazyView(async () => (await import('./providers-dialog')).ProvidersDialog),
  );
  addDialog(
    'usage',
    lazyView(async () => (await import('./usage-dialog')).UsageDialog),
  );
  addDialog(
    'hand-over',
    lazyView(async () => (await import('./hand-over-dialog')).HandOverDialog),
  );
  addAction({ id: 'providers', command: 'account.list', run: () => openDialog({ kind: 'providers' }) });
  addAction({ id: 'usage', command: 'usage.report', run: () => openDialog({ kind: 'usage' }) });
  addAgentAction({
    id: 'hand-over',
    command: 'agent.handOver',
    menuOrder: 180,
    when: ({ mode }) => mode,
    run: ({ id }) => openDialog({ kind: 'hand-over', agentId: id }),
  });
}
