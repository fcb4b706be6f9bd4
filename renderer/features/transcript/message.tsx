import '../../ui/prose.css';
import type { ReactNode } from 'react';
import { FROM_USER, isUser } from '../../../shared/contract/address';
import type { Row } from '../../../shared/contract/agents/transcript';
import { viaText } from '../../../shared/format/row-wording';
import { useCanRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { Files } from '../files/file-list';
import { splitAtFences } from './blocks';
import { showEnd } from './use-follow';

/** Shows a message as plain text, except for fenced code. */
function MessageText({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      {splitAtFences(text).map(({ text: part, isCode }, index) => {
        const Part = isCode ? 'pre' : 'p';
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a message's text never changes
          <Part key={index} className="plain">
            {part}
          </Part>
        );
      })}
    </div>
  );
}

export function Message({ agentId, row }: { agentId: string; row: Extract<Row, { kind: 'message' }> }): ReactNode {
  const { text, from, via, attachments, receipt } = row;
  const canSend = useCanRun('agent.send', agentId);
  const isOwn = from === FROM_USER;
  const hasProblem = receipt.state === 'failed' || receipt.state === 'uncertain';
  const facts = [!isOwn && `From ${from}`, via && viaText(via), receipt.state, receipt.reason]
    .filter(Boolean)
    .join(' · ');
  const sendAgain = (): Promise<unknown> => {
    showEnd(agentId);
    return call('agent.send', { agent: agentId, text, attachments });
  };
  return (
    <>
      <div className={isUser(from) ? 'from-user' : 'from-agent'}>
        <MessageText text={text} />
        <Files paths={attachments} />
      </div>
      <p className={`receipt row small ${hasProblem ? 'bad' : 'dim'}`}>
        {facts}
        {canSend && isOwn && !via && (hasProblem || receipt.state === 'dropped') && (
          <Button variant="text-button" run={sendAgain}>
            Send again
          </Button>
        )}
      </p>
    </>
  );
}
