import { needsUser } from '../../../shared/format/verdict-wording';
import type { Target } from '../../shell/actions';
import { addAction, addAgentAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { onStart } from '../../shell/startup';
import { allAgents } from '../../shell/store';
import { showAgent, useLayout } from '../../shell/tabs';
import { focusSoon } from '../../ui/focus';
import { showToast } from '../../ui/toasts';
import { rescueUnsentAnswers } from './unsent-answers';

/** Agents that are waiting come first, then those with an unread result. */
function showNextNeedingUser({ agent: current }: Target): void {
  const agents = allAgents();
  const start = agents.findIndex(({ id }) => id === current?.id) + 1;
  const rotated = [...agents.slice(start), ...agents.slice(0, start)];
  const next = rotated.find(needsUser) ?? rotated.find(({ unread }) => unread);
  if (next) showAgent(next.id);
  else showToast('No agent needs you.');
}

async function focusInbox(): Promise<void> {
  useLayout.setState({ isRosterHidden: false });
  if (!(await focusSoon('.inbox [data-inbox-item]'))) showToast('The inbox is empty.');
}

export function registerInbox(): void {
  addAction({ id: 'inbox', run: focusInbox });
  addAction({ id: 'next-needing', run: showNextNeedingUser });
  addAgentAction({
    id: 'mark-unread',
    command: 'agent.markUnread',
    menuOrder: 110,
    when: ({ lastTurn, unread }) => lastTurn && !unread,
    run: ({ id }) => call('agent.markUnread', { agent: id }),
  });
  for (const isMuted of [true, false])
    addAgentAction({
      id: isMuted ? 'mute' : 'unmute',
      command: 'agent.mute',
      menuOrder: 120,
      when: (agent) => agent.isMuted !== isMuted,
      run: ({ id }) => call('agent.mute', { agent: id, isMuted }),
    });
  onStart(rescueUnsentAnswers);
}
