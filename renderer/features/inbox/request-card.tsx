import './inbox.css';
import type { ReactNode } from 'react';
import { useMay } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Elapsed } from '../../ui/elapsed';
import { type Card, placeOf } from './cards';
import { useStop } from './keyboard';
import { RequestForm, Subject } from './request-form';
import { useArmed } from './use-armed';

function RequestCard({
  card: { askers },
  place,
  isInChat,
}: {
  card: Card;
  place: string;
  isInChat?: boolean;
}): ReactNode {
  const [{ agent, request }] = askers;
  const names = [...new Set(askers.map((asker) => asker.agent.name))].join(', ');
  const mayAnswer = useMay('answer', agent);
  const isArmed = useArmed(place);
  return (
    <li className="card asks request" aria-label={isInChat ? 'Request' : `${names} needs you`} {...useStop()}>
      {!isInChat && (
        <button type="button" className="row" data-key="O" onClick={() => showAgent(agent.id)}>
          <span className="mark blocked" />
          <span className="strong grow selectable">{names}</span>
          <Elapsed since={request?.at ?? agent.since} />
        </button>
      )}
      {askers.length > 1 && <p className="warn small">One answer goes to {askers.length} identical requests.</p>}
      {request && !mayAnswer ? (
        <>
          <Subject {...request} />
          <p className="dim small">Answer it on {agent.host}, which does not let this host.</p>
        </>
      ) : request ? (
        <RequestForm askers={askers} request={request} isArmed={isArmed} />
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
    <RequestCard key={card.key} card={card} place={placeOf(cards, index)} isInChat={isInChat} />
  ));
}
