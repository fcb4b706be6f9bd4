import { objectsOf } from '../../git/snapshot';
import type { Work } from '../worktrees/work';

/** Once a day of use, deletes from the store what no checkpoint, archive or open review needs. */
export async function sweepIfDue(work: Work): Promise<void> {
  const { checkouts, operations, jobs, roster, survey, review, checkpoints, radar } = work;
  // These hold objects that no ref does, for as long as a check may take.
  const isInUse = (): boolean => !operations.isIdle || jobs.running().some(({ job }) => job.kind !== 'run');
  if (work.isDisposed || !checkouts.store.isSweepDue || isInUse()) return;
  const owners: string[] = [];
  try {
    for (const agent of roster.all()) {
      const site = survey.siteOf(agent);
      if (!site) continue;
      const { id } = agent.record;
      const trees = [
        site.from,
        site.to,
        site.tree,
        site.fork.tree,
        ...objectsOf(site.snapshot),
        ...review.treesOnShow(agent),
      ];
      owners.push(`shown/${id}`);
      await checkouts.store.keep(`shown/${id}`, site.checkout.storeGit, () => [...trees, ...checkpoints.objectsOf(id)]);
    }
    if (!checkouts.store.isSweepDue || isInUse()) return;
    checkouts.forgetSnapshots();
    radar.forget();
    await checkouts.store.sweep();
  } finally {
    for (const owner of owners) await checkouts.store.release(owner);
  }
}
