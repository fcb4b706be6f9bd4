import { useEffect, useEffectEvent } from 'react';
import { useHasDialog } from './dialogs';
import { useFocusRequests } from './tabs';

/**
 * Calls `focus` on mount, when the user asks for the pane, and when a dialog closes, provided that the pane has the
 * focus. `isReady` delays it. A pane that gains the focus by a click leaves it on what was clicked.
 */
export function useFocusOnRequest(isFocused: boolean, focus: () => void, isReady = true): void {
  const requests = useFocusRequests();
  const hasDialog = useHasDialog();
  const focusIfWanted = useEffectEvent(() => isFocused && focus());
  // biome-ignore lint/correctness/useExhaustiveDependencies: each new request runs it again
  useEffect(() => void (isReady && !hasDialog && focusIfWanted()), [isReady, hasDialog, requests]);
}
