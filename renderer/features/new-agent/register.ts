import { addAction } from '../../shell/actions';
import { addDialog } from '../../shell/dialogs';
import { newAgent } from '../agents/operations';
import { NewAgentDialog } from './new-agent-dialog';
import { workspaceWithUnsentTask } from './new-agent-form';

declare module '../../shell/dialogs' {
  interface Dialogs {
    /** With `session`, the new agent continues that outside session. */
    'new-agent': { workspaceId?: string; session?: string; provider?: string };
  }
}

export function registerNewAgent(): void {
  addDialog('new-agent', NewAgentDialog);
  addAction({
    id: 'new-agent',
    command: 'agent.start',
    run: ({ agent }) => newAgent(workspaceWithUnsentTask(agent?.workspaceId) ?? agent?.workspaceId),
  });
}
