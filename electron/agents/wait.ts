import type { Status } from '../../shared/contract/agents/constants';
import { MusterError } from '../../shared/contract/errors';
import type { AgentHandle } from './handle';

/** Resolves once the agent has one of these statuses. It does not count as idle or asleep while it has more to do. */
export async function waitForStatus(
  agent: AgentHandle,
  statuses: Status[],
  timeoutSeconds: number | undefined,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { record, outbox } = agent;
  const isThere = (): boolean => {
    const { status } = agent;
    const hasMoreToDo = (status === 'idle' || status === 'asleep') && (outbox.entries.length > 0 || record.pending);
    return statuses.includes(status) && !hasMoreToDo;
  };
  const timeout = timeoutSeconds === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  try {
    await agent.until(isThere, AbortSignal.any([signal, timeout].filter((given) => given !== undefined)));
  } catch (error) {
    if (!timeout?.aborted) throw error;
    const queue = outbox.reason ? `, with a message queued (${outbox.reason})` : '';
    throw new MusterError('timeout', `${record.name} is still ${agent.status} after ${timeoutSeconds} s${queue}.`);
  }
}
