// What a sandboxed agent may reach through other agents.
import { z } from 'zod';
import type { AgentHandle } from '../../agents/handle';
import { isInside } from '../../platform/real-paths';
import type { Worktrees } from '../worktrees/worktrees';

/** What sets one sandbox apart from another. It is stored with the posts and tasks of a sandboxed agent. */
export const reachSchema = z.object({
  /** Its workspace says which hosts and paths it has beyond the usual ones. */
  workspaceId: z.string(),
  /** The user's own folders in which it may write. */
  folders: z.array(z.string()),
});
export type Reach = z.infer<typeof reachSchema>;

/** Compares agents by what their sandboxes let them do. */
export class Confinement {
  private readonly worktrees: Worktrees;

  constructor(worktrees: Worktrees) {
    this.worktrees = worktrees;
  }

  /** Undefined for an agent that is not sandboxed. */
  reachOf(agent: AgentHandle): Reach | undefined {
    const { settings, workspaceId, cwd } = agent.record;
    if (settings.mode !== 'sandbox') return undefined;
    return { workspaceId, folders: [...settings.addDirs, ...(this.worktrees.of(agent) ? [] : [cwd])] };
  }

  /** Whether the agent can do no more than that, also after its pending change. With no `reach`, any agent is within it. */
  isWithin(agent: AgentHandle, reach: Reach | undefined): boolean {
    if (!reach) return true;
    const own = this.reachOf(agent);
    if (own?.workspaceId !== reach.workspaceId || (agent.record.pending?.mode ?? 'sandbox') !== 'sandbox') return false;
    return own.folders.every((path) => reach.folders.some((folder) => isInside(folder, path)));
  }

  /** Whether `self` is sandboxed, and `other` can do what it cannot. */
  isOutside(self: AgentHandle, other: AgentHandle): boolean {
    return !this.isWithin(other, this.reachOf(self));
  }
}
