import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import type { Operations } from '../../jobs/operations';
import type { Worktrees } from './worktrees';

interface Deps {
  agents: Agents;
  lifetime: Lifetime;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
}

/**
 * Finds the operations and the worktree set-ups that the last host left unfinished. Call it before agents recover: it
 * takes the operations' leases, so that no message overtakes one. They all continue after recovery, once any git
 * process that the last host started has exited.
 */
export function beginRecovery({ agents, lifetime, operations, worktrees, checkouts }: Deps): void {
  const wasPreparing = (agent: AgentHandle): boolean =>
    agent.record.kind !== 'mirror' &&
    !agent.record.launch &&
    agent.status === 'starting' &&
    worktrees.of(agent) !== undefined;
  const preparing = agents.all().filter(wasPreparing);
  const leftoverGit = operations.reserve() || preparing.length > 0 ? checkouts.waitForLeftoverGit() : undefined;
  lifetime.afterRecovery(async () => {
    await leftoverGit;
    if (lifetime.isClosed) return;
    operations.resume();
    // A failure shows as the agent's problem.
    for (const agent of preparing) agent.wake().catch(() => {});
  });
}
