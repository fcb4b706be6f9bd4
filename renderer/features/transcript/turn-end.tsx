import type { ReactNode } from 'react';
import type { Row } from '../../../shared/contract/agents/transcript';
import { describeUse } from '../../../shared/format/cost-wording';
import { describeTurn } from '../../../shared/format/wording';
import { useCanRun } from '../../shell/access';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { forkAgent } from '../agents/operations';
import { startUndo } from '../checkpoints/undo';
import { Files } from '../files/file-list';
import { openReview } from '../review/store';

export function TurnEnd({ agentId, row }: { agentId: string; row: Extract<Row, { kind: 'turn' }> }): ReactNode {
  const { seq, outcome, failure, files, forkPoint, checkpoint } = row;
  const canReview = useCanRun('review.changes', agentId);
  const canUndo = useCanRun('turn.undo', agentId);
  const supportsFork = useHost(({ agents }) => agents.get(agentId)?.can.fork);
  const canFork = useCanRun('agent.fork', agentId) && supportsFork;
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
          {checkpoint && checkpoint.state !== 'none' && canReview && (
            <>
              <Button
                variant="text-button"
                title="Review this turn's changes"
                run={() => openReview(agentId, { scope: seq })}
              >
                Changes
              </Button>
              {canUndo && (
                <Button
                  variant="text-button"
                  run={(operationId) =>
                    startUndo(agentId, checkpoint.state === 'saved' ? 'undo' : 'redo', { seq, operationId })
                  }
                >
                  {checkpoint.state === 'saved' ? 'Undo turn' : 'Redo turn'}
                </Button>
              )}
            </>
          )}
          {canFork && forkPoint && (
            <Button
              variant="text-button"
              title="Start another agent that continues from this turn"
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
