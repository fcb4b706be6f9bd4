import type { Agent } from '../../shared/contract/agents/schemas';
import type { CommandName } from '../../shared/contract/command';
import type { ActionId } from '../../shared/contract/desktop/actions';
import { ACTION_IDS, actions as builtInActions } from '../../shared/contract/desktop/actions';
import type { Workspace } from '../../shared/contract/workspaces/schemas';
import type { MenuItem } from '../ui/menu-types';
import { attempt } from '../ui/toasts';
import { canRun } from './access';
import { shortcutOf } from './keys';
import type { Tab } from './layout';
import { focusedTab } from './layout';
import { focusedAgentId } from './on-screen';
import { findAgent, useHost } from './store';
import { agentIdOf } from './tab-kinds';
import { useLayout } from './tabs';

/** What an action is run on. */
export interface Target {
  tab?: Tab;
  agent?: Agent;
}

/** An id from shared/contract/desktop/actions.ts has a label, a key and a native menu item there. Any other needs a label. */
type ActionName = { id: ActionId; label?: undefined } | { id: string; label: string };

interface ActionRules<Subject> {
  /** More words by which the palette finds it. */
  keywords?: string[];
  /** Puts it in an agent's menu, which is sorted by this number. */
  menuOrder?: number;
  /** The command that it runs. The action is offered only where the host accepts that command. */
  command?: CommandName;
  /** Any further condition for offering it. */
  when?(subject: Subject): unknown;
  /** The user is shown any error that it throws. */
  run(subject: Subject): unknown;
}

type Action = ActionName & ActionRules<Target>;

const registered = new Map<string, Action>();

/** Adds an action to the palette. */
export const addAction = (action: Action): void => void registered.set(action.id, action);

/** Adds an action on one agent. The access of its `command` decides whether mirrors and remote agents get it. */
export function addAgentAction(action: ActionName & ActionRules<Agent> & { command: CommandName }): void {
  const { command, when = () => true, run } = action;
  addAction({
    ...action,
    when: ({ agent }) => agent && canRun(command, agent) && when(agent),
    run: ({ agent }) => agent && run(agent),
  });
}

export const targetOfTab = (tab: Tab): Target => ({ tab, agent: findAgent(agentIdOf(tab)) });

function focusedTarget(): Target {
  const layout = useLayout.getState();
  return { tab: focusedTab(layout), agent: findAgent(focusedAgentId(layout)) };
}

const applies = ({ command, when = () => true }: Action, target: Target): boolean =>
  (!command || canRun(command)) && Boolean(when(target));

function run(action: Action | undefined, target: Target): void {
  // A menu can stay open while its agent changes.
  const current = { ...target, agent: findAgent(target.agent?.id) };
  if (action && applies(action, current)) void attempt(Promise.try(action.run, current));
}

/** Does nothing if the action does not apply to the target. */
export const runAction = (id: ActionId, target = focusedTarget()): void => run(registered.get(id), target);

/** Whether a button for an action on this agent would do anything. */
export function useIsOffered(id: ActionId, agent: Agent): boolean {
  const action = registered.get(id);
  return useHost(() => action !== undefined && applies(action, { agent }));
}

type ActionItem = MenuItem & { id: string; keywords?: string[] };

function itemsOf(actions: Action[], target: Target): ActionItem[] {
  return actions
    .filter((action) => applies(action, target))
    .map((action) => ({
      id: action.id,
      keywords: action.keywords,
      ...(action.label === undefined
        ? { label: builtInActions[action.id].label, shortcut: shortcutOf(action.id) }
        : { label: action.label }),
      run: () => run(action, target),
    }));
}

/** Menu items for those of the actions that apply to the target. */
export const menuItems = (ids: ActionId[], target: Target): MenuItem[] =>
  itemsOf(
    ids.flatMap((id) => registered.get(id) ?? []),
    target,
  );

const byMenuOrder = (a: { menuOrder?: number }, b: { menuOrder?: number }): number =>
  (a.menuOrder ?? 0) - (b.menuOrder ?? 0);

export function agentMenu(agent: Agent): MenuItem[] {
  const actions = [...registered.values()].filter(({ menuOrder }) => menuOrder !== undefined);
  return itemsOf(actions.sort(byMenuOrder), { agent });
}

/** Every action that applies at the moment: first in the order of the native menus, then those of no native menu. */
export function paletteItems(): ActionItem[] {
  const ids = new Set([...ACTION_IDS, ...registered.keys()]);
  return itemsOf(
    [...ids].flatMap((id) => registered.get(id) ?? []),
    focusedTarget(),
  );
}

interface WorkspaceAction extends Omit<ActionRules<Workspace>, 'keywords'> {
  label: string;
  /** A workspace's menu is sorted by this number. */
  menuOrder: number;
  command: CommandName;
  isChosen?(workspace: Workspace): boolean;
}

const workspaceActions: WorkspaceAction[] = [];

/** Adds an item to each workspace's menu. */
export const addWorkspaceAction = (action: WorkspaceAction): void => void workspaceActions.push(action);

export function workspaceMenu(workspace: Workspace): MenuItem[] {
  return workspaceActions
    .filter(({ command, when = () => true }) => canRun(command) && when(workspace))
    .sort(byMenuOrder)
    .map((action) => ({
      label: action.label,
      isChosen: action.isChosen?.(workspace),
      run: () => attempt(Promise.try(action.run, workspace)),
    }));
}
