import type { z } from 'zod';
import { type Undone, undoneSchema } from '../../../shared/contract/checkpoints/schemas';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/review/commands';
import { listed } from '../../../shared/util/text';
import { revertedTree } from '../../git/revert';
import { requireBaseKept } from '../checkpoints/base-guard';
import type { Checkpoints } from '../checkpoints/checkpoints';
import { applyRewrite, planRewrite, type Rewrite, requireIdle, rewriteSchema } from '../checkpoints/rewriter';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation } from '../worktrees/operation';

const paramsSchema = contract.revert.input.omit({ agent: true, operationId: true });
type Params = z.infer<typeof paramsSchema>;

const describe = ({ path, hunk }: Params): string =>
  `reverted ${hunk ? `the change at line ${hunk.newStart} of` : 'the changes to'} ${listed([path])}.`;

/** Takes one file's or one hunk's change out of an agent's files. */
export const revertOperation = (checkpoints: Checkpoints): FileOperation<Params, Params, Rewrite, Undone> => ({
  kind: 'revert',
  schemas: { params: paramsSchema, plan: rewriteSchema, result: undoneSchema },
  label: 'Reverting',
  isQuiet: true,
  describe: (_, params) => `You ${describe(params)}`,

  async prepare(copy, params) {
    const checkout = await copy.checkout();
    requireIdle(copy, checkout);
    return { keys: [checkout.root], purpose: `a revert in the files of ${copy.name}`, params };
  },

  async plan(copy, { params: { hunk, ...range } }) {
    const { history } = checkpoints;
    const checkout = await copy.checkout();
    const { submodules = [] } = await checkout.snapshot();
    const submodule = submodules.find(({ path }) => range.path.startsWith(`${path}/`));
    if (submodule)
      throw new MusterError(
        'unsupported',
        `${range.path} is in the submodule ${submodule.path}; revert it there with git.`,
      );
    const rewrite = await planRewrite(
      history,
      copy,
      checkout,
      range.to,
      await revertedTree(checkout.storeGit, range, hunk),
    );
    if (rewrite.restore.tree === rewrite.restore.present.tree)
      throw new MusterError('nothing-to-do', `That change is no longer in ${listed([range.path])}.`);
    const turn = history.of(copy.agent).list.find(({ made: [from, to] }) => from === range.from && to === range.to);
    await requireBaseKept(copy, checkout, rewrite.restore, turn?.heads ?? ['HEAD']);
    return rewrite;
  },

  async apply(copy, rewrite, { params, plan }) {
    const { files, kept } = await applyRewrite(checkpoints, copy, rewrite, plan !== undefined);
    reportFileChange(copy.agent, `You ${describe(params)}`, `The user ${describe(params)}`);
    return { checkpoint: rewrite.checkpoint.at, files, kept, unnamed: [] };
  },
});
