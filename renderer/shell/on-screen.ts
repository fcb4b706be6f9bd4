// Which agents the user can see. That decides what counts as read, and what gets a notification.

import { call, desktop } from './bridge';
import type { Layout } from './layout';
import { panesByRecentUse } from './layout';
import { findAgent, useHost } from './store';
import { agentIdOf } from './tab-kinds';
import { useLayout } from './tabs';

/** The agents that the visible tabs are about, starting with the one that had the focus last. */
export function agentsOnScreen(layout: Layout): string[] {
  return [...new Set(panesByRecentUse(layout).flatMap(({ active }) => agentIdOf(active) ?? []))];
}

/** The agent that actions and the side panel follow. Undefined when no visible tab is about an agent. */
export const focusedAgentId = (layout: Layout): string | undefined => agentsOnScreen(layout)[0];

export const isFocusedAgent = (agentId: string): boolean => focusedAgentId(useLayout.getState()) === agentId;

/** The focused agent, or else the one that had the focus last and whose tab is still open. */
export const lastFocusedAgentId = (layout: Layout): string | undefined =>
  focusedAgentId(layout) ?? layout.recent.map(agentIdOf).find(Boolean);

/** For the window: keeps the desktop informed, which marks these agents as read and drops their notifications. */
export function reportAgentsOnScreen(): void {
  const report = (layout: Layout): void => void desktop('setFront', { agentIds: agentsOnScreen(layout) });
  report(useLayout.getState());
  useLayout.subscribe(report);
}

/** For the console: the agent that the user is looking at. */
export const watchedAgentId = (): string | undefined =>
  document.hasFocus() ? focusedAgentId(useLayout.getState()) : undefined;

/** For the console: marks the agent that the user is looking at as read, whenever it has a new result. */
export function keepWatchedAgentRead(): void {
  const markRead = (): void => {
    const agent = findAgent(watchedAgentId());
    if (agent?.unread) call('agent.markRead', { agent: agent.id }).catch(() => {});
  };
  for (const store of [useHost, useLayout]) store.subscribe(markRead);
  addEventListener('focus', markRead);
}
