import { addAgentAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { onStart } from '../../shell/startup';
import { lazyView } from '../../ui/lazy-view';
import { runCheck, showEvidence } from './operations';
import { rescueUnsentReplies } from './reply-form';

declare module '../../shell/dialogs' {
  interface Dialogs {
    retitle: { agentId: string };
    'land-all': { agentIds: string[]; base: string };
  }
}

export function registerVerdicts(): void {
  addDialog(
    'retitle',
    lazyView(async () => (await import('./dialogs')).TitleDialog),
  );
  addDialog(
    'land-all',
    lazyView(async () => (await import('./dialogs')).LandAllDialog),
  );
  addAgentAction({ id: 'check', command: 'job.start', run: runCheck });
  addAgentAction({
    id: 'evidence',
    command: 'review.changes',
    when: ({ verdict, git }) => verdict && git,
    run: ({ id }) => showEvidence(id),
  });
  addAgentAction({
    id: 'retitle',
    command: 'agent.setTitle',
    menuOrder: 101,
    run: ({ id }) => openDialog({ kind: 'retitle', agentId: id }),
  });
  onStart(rescueUnsentReplies);
}
