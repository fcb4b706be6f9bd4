import { z } from 'zod';
import type { CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/landing/commands';
import { listed } from '../../../shared/util/text';
import { openConflicts, takeSide, unmergedPaths, versionOf } from '../../git/conflicts';
import { SUBMODULE } from '../../git/diff';
import { type TreeEntry, treeWith } from '../../git/trees';
import { decodePath } from '../../platform/path-bytes';
import type { Checkpoints } from '../checkpoints/checkpoints';
import { applyRewrite, planRewrite, rewriteSchema } from '../checkpoints/rewriter';
import { choicesFor, saveChoices } from '../worktrees/conflicts';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation, OperationInput } from '../worktrees/operation';
import { readPendingWork } from './pending-work';

/** `merging` names the merge that the user saw, by the commits that it brings in. */
const paramsSchema = z.object({
  take: contract.resolve.input.shape.take,
  paths: z.array(z.string()),
  merging: z.string(),
});
const planSchema = z.object({
  rewrite: rewriteSchema,
  entries: z.array(z.object({ path: z.string(), mode: z.string(), id: z.string() })),
});
type Params = z.infer<typeof paramsSchema>;
type Plan = z.infer<typeof planSchema>;
type Resolved = CommandResults['land.resolve'];

/** Resolves conflicts of an unfinished merge with the agent's version or the base's. */
export const resolveOperation = (
  checkpoints: Checkpoints,
): FileOperation<OperationInput<'land.resolve'>, Params, Plan, Resolved> => ({
  kind: 'resolve',
  schemas: { params: paramsSchema, plan: planSchema, result: contract.resolve.output },
  label: 'Resolving',
  isQuiet: true,
  affects: 'checkout',
  describe: ({ files }) => `Resolved ${listed(files)}.`,

  async prepare(copy, { take, paths }) {
    const { name } = copy;
    const worktree = copy.requireWorktree();
    const pending = await readPendingWork(copy);
    const merging = pending.merging.join();
    const { unmerged, open } = await openConflicts(pending.checkout, pending, choicesFor(worktree, merging));
    const wanted = paths ?? open.map(({ path }) => path);
    const unknown = wanted.filter((path) => !unmerged.includes(path));
    if (!merging || wanted.length === 0)
      throw new MusterError('nothing-to-do', `${name} has no unfinished merge with a conflict in it.`);
    if (unknown.length > 0) throw new MusterError('not-found', `${name} has no conflict in ${listed(unknown)}.`);
    const params = { take, paths: wanted, merging };
    return { keys: [worktree.path], purpose: `a conflict of ${name} to be resolved`, params };
  },

  async plan(copy, { params: { take, paths, merging } }) {
    const checkout = await copy.checkout();
    const [state, unmerged] = await Promise.all([checkout.state(), unmergedPaths(checkout.git)]);
    if (state.merging.join() !== merging || !paths.every((path) => unmerged.has(path)))
      throw new MusterError('changed', `The merge of ${copy.name} has changed since you saw it. Nothing was changed.`);
    const entries: TreeEntry[] = [];
    for (const path of paths)
      entries.push(await takeSide(checkout.storeGit, unmerged.get(path) ?? {}, take === 'mine' ? 'ours' : 'theirs'));
    const { tree } = state.snapshot;
    return {
      entries,
      rewrite: await planRewrite(
        checkpoints.history,
        copy,
        checkout,
        tree,
        await treeWith(checkout.storeGit, tree, entries),
      ),
    };
  },

  /** The index stays unmerged, so that undoing the choice opens the conflict again. */
  async apply(copy, { rewrite, entries }, context) {
    const { take, paths, merging } = context.params;
    const worktree = copy.requireWorktree();
    const checkout = await copy.checkout();
    if (rewrite.restore.tree !== rewrite.restore.present.tree)
      await applyRewrite(checkpoints, copy, rewrite, context.plan !== undefined);
    for (const { path, id } of entries.filter(({ mode }) => mode === SUBMODULE))
      await checkout.git.at(`${checkout.root}/${decodePath(path)}`).run(['checkout', '--quiet', '--detach', id]);
    saveChoices(
      worktree,
      merging,
      Object.fromEntries(entries.map((entry) => [decodePath(entry.path), versionOf(entry)])),
    );
    const choice = (mine: string): string =>
      `${take === 'mine' ? mine : `the version of ${worktree.base ?? 'the base'}`} for the conflict in ${listed(paths)}.`;
    reportFileChange(
      copy.agent,
      `You took ${choice("the agent's version")}`,
      `The user took ${choice('your version')}`,
    );
    return { files: paths };
  },
});
