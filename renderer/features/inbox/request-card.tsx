import './inbox.css';
import type { ReactNode } from 'react';
import { useCanRun } from '../../shell/access';
import { showAgent } from '../../shell/tabs';
import { Elapsed } from '../../ui/elapsed';
import { type Card, positionKey } from './cards';
import { useInboxItem } from './keyboard';
import { RequestForm, Subject } from './request-form';
import { useArmed } from './use-armed';

function RequestCard({
  card: { requesters },
  position,
  isInChat,
}: {
  card: Card;
  position: string;
  isInChat?: boolean;
}): ReactNode {
  const [{ agent, request }] = requesters;
  const names = [...new Set(requesters.map((requester) => requester.agent.name))].join(', ');
  const canAnswer = useCanRun('agent.answer', agent.id);
  const isArmed = useArmed(position);
  return (
    <li className="card attention request" aria-label={isInChat ? 'Request' : `${names} needs you`} {...useInboxItem()}>
      {!isInChat && (
        <button type="button" className="row" data-key="O" onClick={() => showAgent(agent.id)}>
          <span className="mark blocked" />
          <span className="strong grow selectable">{names}</span>
          <Elapsed since={request?.at ?? agent.since} />
        </button>
      )}
      {requesters.length > 1 && (
        <p className="warn small">One answer goes to {requesters.length} identical requests.</p>
      )}
      {request && !canAnswer ? (
        <>
          <Subject {...request} />
          <p className="dim small">Answer it on {agent.host}, which does not allow answers from this host.</p>
        </>
      ) : request ? (
        <RequestForm requesters={requesters} request={request} isArmed={isArmed} />
      ) : (
        <>
          <p className="small selectable">{agent.activity}</p>
          {(!agent.mirror || agent.mirror.tabId) && (
            <div className="row">
              <button
                type="button"
                className="button primary"
                onClick={() => showAgent(agent.mirror?.tabId ?? agent.id)}
              >
                Open its terminal
              </button>
            </div>
          )}
        </>
      )}
    </li>
  );
}

export function RequestCards({ cards, isInChat }: { cards: Card[]; isInChat?: boolean }): ReactNode {
  return cards.map((card, index) => (
    <RequestCard key={card.key} card={card} position={positionKey(cards, index)} isInChat={isInChat} />
  ));
}
