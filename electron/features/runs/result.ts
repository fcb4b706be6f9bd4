import { MusterError } from '../../../shared/contract/errors';
import type { RunResult } from '../../../shared/contract/runs/schemas';
import { describeTurn } from '../../../shared/format/wording';
import { excerpt } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Transcripts } from '../../store/transcripts';

/** Throws unless the agent's last turn has completed. */
export function resultOf({ record }: AgentHandle, transcripts: Transcripts): Omit<RunResult, 'denied'> {
  const { lastTurn, guard } = record.state;
  const failure = guard ?? lastTurn?.failure;
  if (failure?.kind === 'guard') throw new MusterError('guard', failure.message);
  if (!lastTurn) throw new MusterError('turn-failed', record.problem?.message ?? 'The agent did not take the prompt.');
  if (lastTurn.outcome !== 'completed')
    throw new MusterError(
      'turn-failed',
      `${describeTurn(lastTurn)}${failure ? `: ${excerpt(failure.message, 500)}` : '.'}`,
    );
  const { tokens, costUsd } =
    transcripts.page(record.id, { limit: 10 }).rows.findLast((row) => row.kind === 'turn') ?? {};
  return {
    outcome: 'completed',
    answer: transcripts.lastWords(record.id) ?? '',
    sessionId: record.sessions.at(-1)?.id,
    tokens,
    costUsd,
  };
}
