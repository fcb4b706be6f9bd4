import type { DiskKind } from '../../core/disk-kinds';
import type { Jobs } from '../../jobs/jobs';
import { isInside } from '../../platform/real-paths';
import type { Values } from '../../store/values';
import type { Workspaces } from '../../workspaces/workspaces';
import type { SetupConfig } from '../worktrees/setup';
import { type CheckWorktree, manifestOf } from './check-worktree';
import type { CheckWorktrees } from './check-worktrees';

interface Deps {
  records: Values<CheckWorktree>;
  workspaces: Workspaces;
  jobs: Jobs;
  setup: SetupConfig;
  checkWorktrees: CheckWorktrees;
}

/** A check worktree has only what git and setup can make again, so it can be cleaned up whenever no job runs there. */
export const checkWorktreeKind = ({ records, workspaces, jobs, setup, checkWorktrees }: Deps): DiskKind => ({
  id: 'checks',
  label: 'Checks',
  list: () =>
    records.entries().map(([id, record]) => {
      const { workspaceId, path, isUp } = record;
      const run = async (): Promise<void> => {
        // This throws for commands that are not confirmed, since the teardown of a service could not run.
        const file = isUp ? await setup.confirmed(workspaceId) : undefined;
        await checkWorktrees.delete(id, workspaces.get(workspaceId), file, 'a clean-up');
      };
      const isInUse = jobs.running().some(({ job }) => isInside(path, job.cwd));
      const removal = isInUse ? undefined : { effect: 'The next check makes it again, and takes longer.', run };
      return { id, workspaceId, name: 'The worktree for checks', paths: [path, manifestOf(record)], removal };
    }),
});
