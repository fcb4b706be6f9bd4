import { basename } from 'node:path';
import { isRunning } from '../../../shared/contract/agents/constants';
import { counted, listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { DiskItem, DiskKind, DiskRemoval } from '../../core/disk-kinds';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import { consentOf } from '../archives/consent';
import type { Removal } from '../archives/removal';
import type { GitStatusTracker } from '../git-status/tracker';
import type { WorktreeArchiver } from '../worktrees/archiver';
import { notProvided } from '../worktrees/provided';
import type { WorkingCopies, WorkingCopy } from '../worktrees/working-copy';
import { isGone, type Worktree } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';

export interface WorktreeKindDeps {
  agents: Agents;
  jobs: Jobs;
  leases: Leases;
  worktrees: Worktrees;
  workingCopies: WorkingCopies;
  gitStatus: GitStatusTracker;
  archiver: WorktreeArchiver;
  removal: Removal;
}

/** Agents' worktrees. One in which nothing runs or waits is cleaned up by removing its agents, which archives it. */
export const worktreeKind = (deps: WorktreeKindDeps): DiskKind => ({
  id: 'worktrees',
  label: 'Worktrees',
  async list(only) {
    const copiesIn = Map.groupBy(deps.workingCopies.all(), ({ worktree }) => worktree);
    const items: DiskItem[] = [];
    for (const worktree of deps.worktrees.all()) {
      const { id, workspaceId, path, isArchived } = worktree;
      if (isArchived || isGone(worktree) || (only && id !== only)) continue;
      const copies = copiesIn.get(worktree) ?? [];
      // One that cannot be removed as it is, such as a locked one, is only measured.
      const removal = await removalOf(deps, worktree, copies).catch(() => undefined);
      items.push({
        id,
        workspaceId,
        name: listed(copies.map(({ name }) => name)) || basename(path),
        paths: [path],
        removal,
      });
    }
    return items;
  },
});

/** Removing an agent stops its children, wherever they work. */
function hasRunningChild(all: AgentHandle[], { record }: AgentHandle): boolean {
  return all.some(
    (child) => child.record.parentId === record.id && (isRunning(child.status) || hasRunningChild(all, child)),
  );
}

function isInUse(deps: WorktreeKindDeps, { path }: Worktree, agents: AgentHandle[]): boolean {
  const { jobs, leases } = deps;
  const hasJob = ({ record }: AgentHandle): boolean => jobs.running().some(({ job }) => job.agentId === record.id);
  const isActive = (agent: AgentHandle): boolean =>
    isRunning(agent.status) ||
    agent.outbox.entries.length > 0 ||
    hasJob(agent) ||
    hasRunningChild(deps.agents.all(), agent);
  return leases.covering(path) !== undefined || agents.some(isActive);
}

async function removalOf(
  deps: WorktreeKindDeps,
  worktree: Worktree,
  copies: WorkingCopy[],
): Promise<DiskRemoval | undefined> {
  const { archiver, gitStatus, removal } = deps;
  const agents = copies.map(({ agent }) => agent);
  const [copy] = copies;
  if (!copy || worktree.stage === 'planned' || isInUse(deps, worktree, agents)) return undefined;
  const paths = await archiver.unsaved(copy);
  const losses = await notProvided(worktree.path, worktree.provided, paths);
  const provided = [...new Set(paths).difference(new Set(losses))];
  const status = await gitStatus.read(copy.agent).catch(() => undefined);
  const changed = status?.unlanded.length;
  const work =
    changed === undefined ? ' with its work' : changed > 0 ? ` with ${counted(changed, 'changed file')}` : '';
  const effect = [
    `Moves ${listed(copies.map(({ name }) => name))} to the archives${work}. You can restore it from there.`,
    ...(provided.length > 0
      ? [
          `Deletes ${listed(provided, provided.length)} from its setup, but keeps any file there that cannot be installed or copied again. Those take space until the archive is deleted.`,
        ]
      : []),
  ].join(' ');
  return {
    effect,
    losses,
    stamp: JSON.stringify([status?.tree, agents.map(({ record }) => record.id)]),
    isOptional: changed !== 0 || agents.some((agent) => agent.status !== 'exited'),
    run: () => removal.removeAll(agents, () => ({ ...consentOf(false), losses, allowsProvided: true })),
  };
}
