import fc from 'fast-check';
import { expect, test } from 'vitest';
import { closeTab, focusedAgentId, moveTab, openTab, splitTab, stepTab } from '../../renderer/shell/layout.ts';

const tab = fc.constantFrom('a', 'b', 'c', 'd', 'e');
const pane = fc.integer({ min: 0, max: 4 });
const change = fc.oneof(
  fc.tuple(fc.constantFrom(openTab, closeTab, splitTab), tab),
  fc.tuple(fc.constant(splitTab), tab, pane),
  fc.tuple(fc.constant(moveTab), tab, pane, fc.option(tab, { nil: undefined })),
  fc.tuple(fc.constant(stepTab), fc.constantFrom(1, -1)),
);

test('under any changes each open tab is in one pane, and the tab acted on has the focus', () => {
  const holds = (changes) => {
    let layout = { panes: [], focusedPane: 0 };
    const open = new Set();
    for (const [apply, ...args] of changes) {
      layout = apply(layout, ...args);
      if (apply === closeTab) open.delete(args[0]);
      else if (apply !== stepTab) {
        open.add(args[0]);
        expect(focusedAgentId(layout)).toBe(args[0]);
      }
      expect(layout.panes.flatMap(({ tabs }) => tabs).sort()).toEqual([...open].sort());
      for (const { tabs, active } of layout.panes) expect(tabs).toContain(active);
      expect(open.has(focusedAgentId(layout))).toBe(open.size > 0);
    }
  };
  fc.assert(fc.property(fc.array(change, { maxLength: 40, size: 'max' }), holds), { seed: 1 });
});
