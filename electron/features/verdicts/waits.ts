// For a caller that waits for a verdict.
import { MusterError } from '../../../shared/contract/errors';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import type { AgentHandle } from '../../agents/handle';
import { unlessAborted } from '../../jobs/leases';
import type { Repairs } from './repairs';
import type { Verdicts } from './verdicts';

/** Gives `wait` a signal that aborts with the caller's, and at the time limit. `what` names what was still missing then. */
export async function withTimeout<Result>(
  seconds: number | undefined,
  signal: AbortSignal | undefined,
  what: string,
  wait: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const timeout = seconds === undefined ? undefined : AbortSignal.timeout(Math.ceil(seconds * 1000));
  return wait(AbortSignal.any([signal, timeout].filter((given) => given !== undefined))).catch((error: unknown) => {
    throw timeout?.aborted ? new MusterError('timeout', `There is no ${what} after ${seconds} s.`) : error;
  });
}

/** Waits for the agent's turns, its queued messages and its automatic repairs, and for the verdict on what they leave. */
export async function waitForVerdict(
  { verdicts, repairs }: { verdicts: Verdicts; repairs: Repairs },
  agent: AgentHandle,
  isFresh: boolean,
  signal: AbortSignal,
): Promise<Verdict> {
  const { record, outbox } = agent;
  const hasTurnComing = (): boolean =>
    outbox.entries.length > 0 && !outbox.isPaused && !record.problem && agent.status !== 'exited';
  const isAtRest = (): boolean => !record.state.turn && !hasTurnComing() && !repairs.isDue(agent);
  for (let mustRun = isFresh; ; mustRun = false) {
    await agent.until(isAtRest, signal);
    verdicts.track(agent);
    await unlessAborted(verdicts.request(agent, { isAsked: true, isFresh: mustRun }), signal);
    const verdict = verdicts.afterTurn(agent);
    if (verdict && verdict.state !== 'checking' && isAtRest() && !verdicts.isJudging(agent)) return verdict;
  }
}
