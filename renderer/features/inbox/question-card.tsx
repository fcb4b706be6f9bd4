import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { canRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Elapsed } from '../../ui/elapsed';
import { ReplyForm } from '../verdicts/reply-form';
import { useInboxItem } from './keyboard';

/** For an agent whose turn ended on a question. */
export function QuestionCard({ agent }: { agent: Agent }): ReactNode {
  const { id, name, title, verdict, lastTurn, since } = agent;
  return (
    <li className="card attention request" aria-label={`${name} asks you`} {...useInboxItem()}>
      <button type="button" className="row" data-key="O" onClick={() => showAgent(id)}>
        <span className="mark blocked" />
        <span className="strong grow truncate">{title}</span>
        <Elapsed since={lastTurn?.at ?? since} />
      </button>
      <p className="subject selectable">{verdict?.summary}</p>
      {canRun('agent.send', agent) && <ReplyForm agent={agent} />}
      {canRun('verdict.dismiss', agent) && (
        <div className="row others">
          <Button variant="text-button" run={() => call('verdict.dismiss', { agent: id, turnAt: lastTurn?.at ?? 0 })}>
            Dismiss the question
          </Button>
        </div>
      )}
    </li>
  );
}
