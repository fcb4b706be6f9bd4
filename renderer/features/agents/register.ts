import { GUESTS } from '../../../shared/contract/address';
import { isRunning } from '../../../shared/contract/agents/constants';
import { addAction, addAgentAction, addWorkspaceAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { addDialog, openDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';
import { FullAccessDialog, ModeDialog, RemoveDialog, RenameDialog, StopDialog } from './agent-dialogs';
import { newShell, resumeAgent, shellProviderId, startAgent, stopAgent } from './operations';

declare module '../../shell/dialogs' {
  interface Dialogs {
    rename: { agentId: string };
    remove: { agentId: string };
    stop: { agentId: string };
    mode: { agentId: string };
    'full-access': { agentId: string };
    resources: object;
  }
}

function addLifecycleActions(): void {
  addAgentAction({
    id: 'interrupt',
    command: 'agent.interrupt',
    menuOrder: 140,
    // A guest takes messages, but has no turns to interrupt.
    when: ({ status, host }) => ['working', 'blocked', 'unknown'].includes(status) && host !== GUESTS,
    run: ({ id }) => call('agent.interrupt', { agent: id }),
  });
  addAgentAction({
    id: 'stop',
    command: 'agent.stop',
    menuOrder: 150,
    when: ({ status }) => isRunning(status),
    run: stopAgent,
  });
  addAgentAction({
    id: 'resume',
    command: 'agent.resume',
    menuOrder: 160,
    when: ({ status, isQueuePaused }) => !isRunning(status) || isQueuePaused,
    run: ({ id }) => resumeAgent(id),
  });
  addAgentAction({
    id: 'remove',
    command: 'agent.remove',
    menuOrder: 230,
    run: ({ id, mirror }) =>
      mirror ? call('agent.remove', { agent: id }) : openDialog({ kind: 'remove', agentId: id }),
  });
}

function addShellActions(): void {
  addAction({ id: 'new-shell', command: 'agent.start', run: ({ agent }) => newShell(agent?.workspaceId) });
  addAgentAction({
    id: 'shell-here',
    command: 'agent.start',
    menuOrder: 50,
    when: ({ host }) => !host,
    run: ({ cwd }) => startAgent({ provider: shellProviderId(), cwd }),
  });
  addWorkspaceAction({ label: 'New shell here', command: 'agent.start', menuOrder: 10, run: ({ id }) => newShell(id) });
}

export function registerAgents(): void {
  addDialog('rename', RenameDialog);
  addDialog('remove', RemoveDialog);
  addDialog('stop', StopDialog);
  addDialog('mode', ModeDialog);
  addDialog('full-access', FullAccessDialog);
  addDialog(
    'resources',
    lazyView(async () => (await import('./resources-dialog')).ResourcesDialog),
  );
  addLifecycleActions();
  addShellActions();
  addAgentAction({
    id: 'rename',
    command: 'agent.rename',
    menuOrder: 100,
    run: ({ id }) => openDialog({ kind: 'rename', agentId: id }),
  });
  addAction({
    id: 'resources',
    command: 'agent.resources',
    menuOrder: 200,
    // Only processes that this host started are measured.
    when: ({ agent }) => !agent?.host && !agent?.mirror,
    run: () => openDialog({ kind: 'resources' }),
  });
}
