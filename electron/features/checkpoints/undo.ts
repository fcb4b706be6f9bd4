import { z } from 'zod';
import * as contract from '../../../shared/contract/checkpoints/commands';
import { type Undone, type UndoPreview, undoneSchema } from '../../../shared/contract/checkpoints/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { counted, listed } from '../../../shared/util/text';
import { parentsOf } from '../../git/checkout';
import { resolve } from '../../git/refs';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation, OperationInput } from '../worktrees/operation';
import type { Direction } from './checkpoint';
import type { Checkpoints } from './checkpoints';
import { markTurnRow } from './history';
import { applyRewrite, clashError, rewriteSchema } from './rewriter';
import type { UndoPlanner } from './undo-planner';

const MAX_NAMED_FILES = 30;

const paramsSchema = contract.undo.input
  .omit({ agent: true, operationId: true, seq: true })
  .extend({ checkpoint: z.number() });
const planSchema = rewriteSchema.extend(undoneSchema.pick({ unnamed: true, kept: true }).shape);
type Params = z.infer<typeof paramsSchema>;
type Plan = z.infer<typeof planSchema>;

/** Takes a turn's or a revert's changes out of an agent's files, or puts them back. */
export const undoOperation = (
  direction: Direction,
  planner: UndoPlanner,
  checkpoints: Checkpoints,
): FileOperation<OperationInput<'turn.undo'>, Params, Plan, Undone> => ({
  kind: direction,
  schemas: { params: paramsSchema, plan: planSchema, result: undoneSchema },
  label: direction === 'undo' ? 'Undoing' : 'Redoing',
  isQuiet: true,
  describe: ({ files }) => `${direction === 'undo' ? 'Undid' : 'Redid'} ${counted(files.length, 'file')}.`,

  async prepare(copy, { seq, ...params }) {
    await copy.agent.turnSaved();
    const { checkout, preview } = await planner.plan(copy, direction, { seq, ...params });
    requireConsent(preview, params);
    return {
      keys: [checkout.root],
      purpose: `${direction === 'undo' ? 'an undo' : 'a redo'} in the files of ${copy.name}`,
      params: { ...params, checkpoint: preview.checkpoint },
    };
  },

  async plan(copy, { params }) {
    const { checkout, checkpoint, preview, restore } = await planner.plan(copy, direction, params);
    requireConsent(preview, params);
    // An edit that was overwritten and then brought back is still the user's, so the same step must ask again.
    const disputed = { ...checkpoint.disputed, [direction]: preview.clashes };
    const laterHeads = parentsOf({ head: await resolve(checkout.git, 'HEAD'), merging: await checkout.mergeHeads() });
    return {
      restore,
      direction,
      checkpoint: { ...checkpoint, disputed, laterHeads },
      unnamed: preview.files.flatMap(({ path, isUnnamed }) => (isUnnamed ? path : [])),
      kept: preview.files.flatMap(({ path }) => (restore.except?.includes(path) ? path : [])),
    };
  },

  async apply(copy, plan, context) {
    const { agent } = copy;
    const { checkpoint, unnamed } = plan;
    const { files, kept } = await applyRewrite(checkpoints, copy, plan, context.plan !== undefined);
    const { row } = checkpoint;
    if (row) markTurnRow(agent, row.key, { state: direction === 'undo' ? 'undone' : 'saved', files: checkpoint.files });
    const what = `${direction === 'undo' ? 'undid' : 'redid'} ${row ? 'the changes of a turn' : 'a revert'}`;
    const where = files.length > 0 ? `, in ${listed(files, MAX_NAMED_FILES)}` : '';
    const allKept = [...plan.kept, ...kept];
    const left = allKept.length > 0 ? ` Left as they are: ${listed(allKept)}.` : '';
    reportFileChange(
      agent,
      `You ${what}${where}.${left}`,
      `The user ${what}${where}. Read those files again before you rely on them.`,
    );
    return { checkpoint: checkpoint.at, seq: row?.seq, files, kept: allKept, unnamed };
  },
});

function requireConsent({ tree, clashes, alongside, busy }: UndoPreview, params: Omit<Params, 'checkpoint'>): void {
  if (params.tree && params.tree !== tree && clashes.length > 0)
    throw new MusterError('changed', 'The files have changed since they were shown. Nothing was changed; look again.');
  if (busy.length > 0 && !params.now)
    throw new MusterError(
      'needs-confirmation',
      `${listed(busy)} is at work in the same folder, and the files would change while it works.`,
    );
  if (alongside.length > 0 && !params.shared)
    throw new MusterError(
      'needs-confirmation',
      `${listed(alongside)} worked in the same folder during that turn, and those edits would be undone too.`,
    );
  if (clashes.length > 0 && !params.force) throw clashError(clashes);
}
