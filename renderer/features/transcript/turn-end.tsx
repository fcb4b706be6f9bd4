import type { ReactNode } from 'react';
import type { Row } from '../../../shared/contract/agents/transcript';
import { describeTurn, describeUse } from '../../../shared/format/wording';
import { isConsole, isLocal } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { forkAgent } from '../agents/operations';
import { Files } from '../files/file-list';
import { stepTurn } from '../landing/operations';
import { openReview } from '../review/store';

export function TurnEnd({ agentId, row }: { agentId: string; row: Extract<Row, { kind: 'turn' }> }): ReactNode {
  const { seq, outcome, failure, files, forkPoint, checkpoint } = row;
  const canFork = useHost(({ agents }) => agents.some(({ id, can }) => id === agentId && can.fork));
  return (
    <div className={`small ${outcome === 'failed' ? 'bad' : 'dim'}`}>
      <div className="turn-end row wrap">
        <span>{[describeTurn(row), ...describeUse(row)].join(' · ')}</span>
        <hr />
        <span className="row">
          {checkpoint?.state === 'none' && (
            <span className="nowrap" title={`This turn cannot be undone: ${checkpoint.reason}`}>
              No checkpoint
            </span>
          )}
          {checkpoint && checkpoint.state !== 'none' && !isConsole && (
            <>
              <Button
                look="text-button"
                title="Review this turn's changes"
                run={() => openReview(agentId, { scope: seq })}
              >
                Changes
              </Button>
              {isLocal(agentId) && (
                <Button
                  look="text-button"
                  run={(operationId) =>
                    stepTurn(agentId, checkpoint.state === 'saved' ? 'undo' : 'redo', { seq, operationId })
                  }
                >
                  {checkpoint.state === 'saved' ? 'Undo turn' : 'Redo turn'}
                </Button>
              )}
            </>
          )}
          {canFork && forkPoint && !isConsole && (
            <Button
              look="text-button"
              title="Start another agent that goes on from this turn"
              run={() => forkAgent(agentId, seq)}
            >
              Fork
            </Button>
          )}
        </span>
      </div>
      {failure && <p className="plain">{failure.message}</p>}
      <Files paths={files} />
    </div>
  );
}
