import type { Standing } from '../../../shared/contract/races/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { Transcripts } from '../../store/transcripts';
import type { GitStatusTracker } from '../git-status/tracker';
import type { RaceChecks } from './race-checks';

interface Deps {
  transcripts: Transcripts;
  gitStatus: GitStatusTracker;
  raceChecks: RaceChecks;
}

/** Compares a race's entrants by their changes, their check, their time and their cost. */
export async function standingsOf(
  { transcripts, gitStatus, raceChecks }: Deps,
  entrants: AgentHandle[],
): Promise<Standing[]> {
  await gitStatus.refresh(entrants);
  const results = await Promise.all(entrants.map((agent) => raceChecks.resultOf(agent, gitStatus.cached(agent)?.tree)));
  const needsConsent = await Promise.all(entrants.map((agent) => raceChecks.needsConsent(agent)));
  return entrants.map((agent, at) => {
    const { id, name, state, problem } = agent.record;
    const { durationMs, costUsd } = transcripts.totals(id);
    return {
      agent: name,
      agentId: id,
      status: agent.status,
      changes: gitStatus.describe(agent)?.changes,
      check: results[at],
      needsConsent: needsConsent[at] || undefined,
      durationMs: durationMs + (state.turn ? Date.now() - state.turn.startedAt : 0),
      costUsd: costUsd || undefined,
      problem: (problem ?? (state.turn ? undefined : state.lastTurn?.failure))?.message,
    };
  });
}
