import type { DatabaseSync } from 'node:sqlite';

interface Tab {
  kind: string;
  id: string;
}

interface Pane {
  id: number;
  tabs: Tab[];
  active: Tab;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function migratePane(stored: unknown): Pane[] {
  if (!isObject(stored) || typeof stored.id !== 'number') return [];
  const tabs = listOf(stored.tabs).flatMap((id) => (typeof id === 'string' ? { kind: 'agent', id } : []));
  const active = tabs.find(({ id }) => id === stored.active) ?? tabs[0];
  return active ? [{ id: stored.id, tabs, active }] : [];
}

/**
 * Converts a window layout whose tabs are agent ids to one whose tabs are `{ kind, id }`. The flags `isOverviewShown`
 * and `isTeamShown` become tabs: the overview in front in the focused pane, and the team in a pane at the right edge.
 */
export function migrateLayout(stored: unknown): unknown {
  const { panes: storedPanes, focusedPane, isOverviewShown, isTeamShown, ...rest } = isObject(stored) ? stored : {};
  const panes = listOf(storedPanes).flatMap(migratePane);
  const addPane = (tab: Tab): void => {
    panes.push({ id: Math.max(0, ...panes.map(({ id }) => id)) + 1, tabs: [tab], active: tab });
  };
  const focused = (): Pane | undefined => panes.find(({ id }) => id === focusedPane) ?? panes[0];

  const covered: Tab[] = [];
  if (isOverviewShown) {
    const overview = { kind: 'overview', id: '' };
    const pane = focused();
    if (pane) {
      covered.push(pane.active);
      pane.tabs.push(overview);
      pane.active = overview;
    } else addPane(overview);
  }
  if (isTeamShown) addPane({ kind: 'team', id: '' });

  const pane = focused();
  return { ...rest, panes, focusedPane: pane?.id ?? 0, recent: pane ? [pane.active, ...covered] : [] };
}

export function migrateStoredLayout(db: DatabaseSync): void {
  const row = db.prepare("SELECT value FROM view_state WHERE key = 'layout' AND json_valid(value)").get();
  if (!row) return;
  const layout = migrateLayout(JSON.parse(String(row.value)));
  db.prepare("UPDATE view_state SET value = ? WHERE key = 'layout'").run(JSON.stringify(layout));
}
