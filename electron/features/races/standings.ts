import type { Standing } from '../../../shared/contract/races/schemas';
import type { VerdictState } from '../../../shared/contract/verdicts/constants';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { Transcripts } from '../../store/transcripts';
import type { GitStatusTracker } from '../git-status/tracker';
import type { Verdicts } from '../verdicts/verdicts';
import type { RaceEntries } from './entry';

/** Best first. An agent that is still working ranks with those that are being checked. */
const RANKS: VerdictState[] = [
  'landed',
  'ready',
  'unchecked',
  'checking',
  'suspect',
  'asks',
  'incomplete',
  'failing',
  'unchanged',
];

interface Deps {
  transcripts: Transcripts;
  gitStatus: GitStatusTracker;
  verdicts: Verdicts;
  entries: RaceEntries;
}

/** By verdict, then the smaller change, then the lower cost. An unknown cost comes last. */
export function byRank(a: Standing, b: Standing): number {
  const keysOf = ({ verdict, problem, changes, costUsd }: Standing): number[] => [
    verdict ? RANKS.indexOf(verdict.state) : problem ? RANKS.length : RANKS.indexOf('checking'),
    (changes?.added ?? 0) + (changes?.removed ?? 0),
    costUsd ?? Number.MAX_VALUE,
  ];
  const [own, other] = [keysOf(a), keysOf(b)];
  return own.map((key, at) => key - (other[at] ?? 0)).find(Boolean) ?? 0;
}

function checkOf({ state, check }: Verdict): Standing['check'] {
  if (check) return check.exitCode === 0 ? 'passed' : 'failed';
  return state === 'checking' ? 'running' : undefined;
}

/** Ranks a race's entrants, and compares them by their changes, their check, their time and their cost. */
export async function standingsOf(
  { transcripts, gitStatus, verdicts, entries }: Deps,
  entrants: AgentHandle[],
): Promise<Standing[]> {
  await gitStatus.refresh(entrants);
  const standingOf = (agent: AgentHandle): Standing => {
    const { id, name, state, problem } = agent.record;
    const { verdict, spent, git } = agent.describe();
    const { durationMs, costUsd } = transcripts.totals(id);
    const { result } = entries.get(agent) ?? {};
    const check = verdict && checkOf(verdicts.ofFiles(agent));
    const isStored = result && result.tree === gitStatus.cached(agent)?.tree && (!check || check === 'running');
    return {
      agent: name,
      agentId: id,
      status: agent.status,
      changes: git?.changes,
      verdict,
      check: isStored ? (result.hasPassed ? 'passed' : 'failed') : check,
      needsConsent: verdict?.reason === 'no-consent' || undefined,
      durationMs: durationMs + (state.turn ? Date.now() - state.turn.startedAt : 0),
      costUsd: costUsd || undefined,
      spent,
      problem: (problem ?? (state.turn ? undefined : state.lastTurn?.failure))?.message,
    };
  };
  return entrants.map(standingOf).sort(byRank);
}
