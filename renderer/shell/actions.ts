import { GUESTS } from '../../shared/contract/address';
import { isRunning } from '../../shared/contract/agents/constants';
import type { Agent } from '../../shared/contract/agents/schemas';
import { type ActionId, actions } from '../../shared/contract/desktop/actions';
import type { PeerPermission } from '../../shared/contract/mesh/permissions';
import {
  newAgent,
  newRace,
  newShell,
  newTeam,
  resumeAgent,
  stopAgent,
  switchView,
} from '../features/agents/operations';
import { exportTranscript } from '../features/history/export';
import { closeJob } from '../features/jobs/shown-job';
import { changeEffect } from '../features/landing/effects';
import { focusNextRegion } from '../features/navigation/regions';
import { workspaceWithUnsentTask } from '../features/new-agent/new-agent-form';
import { closeReview } from '../features/review/store';
import { pickFolders } from '../features/workspaces/add-folders';
import { focusSoon } from '../ui/focus';
import type { MenuItem } from '../ui/menu';
import { attempt, showToast } from '../ui/toasts';
import { call, desktop, isConsole } from './bridge';
import { openDialog } from './dialogs';
import { shortcutOf } from './keys';
import { closeTab, paneOf, shiftTab, splitTab, stepTab } from './layout';
import { findAgent, findProvider, mayDo, useHost } from './store';
import { panesOnScreen } from './tab-controls';
import { changeLayout, showAgent, shownAgentId, useLayout } from './tabs';

export const AGENT_ACTIONS: ActionId[] = [
  'show-changes',
  'land',
  'bring',
  'standings',
  'shell-here',
  'run',
  'stop-run',
  'open-server',
  'show-output',
  'rename',
  'mark-unread',
  'mute',
  'unmute',
  'interrupt',
  'stop',
  'resume',
  'adopt',
  'hand-over',
  'export',
  'resources',
  'rules',
  'detach',
  'remove',
];

const CONVERSATION_ACTIONS: ActionId[] = ['switch-view', 'new-session', 'interrupt-and-drop'];
/** Of the actions on an agent, those that leave a session in another process alone. Stopping asks first. */
const FOR_MIRRORS: ActionId[] = ['rename', 'mark-unread', 'mute', 'unmute', 'stop', 'adopt', 'export', 'remove'];

/** Those that the console has, and by what its host must allow, those for an agent of another host. */
const FOR_CONSOLE: ActionId[] = ['mute', 'unmute', 'interrupt', 'interrupt-and-drop', 'stop', 'resume'];
const FOR_REMOTE: Partial<Record<ActionId, PeerPermission | true>> = {
  'mark-unread': true,
  mute: true,
  unmute: true,
  'show-changes': 'look',
  bring: 'look',
  interrupt: 'send',
  'interrupt-and-drop': 'send',
  stop: 'stop',
  resume: 'start',
  remove: 'remove',
};

function isOffered(id: ActionId, agent: Agent): boolean {
  if (isConsole && !FOR_CONSOLE.includes(id)) return false;
  const deed = FOR_REMOTE[id];
  // A guest has no turns to end.
  if (agent.host === GUESTS) return deed === true;
  if (agent.host) return deed === true || (deed !== undefined && mayDo(deed, agent));
  return !agent.mirror || FOR_MIRRORS.includes(id);
}

/** None while the overview hides the tabs. */
export const focusedAgent = (): Agent | undefined => findAgent(shownAgentId(useLayout.getState()));

/** Those that wait come first, then those with a result that has not been read. */
function showNextNeeding(current: Agent | undefined): void {
  const { agents } = useHost.getState();
  const at = agents.findIndex(({ id }) => id === current?.id);
  const inTurn = [...agents.slice(at + 1), ...agents.slice(0, at + 1)];
  const next = inTurn.find(({ status }) => status === 'blocked') ?? inTurn.find(({ unread }) => unread);
  if (next) showAgent(next.id);
  else showToast('No agent needs you.');
}

async function showInbox(): Promise<void> {
  useLayout.setState({ isRosterHidden: false });
  if (!(await focusSoon('.inbox [data-stop]'))) showToast('The inbox is empty.');
}

function showComposer({ id, view }: Agent): Promise<boolean> {
  if (view === 'terminal') useLayout.setState({ isPanelHidden: false, isTeamShown: false, panelTab: 'transcript' });
  closeReview(id);
  closeJob(id);
  return focusSoon(`[data-composer="${id}"]`);
}

function split({ id }: Agent): void {
  if (paneOf(useLayout.getState(), id)?.tabs.length === 1)
    showToast('This tab has a pane to itself. Open another tab to split them.');
  changeLayout((layout) => splitTab(layout, id));
}

async function copy(agent: Agent | undefined): Promise<void> {
  const text = getSelection()?.toString() || panesOnScreen.get(agent?.id ?? '')?.selection?.();
  if (text) await desktop('writeClipboard', { text });
}

