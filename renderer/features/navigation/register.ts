import type { ActionId } from '../../../shared/contract/desktop/actions';
import type { Target } from '../../shell/actions';
import { addAction } from '../../shell/actions';
import { desktop } from '../../shell/bridge';
import type { Layout, Tab } from '../../shell/layout';
import { closeTab, paneOf, shiftTab, splitTab, stepTab } from '../../shell/layout';
import { controlsOf } from '../../shell/tab-controls';
import { changeLayout, useLayout } from '../../shell/tabs';
import { showToast } from '../../ui/toasts';
import { focusNextRegion } from './regions';

/** Adds an action that changes the layout around one tab. */
function addTabAction(id: ActionId, change: (layout: Layout, tab: Tab) => Layout): void {
  addAction({ id, when: ({ tab }) => tab, run: ({ tab }) => tab && changeLayout((layout) => change(layout, tab)) });
}

function split({ tab }: Target): void {
  if (!tab) return;
  if (paneOf(useLayout.getState(), tab)?.tabs.length === 1)
    showToast('This tab has a pane to itself. Open another tab to split them.');
  changeLayout((layout) => splitTab(layout, tab));
}

async function copy({ tab }: Target): Promise<void> {
  const text = getSelection()?.toString() || controlsOf(tab)?.selection?.();
  if (text) await desktop('writeClipboard', { text });
}

export function registerNavigation(): void {
  addTabAction('next-tab', (layout) => stepTab(layout, 1));
  addTabAction('previous-tab', (layout) => stepTab(layout, -1));
  addTabAction('tab-left', (layout, tab) => shiftTab(layout, tab, -1));
  addTabAction('tab-right', (layout, tab) => shiftTab(layout, tab, 1));
  addTabAction('close-tab', closeTab);
  addAction({ id: 'split', when: ({ tab }) => tab, run: split });
  addAction({ id: 'next-region', run: focusNextRegion });
  addAction({
    id: 'toggle-roster',
    run: () => useLayout.setState(({ isRosterHidden }) => ({ isRosterHidden: !isRosterHidden })),
  });
  addAction({ id: 'copy', run: copy });
  addAction({
    id: 'paste',
    when: ({ tab }) => controlsOf(tab),
    run: async ({ tab }) => controlsOf(tab)?.paste(await desktop('readClipboard', {})),
  });
  addAction({ id: 'find', when: ({ tab }) => controlsOf(tab), run: ({ tab }) => controlsOf(tab)?.find() });
}
