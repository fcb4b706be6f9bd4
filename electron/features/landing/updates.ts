import type { CommandResults } from '../../../shared/contract/command';
import * as contract from '../../../shared/contract/landing/commands';
import type { Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import { beginMerge } from '../../git/begin-merge';
import { resolve } from '../../git/refs';
import { requireBase } from '../worktrees/base-branches';
import { rememberConflicts } from '../worktrees/conflicts';
import { reportFileChange, sendAsUser } from '../worktrees/messages';
import type { FileOperation, OperationInput } from '../worktrees/operation';
import { updateChangedSubmodules } from '../worktrees/submodules';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import { conflictsIn, readPendingWork } from './pending-work';
import type { UpdatePlan } from './update-planner';
import { type UpdateParams, type UpdatePlanner, updateParamsSchema, updatePlanSchema } from './update-planner';

const MAX_NAMED_CONFLICTS = 50;

export type UpdateInput = OperationInput<'land.update'> & Pick<UpdateParams, 'thenSend'>;
type Updated = CommandResults['land.update'];

/** Brings the base's commits into an agent's branch, and hands conflicts back to the agent. */
export const updateOperation = (
  messages: CommitMessages,
  planner: UpdatePlanner,
): FileOperation<UpdateInput, UpdateParams, UpdatePlan, Updated> => ({
  kind: 'update',
  schemas: { params: updateParamsSchema, plan: updatePlanSchema, result: contract.update.output },
  label: 'Updating',
  isQuiet: true,
  affects: 'checkout',
  describe: ({ conflicts }) =>
    conflicts.length > 0 ? `Handed back the conflicts in ${listed(conflicts)}.` : 'Updated from its base.',
  ontoOf: ({ onto }) => onto,

  async prepare(copy, params) {
    const { path } = copy.requireWorktree();
    const { checkout, shown } = await readPendingWork(copy, params.tree);
    await requireBase(copy, checkout.git, params.onto);
    return { keys: [path], purpose: `the update of ${copy.name}`, params: { ...params, tree: shown } };
  },

  plan: (copy, context) => planner.plan(copy, context),

  async apply(copy, { base, move, handBack, conflictedRebase, isRebased, messageId }, context) {
    const { agent } = copy;
    const worktree = copy.requireWorktree();
    const checkout = await copy.checkout();
    worktree.update({ base });
    rememberConflicts(worktree, conflictedRebase?.conflicts ?? []);
    const wasWrittenByLastHost = handBack
      ? (await checkout.mergeHeads()).includes(handBack)
      : conflictedRebase && (await resolve(checkout.git, 'HEAD')) === conflictedRebase.tip;
    if (move && !wasWrittenByLastHost) {
      await moveBranch(checkout, move);
      if (conflictedRebase)
        await checkout.write(() =>
          checkout.git.run(['reset', '--quiet', '--no-recurse-submodules', conflictedRebase.tip]),
        );
      if (handBack) await beginMerge(checkout, handBack, `Merge ${base} into ${worktree.branch}`);
    }
    if (move && handBack) await updateChangedSubmodules(checkout, move.next, handBack);
    if (move) messages.markCommitted(agent, context.params.message);
    const open = move && !handBack && !conflictedRebase ? [] : await conflictsIn(await readPendingWork(copy));
    if (isRebased)
      reportFileChange(
        agent,
        `It was based on commits that ${base} does not have, so its own work was rebased onto ${base}. Its branch was at ${move?.own.slice(0, 7)}.`,
        `Your work was rebased onto ${base}, so files may have changed.`,
      );
    else if (open.length === 0)
      reportFileChange(
        agent,
        `Its work was committed, and ${base} was merged in.`,
        `Your work was committed, and ${base} was merged into your branch, so files may have changed.`,
      );
    if (open.length > 0 && agent.record.kind === 'agent')
      await sendAsUser(agent, handBackText(base, open, move !== undefined && !isRebased), messageId);
    else if (context.params.thenSend) await sendAsUser(agent, context.params.thenSend, messageId);
    return { conflicts: open.map(({ path }) => path) };
  },
});

function handBackText(base: string, conflicts: Conflict[], isNewMerge: boolean): string {
  const paths = listed(
    conflicts.map(({ path }) => path),
    MAX_NAMED_CONFLICTS,
  );
  const unmarked = conflicts.filter(({ kind }) => kind !== 'markers').map(describeConflict);
  return [
    isNewMerge
      ? `I have committed your work and merged ${base} into it, which conflicts in ${paths}.`
      : `The merge of ${base} into your work still conflicts in ${paths}.`,
    'Resolve the conflicts in those files, keeping what both sides meant, and remove the markers.',
    'You need not stage or commit: that is done when your work lands.',
    unmarked.length > 0 &&
      `These have no markers: ${listed(unmarked, MAX_NAMED_CONFLICTS)}. Replace or delete each as it should be. To keep one as it is, \`git add\` it, or tell me.`,
  ]
    .filter(Boolean)
    .join(' ');
}
