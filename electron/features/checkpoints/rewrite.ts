import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { changedPaths } from '../../git/diff';
import { applyRestore, planRestore, type RestorePlan, type RestoreResult } from '../../git/restore';
import type { Snapshot } from '../../git/snapshot';
import type { Work } from '../worktrees/work';
import type { Checkpoint, Direction } from './checkpoint';
import { snapshotWith } from './turn-changes';

/** A change that Muster makes to an agent's files, and the checkpoint that can take it back. A revert is a first `redo`. */
export interface Rewrite {
  restore: RestorePlan;
  checkpoint: Checkpoint;
  direction: Direction;
}

/** The checkpoint is stored before any file is touched, and again with the true result. */
export async function rewriteFiles(
  work: Work,
  agent: Supervisor,
  rewrite: Rewrite,
  isResumed: boolean,
): Promise<RestoreResult> {
  const { restore, checkpoint, direction } = rewrite;
  const { present } = restore;
  const checkout = await work.requireCheckout(agent);
  const git = checkout.storeGit;
  const leadingTo = (result: Snapshot): Checkpoint =>
    direction === 'undo'
      ? { ...checkpoint, before: result, after: present, undoneAt: Date.now() }
      : { ...checkpoint, before: present, after: result, undoneAt: undefined };
  const planned = await snapshotWith(git, restore.to, restore.tree);
  // The last host wrote some of the files, and the user may have edited others since.
  const rest = isResumed ? await planRestore(checkout, { ...restore, from: present, to: planned }) : restore;
  if (isResumed && rest.clashes.length > 0)
    throw new MusterError(
      'conflict',
      `Muster quit half-way, and ${listed(rest.clashes)} changed since. The rest was not written.`,
    );
  await work.checkpoints.record(agent, checkout, leadingTo(planned), isResumed ? rest.present : present);
  try {
    const restored = await applyRestore(checkout, rest);
    await work.checkpoints.record(
      agent,
      checkout,
      leadingTo(isResumed ? planned : restored.result),
      rest.present,
      restored.result,
    );
    if (!isResumed) return restored;
    const all = await changedPaths(git, present.tree, restore.tree);
    return { ...restored, files: all.filter((path) => !restored.kept.includes(path)) };
  } finally {
    work.survey.soon(agent);
  }
}
