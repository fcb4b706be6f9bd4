// Changes an agent's files in a step that can be undone: an undo, a redo, a revert, or taking a side in a conflict.
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import { type Checkout, parentsOf } from '../../git/checkout';
import { changedPaths } from '../../git/diff';
import { applyRestore, planRestore, type RestorePlan, type RestoreResult } from '../../git/restore';
import type { Snapshot } from '../../git/snapshot';
import { snapshotSchema } from '../worktrees/snapshot-schema';
import type { WorkingCopy } from '../worktrees/working-copy';
import { requireNoTurn } from '../worktrees/working-copy';
import { type Checkpoint, checkpointSchema, directionSchema } from './checkpoint';
import type { Checkpoints } from './checkpoints';
import type { CheckpointHistory } from './history';
import { snapshotWith } from './turn-changes';

const restorePlanSchema: z.ZodType<RestorePlan> = z.object({
  from: snapshotSchema,
  to: snapshotSchema,
  except: z.array(z.string()).optional(),
  backTo: z.number().optional(),
  present: snapshotSchema,
  tree: z.string(),
  clashes: z.array(z.string()),
} satisfies Record<keyof RestorePlan, z.ZodType>);

/** A change that Muster makes to an agent's files, and the checkpoint that can take it back. A revert is a `redo`. */
export const rewriteSchema = z.object({
  restore: restorePlanSchema,
  checkpoint: checkpointSchema,
  direction: directionSchema,
});
export type Rewrite = z.infer<typeof rewriteSchema>;

export const clashError = (paths: string[]): MusterError =>
  new MusterError('conflict', `Edits made since then clash with this, in ${listed(paths)}. Nothing was changed.`);

/** Throws if the agent, or any other writer in its checkout, is in a turn. */
export function requireIdle(copy: WorkingCopy, { root }: Checkout): void {
  requireNoTurn(copy.writersIn(root, { withMirrors: true })[0] ?? copy.agent);
}

/** Plans to apply the difference between two trees to the files as they are. */
export async function planRewrite(
  history: CheckpointHistory,
  copy: WorkingCopy,
  checkout: Checkout,
  from: string,
  to: string,
): Promise<Rewrite> {
  requireIdle(copy, checkout);
  const state = await checkout.state();
  const shown = { ...state.snapshot, tree: from };
  const restore = await planRestore(checkout, { from: shown, to: await snapshotWith(checkout.storeGit, shown, to) });
  if (restore.clashes.length > 0) throw clashError(restore.clashes);
  const at = history.nextId(copy.agent);
  const { present } = restore;
  const checkpoint = { startedAt: at, at, files: 1, before: present, after: present, heads: parentsOf(state) };
  return { restore, direction: 'redo', checkpoint: { ...checkpoint, made: [present.tree, restore.tree] } };
}

/** The checkpoint is stored before any file is touched, and again with the actual result. */
export async function applyRewrite(
  checkpoints: Checkpoints,
  copy: WorkingCopy,
  { restore, checkpoint, direction }: Rewrite,
  isResumed: boolean,
): Promise<RestoreResult> {
  const { present } = restore;
  const checkout = await copy.checkout();
  const git = checkout.storeGit;
  const endingIn = (result: Snapshot): Checkpoint =>
    direction === 'undo'
      ? { ...checkpoint, before: result, after: present, undoneAt: Date.now() }
      : { ...checkpoint, before: present, after: result, undoneAt: undefined };
  const planned = await snapshotWith(git, restore.to, restore.tree);
  // The last host wrote some of the files, and the user may have edited others since.
  const remaining = isResumed ? await planRestore(checkout, { ...restore, from: present, to: planned }) : restore;
  if (isResumed && remaining.clashes.length > 0)
    throw new MusterError(
      'conflict',
      `Muster quit while it was writing the files, and ${listed(remaining.clashes)} changed since. The remaining files were not written.`,
    );
  await checkpoints.saveRewrite(copy, checkout, endingIn(planned), remaining.present);
  try {
    const restored = await applyRestore(checkout, remaining);
    const { result, kept } = restored;
    await checkpoints.saveRewrite(copy, checkout, endingIn(isResumed ? planned : result), remaining.present, result);
    if (!isResumed) return restored;
    const all = await changedPaths(git, present.tree, restore.tree);
    return { ...restored, files: all.filter((path) => !kept.includes(path)) };
  } finally {
    copy.markChanged();
  }
}
