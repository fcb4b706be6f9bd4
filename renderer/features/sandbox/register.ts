import { addAgentAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { RefusalsDialog } from './refusals-dialog';

declare module '../../shell/dialogs' {
  interface Dialogs {
    refusals: { agentId: string };
  }
}

export function registerSandbox(): void {
  addDialog('refusals', RefusalsDialog);
  addAgentAction({
    id: 'refusals',
    label: 'Show what the sandbox refused',
    keywords: ['allow', 'blocked', 'denied'],
    command: 'sandbox.refusals',
    menuOrder: 95,
    when: ({ sandbox }) => sandbox,
    run: ({ id }) => openDialog({ kind: 'refusals', agentId: id }),
  });
}
