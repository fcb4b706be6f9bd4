import './verdicts.css';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { VerdictState } from '../../../shared/contract/verdicts/constants';
import { repairText, VERDICT_WORDS } from '../../../shared/format/verdict-wording';
import { describeAgent, isRepairing, showsVerdict, verdictDetail } from '../../../shared/format/wording';

const TONES: Partial<Record<VerdictState, string>> = {
  ready: 'good',
  suspect: 'attention',
  asks: 'attention',
  incomplete: 'attention',
  failing: 'failing',
  checking: 'busy',
};

export function VerdictBadge({ state }: { state: VerdictState }): ReactNode {
  return (
    <span className={`badge ${TONES[state] ?? 'quiet'}`}>{state === 'asks' ? 'Asks you' : VERDICT_WORDS[state]}</span>
  );
}

/** Where an agent's work stands: its verdict if that is the news, and otherwise what it is doing. */
export function standingOf(agent: Agent): { state?: VerdictState; text: string } {
  const { verdict, repair, lastTurn } = agent;
  if (repair && isRepairing(agent)) return { state: 'failing', text: repairText(repair) };
  if (verdict && showsVerdict(agent)) return { state: verdict.state, text: verdictDetail(verdict, lastTurn?.summary) };
  return { text: describeAgent(agent) };
}
