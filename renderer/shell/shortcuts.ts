import { ACTION_IDS } from '../../shared/contract/desktop/actions';
import { runAction } from './actions';
import { useDialogs } from './dialogs';
import { boundChord, pressedChord } from './keys';

/** Handles the app's shortcuts before a terminal sees them. Every other key reaches the terminal. */
export function listenForShortcuts(): void {
  const onKeyDown = (event: KeyboardEvent): void => {
    const chord = pressedChord(event);
    const action = chord && ACTION_IDS.find((id) => boundChord(id) === chord);
    if (!action || useDialogs.getState().queue.length > 0) return;
    const { target } = event;
    const isInField = target instanceof HTMLElement && target.matches('input, textarea') && !target.closest('.xterm');
    if (isInField && (action === 'copy' || action === 'paste')) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) runAction(action);
  };
  window.addEventListener('keydown', onKeyDown, { capture: true });
}
