// Which agents the user can see. From that the host decides what is read, what is notified and what stays awake.

import { bridge } from './bridge';
import type { Layout, Pane } from './layout';
import { panesByRecentUse } from './layout';
import { agentIdOf, kindOf } from './tab-kinds';
import { useLayout } from './tabs';

/** The agents that the visible tabs are about, starting with the one that had the focus last. */
export function agentsOnScreen(layout: Layout): string[] {
  const agentOf = ({ active }: Pane): string | undefined =>
    kindOf(active)?.selectsAgents ? layout.selectedAgentId : agentIdOf(active);
  return [...new Set(panesByRecentUse(layout).flatMap((pane) => agentOf(pane) ?? []))];
}

/** The agent that actions and the side panel follow. Undefined when no visible tab is about an agent. */
export const focusedAgentId = (layout: Layout): string | undefined => agentsOnScreen(layout)[0];

export const isFocusedAgent = (agentId: string): boolean => focusedAgentId(useLayout.getState()) === agentId;

/** The focused agent, or else the one that had the focus last and whose tab is still open. */
export const lastFocusedAgentId = (layout: Layout): string | undefined =>
  focusedAgentId(layout) ?? layout.recent.map(agentIdOf).find(Boolean);

/** Tells the host which agents are on the screen, now and whenever the layout changes. Returns a function that stops. */
export function reportAgentsOnScreen(): () => void {
  const report = (layout: Layout): void => bridge.session({ type: 'front', agentIds: agentsOnScreen(layout) });
  report(useLayout.getState());
  return useLayout.subscribe(report);
}
