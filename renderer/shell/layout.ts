// Which tabs are open in which panes. Every function returns a new layout.

/** `kind` names an entry in the registry of tab kinds. `id` is the tab's subject, or empty if its kind has only one tab. */
export interface Tab {
  kind: string;
  id: string;
}

export interface Pane {
  id: number;
  /** A tab is in at most one pane, and no pane is empty. */
  tabs: Tab[];
  active: Tab;
}

export interface Layout {
  panes: Pane[];
  focusedPane: number;
  /** The open tabs that have had the focus, latest first. */
  recent: Tab[];
  /** The agent that is selected on the board. */
  selectedAgentId?: string;
}

export const EMPTY_LAYOUT: Layout = { panes: [], focusedPane: 0, recent: [] };

export const agentTab = (agentId: string): Tab => ({ kind: 'agent', id: agentId });

export const isAgentTab = ({ kind }: Tab): boolean => kind === 'agent';

export const tabKey = ({ kind, id }: Tab): string => `${kind}:${id}`;

export const isSameTab = (a: Tab | undefined, b: Tab | undefined): boolean => a?.kind === b?.kind && a?.id === b?.id;

const indexIn = (tabs: Tab[], tab: Tab | undefined): number => tabs.findIndex((other) => isSameTab(other, tab));

export const hasTab = (tabs: Tab[], tab: Tab): boolean => indexIn(tabs, tab) >= 0;

export const openTabs = ({ panes }: Pick<Layout, 'panes'>): Tab[] => panes.flatMap(({ tabs }) => tabs);

export const paneOf = ({ panes }: Layout, tab: Tab): Pane | undefined => panes.find(({ tabs }) => hasTab(tabs, tab));

export const focusedTab = ({ panes, focusedPane }: Layout): Tab | undefined =>
  panes.find(({ id }) => id === focusedPane)?.active;

/** Whether the tab is the one that its pane shows. */
export const isTabVisible = ({ panes }: Layout, tab: Tab): boolean =>
  panes.some(({ active }) => isSameTab(active, tab));

/** The panes in the order in which they last had the focus, latest first. */
export function panesByRecentUse(layout: Layout): Pane[] {
  return [...new Set([...layout.recent.flatMap((tab) => paneOf(layout, tab) ?? []), ...layout.panes])];
}

function withPanes({ recent }: Layout, panes: Pane[], focusedPane: number): Layout {
  const focused = focusedTab({ panes, focusedPane, recent });
  const open = openTabs({ panes });
  const others = recent.filter((tab) => hasTab(open, tab) && !isSameTab(tab, focused));
  return { panes, focusedPane, recent: focused ? [focused, ...others] : others };
}

function replacePane(layout: Layout, pane: Pane): Layout {
  const panes = layout.panes.map((other) => (other.id === pane.id ? pane : other));
  return withPanes(layout, panes, pane.id);
}

const nextPaneId = ({ panes }: Layout): number => Math.max(0, ...panes.map(({ id }) => id)) + 1;

function insertPane(layout: Layout, tab: Tab, index: number, id = nextPaneId(layout)): Layout {
  return withPanes(layout, layout.panes.toSpliced(index, 0, { id, tabs: [tab], active: tab }), id);
}

/** Brings a tab to the front. If it is not open yet, it is added to the pane `paneId`. */
export function openTab(layout: Layout, tab: Tab, paneId = layout.focusedPane): Layout {
  const pane = paneOf(layout, tab) ?? layout.panes.find(({ id }) => id === paneId);
  if (!pane) return insertPane(layout, tab, 0);
  return replacePane(layout, { ...pane, tabs: hasTab(pane.tabs, tab) ? pane.tabs : [...pane.tabs, tab], active: tab });
}

interface TabTraits {
  isSideTab(tab: Tab): boolean;
  agentIdOf(tab: Tab): string | undefined;
}

/**
 * `openTab`, with the pane chosen so that the new tab covers as little as it can. A side tab gets a pane at the right
 * edge, which no other tab is opened in. A tab about an agent joins that agent's tab, or else other agents' tabs.
 */