/** What an action does for this agent, or nothing where it does not apply. */
function effectOf(id: ActionId, agent: Agent | undefined): (() => unknown) | false | undefined {
  const isForAgent = AGENT_ACTIONS.includes(id) || actions[id].menu === 'Changes' || CONVERSATION_ACTIONS.includes(id);
  if (agent && isForAgent && !isOffered(id, agent)) return undefined;
  switch (id) {
    case 'adopt':
      return (
        agent?.mirror && (() => openDialog({ kind: 'new-agent', session: agent.sessionId, provider: agent.provider }))
      );
    case 'hand-over':
      return agent?.mode && (() => openDialog({ kind: id, agentId: agent.id }));
    case 'export':
      return (
        agent &&
        findProvider(agent.provider)?.can.transcript &&
        (() =>
          exportTranscript(
            agent.mirror && agent.sessionId ? { session: agent.sessionId } : { agent: agent.id },
            agent.name,
          ))
      );
    case 'new-agent':
      return () => newAgent(workspaceWithUnsentTask(agent?.workspaceId) ?? agent?.workspaceId);
    case 'new-shell':
      return () => newShell(agent?.workspaceId);
    case 'new-race':
      return () => newRace(agent?.workspaceId);
    case 'new-team':
      return () => newTeam(agent?.workspaceId);
    case 'overview':
      return () => changeLayout((layout) => layout, !useLayout.getState().isOverviewShown);
    case 'next-region':
      return focusNextRegion;
    case 'tab-left':
    case 'tab-right':
      return agent && (() => changeLayout((layout) => shiftTab(layout, agent.id, id === 'tab-left' ? -1 : 1)));
    case 'team':
      return () => useLayout.setState(({ isTeamShown }) => ({ isTeamShown: !isTeamShown }));
    case 'pause-all':
    case 'resume-all':
      return (
        useHost.getState().isPaused === (id === 'resume-all') &&
        (() => call('team.pause', { isPaused: id === 'pause-all' }))
      );
    case 'rules':
      return agent?.team && (() => openDialog({ kind: 'rules', agentId: agent.id }));
    case 'detach':
      return (
        agent?.team?.isDetached === false &&
        agent.parent !== undefined &&
        (() => call('agent.detach', { agent: agent.id }))
      );
    case 'add-folder':
      return pickFolders;
    case 'quit':
    case 'reload':
      return () => desktop(id, {});
    case 'diagnostics':
      return () => desktop('exportDiagnostics', {});
    case 'history':
    case 'providers':
    case 'usage':
    case 'schedules':
    case 'mesh':
    case 'resources':
    case 'palette':
    case 'settings':
      return () => openDialog({ kind: id });
    case 'inbox':
      return showInbox;
    case 'compose':
      return agent && findProvider(agent.provider)?.can.transcript && (() => showComposer(agent));
    case 'switch-view': {
      const view = findProvider(agent?.provider)?.views.find((other) => other !== agent?.view);
      return agent && view && (() => switchView(agent.id, view));
    }
    case 'new-session':
      return agent?.sessionId !== undefined && (() => call('agent.newSession', { agent: agent.id }));
    case 'compact':
    case 'review':
      return agent?.can[id] && (() => call('agent.send', { agent: agent.id, text: `/${id}` }));
    case 'mark-unread':
      return agent?.lastTurn && !agent.unread && (() => call('agent.markUnread', { agent: agent.id }));
    case 'mute':
    case 'unmute':
      return (
        agent?.isMuted === (id === 'unmute') && (() => call('agent.mute', { agent: agent.id, isMuted: id === 'mute' }))
      );
    case 'interrupt-and-drop':
      return agent && agent.queued > 0 && (() => call('agent.interrupt', { agent: agent.id, drop: true }));
    case 'next-needing':
      return () => showNextNeeding(agent);
    case 'toggle-roster':
      return () => useLayout.setState(({ isRosterHidden }) => ({ isRosterHidden: !isRosterHidden }));
    case 'toggle-panel':
      return () =>
        useLayout.setState(({ isPanelHidden, isTeamShown }) => ({
          isPanelHidden: isTeamShown || !isPanelHidden,
          isTeamShown: false,
        }));
    case 'next-tab':
    case 'previous-tab':
      return agent && (() => changeLayout((layout) => stepTab(layout, id === 'next-tab' ? 1 : -1)));
    case 'close-tab':
      return agent && (() => changeLayout((layout) => closeTab(layout, agent.id)));
    case 'split':
      return agent && (() => split(agent));
    case 'rename':
    case 'remove':
      if (id === 'remove' && agent?.mirror) return () => call('agent.remove', { agent: agent.id });
      return agent && (() => openDialog({ kind: id, agentId: agent.id }));
    case 'interrupt':
      return (
        agent &&
        ['working', 'blocked', 'unknown'].includes(agent.status) &&
        (() => call('agent.interrupt', { agent: agent.id }))
      );
    case 'stop':
      return agent && isRunning(agent.status) && (() => stopAgent(agent));
    case 'resume':
      return agent && (!isRunning(agent.status) || agent.isQueuePaused) && (() => resumeAgent(agent.id));
    case 'copy':
      return () => copy(agent);
    case 'paste':
      return agent && (async () => panesOnScreen.get(agent.id)?.paste(await desktop('readClipboard', {})));
    case 'find':
      return agent && (() => panesOnScreen.get(agent.id)?.find());
    default:
      return agent && changeEffect(id, agent);
  }
}

export function runAction(id: ActionId, agent = focusedAgent()): void {
  const effect = effectOf(id, agent);
  if (effect) void attempt(Promise.try(effect));
}

/** Those of the actions that apply to this agent now. */
export function menuItems(ids: ActionId[], agent: Agent | undefined): MenuItem[] {
  const applying = ids.filter((id) => effectOf(id, agent));
  return applying.map((id) => ({
    label: actions[id].label,
    shortcut: shortcutOf(id),
    run: () => runAction(id, agent),
  }));
}
