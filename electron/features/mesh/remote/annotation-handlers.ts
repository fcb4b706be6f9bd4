import type { Agent } from '../../../../shared/contract/agents/schemas';
import type { Annotation } from '../presence/annotations';
import type { Peers } from '../presence/peers';
import type { RemoteHandlers } from './handlers';

/** Marking, muting and drafting for an agent of another host. None of it leaves this host. */
export function annotationHandlers(peers: Peers): RemoteHandlers {
  function annotate({ id }: Agent, change: Annotation): Agent {
    peers.annotate(id, change);
    return peers.republishAgent(id);
  }
  const mark = (agent: Agent, unread: boolean, snoozedUntil?: number): Agent =>
    annotate(agent, { mark: { turnAt: agent.lastTurn?.at, unread, snoozedUntil } });

  return {
    'agent.markRead': (_, { agent }) => mark(agent, false),
    'agent.markUnread': ({ snoozeMinutes }, { agent }) =>
      mark(agent, true, snoozeMinutes && Date.now() + snoozeMinutes * 60_000),
    'agent.mute': ({ isMuted }, { agent }) => annotate(agent, { isMuted }),
    'composer.read': (_, { agent }) => ({
      draft: peers.annotationOf(agent.id).draft ?? { text: '', attachments: [] },
      history: [],
    }),
    'composer.save': ({ draft }, { agent }) => {
      peers.annotate(agent.id, { draft });
      return null;
    },
  };
}
