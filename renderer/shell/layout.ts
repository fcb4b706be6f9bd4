export interface Pane {
  id: number;
  /** Agents' ids. Each is in one pane at most, and no pane is empty. */
  tabs: string[];
  active: string;
}

export interface Layout {
  panes: Pane[];
  focusedPane: number;
}

export const paneOf = ({ panes }: Layout, agentId: string): Pane | undefined =>
  panes.find(({ tabs }) => tabs.includes(agentId));

const focused = ({ panes, focusedPane }: Layout): Pane | undefined => panes.find(({ id }) => id === focusedPane);

export const focusedAgentId = (layout: Layout): string | undefined => focused(layout)?.active;

function replaced({ panes }: Layout, pane: Pane): Layout {
  return { panes: panes.map((other) => (other.id === pane.id ? pane : other)), focusedPane: pane.id };
}

export function openTab(layout: Layout, agentId: string): Layout {
  const pane = paneOf(layout, agentId) ?? focused(layout);
  if (!pane) return splitTab(layout, agentId);
  return replaced(layout, { ...pane, tabs: [...new Set([...pane.tabs, agentId])], active: agentId });
}

export function closeTab(layout: Layout, agentId: string): Layout {
  const panes = layout.panes.flatMap((pane) => {
    const tabs = pane.tabs.filter((id) => id !== agentId);
    const active = pane.active === agentId ? (tabs[pane.tabs.indexOf(agentId)] ?? tabs.at(-1)) : pane.active;
    return active === undefined ? [] : { ...pane, tabs, active };
  });
  const at = layout.panes.findIndex(({ id }) => id === layout.focusedPane);
  const pane = panes.find(({ id }) => id === layout.focusedPane) ?? panes[Math.max(0, at - 1)];
  return { panes, focusedPane: pane?.id ?? 0 };
}

/** Moves a tab into a pane, in front of the tab `before` or else to the end. */
export function moveTab(layout: Layout, agentId: string, paneId: number, before?: string): Layout {
  const rest = closeTab(layout, agentId);
  const pane = rest.panes.find(({ id }) => id === paneId);
  if (!pane || before === agentId) return openTab(layout, agentId);
  const at = before !== undefined && pane.tabs.includes(before) ? pane.tabs.indexOf(before) : pane.tabs.length;
  return replaced(rest, { ...pane, tabs: pane.tabs.toSpliced(at, 0, agentId), active: agentId });
}

/** Gives a tab a pane of its own, to the right of the pane `beside`. */
export function splitTab(
  layout: Layout,
  agentId: string,
  beside = paneOf(layout, agentId)?.id ?? layout.focusedPane,
): Layout {
  const { panes } = closeTab(layout, agentId);
  const at = panes.findIndex(({ id }) => id === beside);
  if (at < 0 && paneOf(layout, agentId)) return openTab(layout, agentId);
  const id = Math.max(0, ...layout.panes.map((pane) => pane.id)) + 1;
  return { panes: panes.toSpliced(at + 1, 0, { id, tabs: [agentId], active: agentId }), focusedPane: id };
}

/** Steps through the tabs of all panes. */
export function stepTab(layout: Layout, step: 1 | -1): Layout {
  const all = layout.panes.flatMap(({ tabs }) => tabs);
  const next = all.at((all.indexOf(focusedAgentId(layout) ?? '') + step) % all.length);
  return next === undefined ? layout : openTab(layout, next);
}

/** Past the end of its pane it goes into the next one. */
export function shiftTab(layout: Layout, agentId: string, by: 1 | -1): Layout {
  const pane = paneOf(layout, agentId);
  if (!pane) return layout;
  const at = pane.tabs.indexOf(agentId) + by;
  if (at >= 0 && at < pane.tabs.length) return moveTab(layout, agentId, pane.id, pane.tabs[by === 1 ? at + 1 : at]);
  const next = layout.panes[layout.panes.indexOf(pane) + by];
  return next ? moveTab(layout, agentId, next.id, by === 1 ? next.tabs[0] : undefined) : layout;
}
