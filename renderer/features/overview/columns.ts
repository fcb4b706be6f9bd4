import type { Agent } from '../../../shared/contract/agents/schemas';
import type { VerdictState } from '../../../shared/contract/verdicts/constants';
import { isRepairing } from '../../../shared/format/wording';

export type Place = 'Queued' | 'Working' | 'Needs you' | 'Ready' | 'Unchecked' | 'Landed' | 'Idle';

/** The board's columns, each with the lists in it. Only the first list of a column that `isFixed` shows while empty. */
export const COLUMNS: { places: [Place, ...Place[]]; isFixed?: boolean }[] = [
  { places: ['Queued'] },
  { places: ['Working'], isFixed: true },
  { places: ['Needs you'], isFixed: true },
  { places: ['Ready', 'Unchecked', 'Landed'], isFixed: true },
  { places: ['Idle'] },
];

const BY_VERDICT: Record<VerdictState, Place> = {
  checking: 'Working',
  asks: 'Needs you',
  suspect: 'Needs you',
  failing: 'Needs you',
  incomplete: 'Needs you',
  ready: 'Ready',
  unchecked: 'Unchecked',
  landed: 'Landed',
  unchanged: 'Idle',
};

export function placeOf(agent: Agent): Place {
  const { status, launchPlace, problem, lastTurn, verdict, stale } = agent;
  if (stale) return 'Idle';
  if (status === 'blocked') return 'Needs you';
  if (launchPlace) return 'Queued';
  if (status === 'working' || status === 'starting' || isRepairing(agent)) return 'Working';
  if (problem) return 'Needs you';
  return verdict ? BY_VERDICT[verdict.state] : lastTurn?.failure ? 'Needs you' : 'Idle';
}
