import { create } from 'zustand';
import { desktop } from './bridge';
import { closeTab, focusedAgentId, type Layout, openTab } from './layout';
import { findAgent, savedState, saveState, useHost } from './store';

interface WindowLayout extends Layout {
  isRosterHidden: boolean;
  isPanelHidden: boolean;
  /** In the side panel's place. */
  isTeamShown: boolean;
  /** In the tabs' place. */
  isOverviewShown: boolean;
  /** For an agent that has both. */
  panelTab: 'transcript' | 'changes';
}

interface Sizes {
  roster?: number;
  panel?: number;
  /** Percentages, by pane. */
  panes?: Record<string, number>;
}

export const useLayout = create<WindowLayout>(() => ({
  panes: [],
  focusedPane: 0,
  isRosterHidden: false,
  isPanelHidden: false,
  isTeamShown: false,
  isOverviewShown: false,
  panelTab: 'transcript',
}));

/** Counts the times that the user asked for a tab, each of which gives its terminal or composer the keyboard. */
export const useFocusRequests = create(() => 0);

export const focusPane = (): void => useFocusRequests.setState((count) => count + 1, true);

export function changeLayout(change: (layout: Layout) => Layout, isOverviewShown = false): void {
  useLayout.setState((layout) => ({ ...change(layout), isOverviewShown }));
  focusPane();
}

export const shownAgentId = (layout: WindowLayout): string | undefined =>
  layout.isOverviewShown ? undefined : focusedAgentId(layout);

export function showAgent(agentId: string): void {
  if (findAgent(agentId)) changeLayout((layout) => openTab(layout, agentId));
}

export const savedSizes = (): Sizes => savedState<Sizes>('sizes');

export function rememberSizes(sizes: Sizes): void {
  const given = Object.entries(sizes).filter(([, size]) => size !== undefined);
  saveState('sizes', { ...savedSizes(), ...Object.fromEntries(given) });
}

function closeTabsOfRemoved(): void {
  const removed = useLayout.getState().panes.flatMap(({ tabs }) => tabs.filter((id) => !findAgent(id)));
  if (removed.length > 0) useLayout.setState((layout) => removed.reduce(closeTab, layout as Layout));
}

/** Brings back the saved tabs, and from then on saves them and tells the desktop which are in front. */
export function restoreLayout(): void {
  const tellFront = ({ panes, isOverviewShown }: WindowLayout): void =>
    void desktop('setFront', { agentIds: isOverviewShown ? [] : panes.map(({ active }) => active) });
  useLayout.setState(savedState<WindowLayout>('layout'));
  closeTabsOfRemoved();
  tellFront(useLayout.getState());
  useHost.subscribe(closeTabsOfRemoved);
  useLayout.subscribe((layout) => {
    saveState('layout', layout);
    tellFront(layout);
  });
}
