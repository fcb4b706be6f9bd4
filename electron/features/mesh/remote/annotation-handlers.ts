import type { Agent, Draft } from '../../../../shared/contract/agents/schemas';
import { mergeDraft } from '../../../agents/draft-merge';
import type { Annotation } from '../presence/annotations';
import type { Peers } from '../presence/peers';
import type { RemoteHandlers } from './handlers';

/** Marking, muting and drafting for an agent of another host. None of it leaves this host. */
export function annotationHandlers(peers: Peers): RemoteHandlers {
  function annotate({ id }: Agent, change: Annotation): Agent {
    peers.annotate(id, change);
    return peers.republishAgent(id);
  }
  const draftOf = ({ id }: Agent): Draft => peers.annotationOf(id).draft ?? { text: '', attachments: [] };
  const mark = (agent: Agent, unread: boolean, snoozedUntil?: number): Agent =>
    annotate(agent, { mark: { turnAt: agent.lastTurn?.at, unread, snoozedUntil } });

  return {
    'agent.markRead': (_, { agent }) => mark(agent, false),
    'agent.markUnread': ({ snoozeMinutes }, { agent }) =>
      mark(agent, true, snoozeMinutes && Date.now() + snoozeMinutes * 60_000),
    'agent.mute': ({ isMuted }, { agent }) => annotate(agent, { isMuted }),
    'composer.read': (_, { agent }) => ({ draft: draftOf(agent), history: [] }),
    'composer.save': ({ draft, replaces }, { agent }) => {
      peers.annotate(agent.id, { draft: mergeDraft(draftOf(agent), draft, replaces) });
      return null;
    },
  };
}
