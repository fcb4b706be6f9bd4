import type { Agent } from '../../../shared/contract/agents/schemas';
import { addAction, addAgentAction } from '../../shell/actions';
import type { Layout } from '../../shell/layout';
import { closeTab } from '../../shell/layout';
import { findProvider } from '../../shell/store';
import { showAgent, sidePane, useLayout } from '../../shell/tabs';
import { focusSoon } from '../../ui/focus';

function closeSidePane(): void {
  useLayout.setState((layout) => sidePane(layout)?.tabs.reduce<Layout>(closeTab, layout) ?? layout);
}

function togglePanel(): void {
  useLayout.setState((layout) => ({ isPanelHidden: sidePane(layout) !== undefined || !layout.isPanelHidden }));
  closeSidePane();
}

/** A chat has its composer in its tab, and a terminal has it in the side panel. */
function focusComposer({ id, view }: Agent): Promise<boolean> {
  if (view === 'chat') {
    showAgent(id);
  } else {
    closeSidePane();
    useLayout.setState({ isPanelHidden: false, panelTab: 'transcript' });
  }
  return focusSoon(`[data-composer="${id}"]`);
}

export function registerSidePanel(): void {
  addAction({ id: 'toggle-panel', run: togglePanel });
  addAgentAction({
    id: 'compose',
    command: 'agent.send',
    when: ({ provider }) => findProvider(provider)?.can.transcript,
    run: focusComposer,
  });
}
