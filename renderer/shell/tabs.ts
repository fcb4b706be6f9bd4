import { create } from 'zustand';
import type { Layout, Pane, Tab } from './layout';
import {
  agentTab,
  closeInvalidTabs,
  closeTab,
  EMPTY_LAYOUT,
  focusedTab,
  isTabVisible,
  openTabs,
  paneOf,
  placeTab,
} from './layout';
import { useHost } from './store';
import { agentIdOf, isSideTab, isValidTab, kindOf } from './tab-kinds';

export interface PageLayout extends Layout {
  isRosterHidden: boolean;
  isPanelHidden: boolean;
  /** What the side panel shows for an agent that has several. */
  panelTab: 'transcript' | 'changes' | 'evidence';
}

export const useLayout = create<PageLayout>(() => ({
  ...EMPTY_LAYOUT,
  isRosterHidden: false,
  isPanelHidden: false,
  panelTab: 'transcript',
}));

/** A counter. Each increase tells the focused pane to take the keyboard focus. */
export const useFocusRequests = create(() => 0);

export const focusPane = (): void => useFocusRequests.setState((count) => count + 1, true);

export function changeLayout(change: (layout: Layout) => Layout): void {
  useLayout.setState(change);
  focusPane();
}

/** Opens a tab, or brings it to the front. Does nothing if its subject is gone. */
export function showTab(tab: Tab): void {
  if (isValidTab(tab)) changeLayout((layout) => placeTab(layout, tab, { isSideTab, agentIdOf }));
}

export const showAgent = (agentId: string): void => showTab(agentTab(agentId));

/** Closes a tab if it is open. */
export function dismissTab(tab: Tab): void {
  if (paneOf(useLayout.getState(), tab)) changeLayout((layout) => closeTab(layout, tab));
}

/** Closes a tab if it is visible, and shows it otherwise. */
export const toggleTab = (tab: Tab): void => (isTabVisible(useLayout.getState(), tab) ? dismissTab(tab) : showTab(tab));

export const useIsTabVisible = (tab: Tab): boolean => useLayout((layout) => isTabVisible(layout, tab));

/** The pane that has taken the place of the side panel, if there is one. */
export function sidePane({ panes }: Layout): Pane | undefined {
  const last = panes.at(-1);
  return last?.tabs.every(isSideTab) ? last : undefined;
}

/** Closes invalid tabs, at once and whenever the store changes, and tells each kind when one of its tabs closes. */
export function watchTabs(): void {
  const closeInvalid = (): void => {
    const before = focusedTab(useLayout.getState());
    useLayout.setState((layout) => closeInvalidTabs(layout, isValidTab));
    const hadFocus = document.activeElement === document.body || document.activeElement?.closest('.pane');
    if (before && hadFocus && !paneOf(useLayout.getState(), before)) focusPane();
  };
  closeInvalid();
  useHost.subscribe(closeInvalid);
  useLayout.subscribe((layout, before) => {
    for (const tab of openTabs(before)) if (!paneOf(layout, tab)) kindOf(tab)?.onClose?.(tab.id);
  });
}