export function placeTab(layout: Layout, tab: Tab, { isSideTab, agentIdOf }: TabTraits): Layout {
  if (paneOf(layout, tab)) return openTab(layout, tab);
  if (isSideTab(tab)) return insertPane(layout, tab, layout.panes.length);
  const panes = panesByRecentUse(layout).filter(({ tabs }) => !tabs.every(isSideTab));
  const agentId = agentIdOf(tab);
  const related =
    agentId === undefined
      ? undefined
      : (panes.find(({ tabs }) => hasTab(tabs, agentTab(agentId))) ?? panes.find(({ tabs }) => tabs.some(agentIdOf)));
  const pane = related ?? panes[0];
  return pane ? openTab(layout, tab, pane.id) : insertPane(layout, tab, 0);
}

/** An agent's tab is followed by its neighbour. Any other tab returns to the one that was used before it. */
function successor({ recent }: Layout, { tabs, active }: Pane, rest: Tab[]): Tab | undefined {
  const previous = isAgentTab(active) ? undefined : recent.find((tab) => hasTab(rest, tab));
  return previous ?? rest[indexIn(tabs, active)] ?? rest.at(-1);
}

export function closeTab(layout: Layout, tab: Tab): Layout {
  const panes = layout.panes.flatMap((pane) => {
    const tabs = pane.tabs.filter((other) => !isSameTab(other, tab));
    const active = isSameTab(pane.active, tab) ? successor(layout, pane, tabs) : pane.active;
    return active ? { ...pane, tabs, active } : [];
  });
  const index = layout.panes.findIndex(({ id }) => id === layout.focusedPane);
  const focused = panes.find(({ id }) => id === layout.focusedPane) ?? panes[Math.max(0, index - 1)];
  return withPanes(layout, panes, focused?.id ?? 0);
}

/** Moves a tab into a pane, in front of the tab `before` or else to the end. */
export function moveTab(layout: Layout, tab: Tab, paneId: number, before?: Tab): Layout {
  const rest = closeTab(layout, tab);
  const pane = rest.panes.find(({ id }) => id === paneId);
  if (!pane || isSameTab(before, tab)) return openTab(layout, tab);
  const index = indexIn(pane.tabs, before);
  return replacePane(rest, {
    ...pane,
    tabs: pane.tabs.toSpliced(index < 0 ? pane.tabs.length : index, 0, tab),
    active: tab,
  });
}

/** Gives a tab a pane of its own, to the right of the pane `beside`. */
export function splitTab(layout: Layout, tab: Tab, beside = paneOf(layout, tab)?.id ?? layout.focusedPane): Layout {
  const rest = closeTab(layout, tab);
  const index = rest.panes.findIndex(({ id }) => id === beside);
  if (index < 0 && paneOf(layout, tab)) return openTab(layout, tab);
  return insertPane(rest, tab, index + 1, nextPaneId(layout));
}

/** Goes to the next or the previous tab, across all panes. */
export function stepTab(layout: Layout, step: 1 | -1): Layout {
  const all = openTabs(layout);
  const next = all.at((indexIn(all, focusedTab(layout)) + step) % all.length);
  return next ? openTab(layout, next) : layout;
}

/** Moves a tab by one place. At the end of its pane, it moves into the next pane. */
export function shiftTab(layout: Layout, tab: Tab, by: 1 | -1): Layout {
  const pane = paneOf(layout, tab);
  if (!pane) return layout;
  const index = indexIn(pane.tabs, tab) + by;
  if (index >= 0 && index < pane.tabs.length)
    return moveTab(layout, tab, pane.id, pane.tabs[by === 1 ? index + 1 : index]);
  const next = layout.panes[layout.panes.indexOf(pane) + by];
  return next ? moveTab(layout, tab, next.id, by === 1 ? next.tabs[0] : undefined) : layout;
}

/** Closes the tabs that are not valid. Returns the same layout if all are. */
export function closeInvalidTabs(layout: Layout, isValid: (tab: Tab) => boolean): Layout {
  return openTabs(layout)
    .filter((tab) => !isValid(tab))
    .reduce(closeTab, layout);
}
