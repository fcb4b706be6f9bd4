import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Tab } from './layout';
import type { HostState } from './store';
import { useHost } from './store';

export interface TabViewProps {
  id: string;
  /** Its pane has the focus. */
  isFocused: boolean;
}

export interface TabKind {
  /** Stored in the layout, so it must not change once released. */
  kind: string;
  title(id: string, host: HostState): string;
  icon?: LucideIcon;
  /** Replaces the icon and the title in the tab strip. */
  Label?: ComponentType<{ id: string }>;
  /** When the tab comes to the front, the element in it that has `data-focus` gets the focus. */
  View: ComponentType<TabViewProps>;
  /** The agent that the tab is about. Actions and the side panel then follow that agent, and the tab closes with it. */
  agentId?(id: string): string;
  /** While it is visible, actions and the side panel follow the layout's `selectedAgentId`. */
  selectsAgents?: boolean;
  /** Whether the tab's subject still exists. The tab closes when it does not. */
  exists?(id: string, host: HostState): boolean;
  /** It opens in a pane of its own at the right edge. While it is there, it takes the place of the side panel. */
  isSideTab?: boolean;
  /** A pane keeps one `View` mounted when it switches between tabs of this kind. */
  sharesView?: boolean;
  closesOnEscape?: boolean;
  onClose?(id: string): void;
}

const kinds = new Map<string, TabKind>();

export const addTabKind = (kind: TabKind): void => void kinds.set(kind.kind, kind);

export const kindOf = ({ kind }: Tab): TabKind | undefined => kinds.get(kind);

export const agentIdOf = (tab: Tab): string | undefined => kindOf(tab)?.agentId?.(tab.id);

export const isSideTab = (tab: Tab): boolean => kindOf(tab)?.isSideTab === true;

export const useTabTitle = (tab: Tab): string => useHost((host) => kindOf(tab)?.title(tab.id, host) ?? '');

/** False if the tab's kind is unknown or its subject is gone. */
export function isValidTab(tab: Tab): boolean {
  const [kind, agentId, host] = [kindOf(tab), agentIdOf(tab), useHost.getState()];
  if (!kind || (agentId !== undefined && !host.agents.has(agentId))) return false;
  return kind.exists?.(tab.id, host) ?? true;
}
