import './status-mark.css';
import type { ReactNode } from 'react';
import type { Agent } from '../../shared/contract/agents/schemas';
import { STATUS_WORDS } from '../../shared/format/wording';

function shapeOf({ status, unread, lastTurn, problem }: Agent): string {
  if (status === 'working' || status === 'blocked' || status === 'starting') return status;
  if (problem || (lastTurn?.failure && (unread || status === 'idle'))) return 'failed';
  if (!unread) return status;
  return lastTurn?.outcome === 'unknown' ? 'unknown' : 'done';
}

export function StatusMark({ agent }: { agent: Agent }): ReactNode {
  const shape = shapeOf(agent);
  const word = [STATUS_WORDS[agent.status], shape === 'failed' && 'failed', agent.unread && 'unread']
    .filter(Boolean)
    .join(', ');
  return <span className={`mark ${shape}`} role="img" aria-label={word} title={word} />;
}
