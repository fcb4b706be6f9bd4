import type { Agent } from '../../../shared/contract/agents/schemas';
import { addAgentAction } from '../../shell/actions';
import { addDialog, openDialog } from '../../shell/dialogs';
import { useHost } from '../../shell/store';
import { LandDialog, PullRequestDialog, UpdateDialog } from './land-dialog';
import { endWonRaces, update } from './operations';

declare module '../../shell/dialogs' {
  interface Dialogs {
    land: { agentId: string };
    'pull-request': { agentId: string };
    update: { agentId: string };
  }
}

const hasWorkToLand = ({ git }: Agent): boolean => Boolean(git?.worktree && git.changes?.files && !git.landing);

export function registerLanding(): void {
  useHost.subscribe(endWonRaces);
  addDialog('land', LandDialog);
  addDialog('pull-request', PullRequestDialog);
  addDialog('update', UpdateDialog);
  addAgentAction({
    id: 'land',
    command: 'land.start',
    menuOrder: 20,
    when: hasWorkToLand,
    run: ({ id }) => openDialog({ kind: 'land', agentId: id }),
  });
  addAgentAction({
    id: 'pull-request',
    command: 'pull.publish',
    when: hasWorkToLand,
    run: ({ id }) => openDialog({ kind: 'pull-request', agentId: id }),
  });
  addAgentAction({ id: 'update', command: 'land.update', when: ({ git }) => git?.behind, run: update });
}
