import { addAgentAction } from '../../shell/actions';
import { addDialog } from '../../shell/dialogs';
import { lazyView } from '../../ui/lazy-view';
import { startUndo } from './undo';

declare module '../../shell/dialogs' {
  interface Dialogs {
    undo: { agentId: string; direction: 'undo' | 'redo'; checkpoint: number };
  }
}

export function registerCheckpoints(): void {
  addDialog(
    'undo',
    lazyView(async () => (await import('./undo-dialog')).UndoDialog),
  );
  for (const direction of ['undo', 'redo'] as const)
    addAgentAction({
      id: `${direction}-turn` as const,
      command: `turn.${direction}`,
      when: ({ git }) => git?.changes,
      run: ({ id }) => startUndo(id, direction),
    });
}
