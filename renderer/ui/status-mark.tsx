import './status-mark.css';
import type { ReactNode } from 'react';
import type { Agent } from '../../shared/contract/agents/schemas';
import { stopsOnQuestion } from '../../shared/format/verdict-wording';
import { STATUS_WORDS } from '../../shared/format/wording';

function shapeOf(agent: Agent): string {
  const { status, unread, lastTurn, problem, verdict } = agent;
  if (status === 'working' || status === 'blocked' || status === 'starting') return status;
  if (problem || (lastTurn?.failure && (unread || status === 'idle'))) return 'failed';
  if (stopsOnQuestion(agent)) return 'blocked';
  if (!unread) return status;
  if (lastTurn?.outcome === 'unknown') return 'unknown';
  // Green says that the work is good.
  return !verdict || verdict.state === 'ready' ? 'done' : 'unread';
}

export function StatusMark({ agent }: { agent: Agent }): ReactNode {
  const shape = shapeOf(agent);
  const word = [STATUS_WORDS[agent.status], shape === 'failed' && 'failed', agent.unread && 'unread']
    .filter(Boolean)
    .join(', ');
  return <span className={`mark ${shape}`} role="img" aria-label={word} title={word} />;
}
