import { create } from 'zustand';
import type { CommandInput } from '../../../shared/contract/command';
import { counted } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { showToast } from '../../ui/toasts';

/** By agent, the checkpoint of the last revert in its review, until that is undone or the review closes. */
export const useLastReverts = create<Record<string, number | undefined>>(() => ({}));

export const setLastRevert = (agentId: string, checkpoint: number | undefined): void =>
  useLastReverts.setState({ [agentId]: checkpoint });

export async function applyUndo(direction: 'undo' | 'redo', input: CommandInput<'turn.undo'>): Promise<void> {
  const { files } = await call(`turn.${direction}`, input);
  if (useLastReverts.getState()[input.agent] === input.checkpoint) setLastRevert(input.agent, undefined);
  showToast(`${direction === 'undo' ? 'Undone' : 'Redone'} in ${counted(files.length, 'file')}.`);
}

/** Undoing a turn always shows its files first. A redo, or the undo of a revert, asks only if there is a risk or no target. */
export async function startUndo(
  agent: string,
  direction: 'undo' | 'redo',
  { operationId, ...target }: Pick<CommandInput<'turn.undo'>, 'seq' | 'checkpoint' | 'operationId'> = {},
): Promise<void> {
  const { checkpoint, seq, tree, clashes, alongside, busy } = await call('turn.preview', {
    agent,
    direction,
    ...target,
  });
  const hasTarget = (target.seq ?? target.checkpoint) !== undefined;
  const canSkipDialog =
    hasTarget && (direction === 'redo' || seq === undefined) && [...clashes, ...alongside, ...busy].length === 0;
  if (canSkipDialog) await applyUndo(direction, { agent, checkpoint, tree, operationId });
  else openDialog({ kind: 'undo', agentId: agent, direction, checkpoint });
}
