import type { ReactNode } from 'react';
import { isPerson } from '../../shared/address';
import type { Row } from '../../shared/row';
import { viaText } from '../../shared/row-wording';
import { call } from '../state/bridge';
import { attempt } from '../state/toasts';
import { Files } from '../ui/files';

export function Message({ agentId, row }: { agentId: string; row: Extract<Row, { kind: 'message' }> }): ReactNode {
  const { text, from, via, attachments, receipt } = row;
  const isOwn = from === 'user';
  const isAmiss = receipt.state === 'failed' || receipt.state === 'uncertain';
  const facts = [!isOwn && `From ${from}`, via && viaText(via), receipt.state, receipt.reason]
    .filter(Boolean)
    .join(' · ');
  return (
    <>
      <div className={isPerson(from) ? 'from-person' : 'from-agent'}>
        <p className="plain">{text}</p>
        <Files paths={attachments} />
      </div>
      <p className={`receipt row small ${isAmiss ? 'bad' : 'dim'}`}>
        {facts}
        {isOwn && !via && (isAmiss || receipt.state === 'dropped') && (
          <button
            type="button"
            className="text-button"
            onClick={() => attempt(call('agent.send', { agent: agentId, text, attachments }))}
          >
            Send again
          </button>
        )}
      </p>
    </>
  );
}
