import { LayoutGrid } from 'lucide-react';
import { canRun } from '../../shell/access';
import { addAction } from '../../shell/actions';
import { onStart } from '../../shell/startup';
import { addTabKind } from '../../shell/tab-kinds';
import { toggleTab, useLayout } from '../../shell/tabs';
import { lazyView } from '../../ui/lazy-view';
import { trackAbsences } from './away';
import { OVERVIEW_TAB } from './tab';

export function registerOverview(): void {
  addTabKind({
    kind: OVERVIEW_TAB.kind,
    title: () => 'Board',
    icon: LayoutGrid,
    View: lazyView(async () => (await import('./board-tab')).BoardTab),
    closesOnEscape: true,
    selectsAgents: true,
    onClose: () => useLayout.setState({ selectedAgentId: undefined }),
  });
  addAction({ id: 'overview', run: () => toggleTab(OVERVIEW_TAB) });
  onStart(() => canRun('ui.save') && trackAbsences());
}
