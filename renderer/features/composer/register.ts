import { GUESTS } from '../../../shared/contract/address';
import { addAgentAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { onEvent } from '../../shell/host-events';
import { onStart } from '../../shell/startup';
import { carryIntoDraft, restoreDrafts } from './drafts';

export function registerComposer(): void {
  for (const id of ['compact', 'review'] as const)
    addAgentAction({
      id,
      command: 'agent.send',
      when: ({ can }) => can[id],
      run: (agent) => call('agent.send', { agent: agent.id, text: `/${id}` }),
    });
  addAgentAction({
    id: 'new-session',
    command: 'agent.newSession',
    when: ({ sessionId }) => sessionId !== undefined,
    run: ({ id }) => call('agent.newSession', { agent: id }),
  });
  addAgentAction({
    id: 'interrupt-and-drop',
    command: 'agent.interrupt',
    when: ({ queued, host }) => queued > 0 && host !== GUESTS,
    run: ({ id }) => call('agent.interrupt', { agent: id, drop: true }),
  });
  onEvent('draft-carried', ({ agentId, text }) => carryIntoDraft(agentId, text));
  onStart(restoreDrafts);
}
