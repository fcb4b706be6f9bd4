import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Database } from '../../electron/store/database.ts';
import { migrateLayout, migrateStoredLayout } from '../../electron/store/migrations/layout.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import {
  agentTab,
  closeInvalidTabs,
  closeTab,
  EMPTY_LAYOUT,
  focusedTab,
  moveTab,
  openTab,
  openTabs,
  placeTab,
  shiftTab,
  splitTab,
  stepTab,
  tabKey,
} from '../../renderer/shell/layout.ts';
import { scratchFolder } from './scratch.ts';

const [a, b, c] = ['a', 'b', 'c'].map(agentTab);
const review = { kind: 'review', id: 'a' };
const overview = { kind: 'overview', id: '' };
const team = { kind: 'team', id: '' };

const place = (layout, tab) =>
  placeTab(layout, tab, { isSideTab: ({ kind }) => kind === 'team', agentIdOf: ({ id }) => id || undefined });
const placed = (...tabs) => tabs.reduce(place, EMPTY_LAYOUT);
const tabsByPane = ({ panes }) => panes.map(({ tabs }) => tabs);

test('under any changes each open tab is in one pane, and the tab acted on has the focus', () => {
  // Copies, since tabs that come from storage or a drag are equal and not identical.
  const tab = fc.constantFrom(a, b, c, review, overview, team).map((one) => ({ ...one }));
  const pane = fc.integer({ min: 0, max: 4 });
  const change = fc.oneof(
    fc.tuple(fc.constantFrom(openTab, closeTab, splitTab, place), tab),
    fc.tuple(fc.constant(splitTab), tab, pane),
    fc.tuple(fc.constant(moveTab), tab, pane, fc.option(tab, { nil: undefined })),
    fc.tuple(fc.constant(stepTab), fc.constantFrom(1, -1)),
  );
  const holds = (changes) => {
    let layout = EMPTY_LAYOUT;
    const open = new Set();
    for (const [apply, ...args] of changes) {
      layout = apply(layout, ...args);
      if (apply === closeTab) open.delete(tabKey(args[0]));
      else if (apply !== stepTab) {
        open.add(tabKey(args[0]));
        expect(focusedTab(layout)).toEqual(args[0]);
      }
      expect(openTabs(layout).map(tabKey).sort()).toEqual([...open].sort());
      for (const { tabs, active } of layout.panes) expect(tabs).toContainEqual(active);
      expect(new Set(layout.panes.map(({ id }) => id)).size).toBe(layout.panes.length);
      expect(focusedTab(layout) !== undefined).toBe(open.size > 0);
      expect(layout.recent[0]).toEqual(focusedTab(layout));
      expect(layout.recent.filter((one) => !open.has(tabKey(one)))).toEqual([]);
    }
  };
  fc.assert(fc.property(fc.array(change, { maxLength: 40, size: 'max' }), holds), { seed: 1 });
});

test('a side tab has a pane at the right edge, which new tabs stay out of', () => {
  expect(tabsByPane(placed(a, team, b, overview))).toEqual([[a, b, overview], [team]]);
  expect(tabsByPane(placed(team, a))).toEqual([[a], [team]]);
});

test('a tab about an agent opens beside that agent, and an agent does not cover a tab that was split off', () => {
  expect(tabsByPane(place(splitTab(placed(a, b), b), review))).toEqual([[a, review], [b]]);
  expect(tabsByPane(place(splitTab(placed(a, b), b), c))).toEqual([[a], [b, c]]);
  expect(tabsByPane(place(splitTab(placed(a, overview), overview), b))).toEqual([[a, b], [overview]]);
});

test("closing an agent's tab shows its neighbour, and closing another kind returns to the last tab used", () => {
  expect(focusedTab(closeTab(placed(a, b, c, a, b), b))).toEqual(c);
  expect(focusedTab(closeTab(placed(a, overview, b, c, b, overview), overview))).toEqual(b);
});

test('a tab moves by one place, and then into the next pane', () => {
  const layout = shiftTab(splitTab(placed(a, review, b), b), a, 1);
  expect(tabsByPane(layout)).toEqual([[review, a], [b]]);
  expect(tabsByPane(shiftTab(layout, a, 1))).toEqual([[review], [a, b]]);
});

test('invalid tabs are closed with their panes, and a valid layout is left alone', () => {
  const layout = placed(b, a, review, team);
  expect(closeInvalidTabs(layout, () => true)).toBe(layout);
  expect(closeInvalidTabs(layout, ({ id }) => id === 'b')).toEqual(placed(b));
});

describe('a layout whose tabs are agent ids', () => {
  const flags = { isRosterHidden: true, isPanelHidden: false, panelTab: 'changes' };
  const panes = [
    { id: 3, tabs: ['a', 'b'], active: 'a' },
    { id: 1, tabs: ['c'], active: 'c' },
  ];
  const stored = { panes, focusedPane: 3, ...flags, isTeamShown: false, isOverviewShown: false };
  const migrated = {
    panes: [
      { id: 3, tabs: [a, b], active: a },
      { id: 1, tabs: [c], active: c },
    ],
    focusedPane: 3,
    recent: [a],
    ...flags,
  };

  test('keeps its panes, its focus and its other settings', () => {
    expect(migrateLayout(stored)).toEqual(migrated);
  });

  test('gets tabs for the overview and the team, and closing them leaves what they covered', () => {
    const layout = migrateLayout({ ...stored, isTeamShown: true, isOverviewShown: true });
    expect(tabsByPane(layout)).toEqual([[a, b, overview], [c], [team]]);
    expect(focusedTab(layout)).toEqual(overview);
    expect({ ...layout, ...[overview, team].reduce(closeTab, layout) }).toEqual(migrated);
  });

  test('gets those tabs even if it has no pane', () => {
    expect(migrateLayout({ panes: [], focusedPane: 0, isTeamShown: true, isOverviewShown: true })).toEqual({
      panes: [
        { id: 1, tabs: [overview], active: overview },
        { id: 2, tabs: [team], active: team },
      ],
      focusedPane: 1,
      recent: [overview],
    });
  });

  test.for([[null], ['text'], [{ panes: 5 }], [{ panes: [null, { id: 1, tabs: [7] }] }]])(
    'becomes empty if it is %j',
    ([damaged]) => {
      expect(migrateLayout(damaged)).toEqual(EMPTY_LAYOUT);
    },
  );

  test('is migrated when its database opens', () => {
    const path = join(scratchFolder(), 'muster.db');
    const old = new DatabaseSync(path);
    const version = migrations.indexOf(migrateStoredLayout);
    for (const step of migrations.slice(0, version)) typeof step === 'string' ? old.exec(step) : step(old);
    old.exec(`PRAGMA user_version = ${version}`);
    for (const key of ['layout', 'other'])
      old.prepare('INSERT INTO view_state VALUES (?, ?)').run(key, JSON.stringify(stored));
    old.close();

    const db = new Database(path);
    const values = db.all('SELECT value FROM view_state ORDER BY key').map(({ value }) => JSON.parse(value));
    db.close();
    expect(values).toEqual([migrated, stored]);
  });
});
