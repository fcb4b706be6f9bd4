// Several agents that land in order. Each has a stored landing of its own, which names the whole batch.
import { z } from 'zod';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Landed } from '../../../shared/contract/landing/schemas';
import { listed } from '../../../shared/util/text';
import { conflictError } from '../../git/commits';
import { treeOf } from '../../git/refs';
import { requireBase } from '../worktrees/base-branches';
import { mergeWithBase, targetOf } from '../worktrees/merge-base';
import type { FileOperationHandler, OperationInput } from '../worktrees/operation';
import type { WorkingCopies, WorkingCopy } from '../worktrees/working-copy';
import { temporaryCommitOf } from './commits';
import type { BaseTip, MergedWork } from './judge-link';
import type { LastLandings } from './last-landings';
import { readPendingWork, requireResolved } from './pending-work';

export const batchSchema = z.array(z.object({ agentId: z.string(), tree: z.string() }));
type Batch = z.infer<typeof batchSchema>;

const placeOf = ({ agent }: WorkingCopy, batch: Batch): number =>
  batch.findIndex(({ agentId }) => agentId === agent.record.id);

export class Batches {
  private readonly workingCopies: WorkingCopies;
  private readonly lastLandings: LastLandings;

  constructor(workingCopies: WorkingCopies, lastLandings: LastLandings) {
    this.workingCopies = workingCopies;
    this.lastLandings = lastLandings;
  }

  /** True for a landing on its own too. */
  isFirst(copy: WorkingCopy, batch: Batch = []): boolean {
    return placeOf(copy, batch) <= 0;
  }

  requireEarlierLanded(copy: WorkingCopy, batch: Batch = []): void {
    const before = batch[placeOf(copy, batch) - 1];
    if (before && this.lastLandings.of(before.agentId)?.tree !== before.tree)
      throw new MusterError('cancelled', `${copy.name} has not landed, because the agent before it did not.`);
  }

  /** The work that lands after this agent's. Throws if some of it could not. */
  async laterWork(copy: WorkingCopy, batch: Batch = [], base: BaseTip, onto?: string): Promise<MergedWork[]> {
    const { commonDir } = await copy.checkout();
    const later: MergedWork[] = [];
    for (const { agentId, tree: shown } of batch.slice(placeOf(copy, batch) + 1)) {
      const other = this.workingCopies.find(agentId);
      const pending = await readPendingWork(other, shown);
      const { git, storeGit } = pending.checkout;
      const branch = await requireBase(other, git, onto);
      if (branch.name !== base.name || pending.checkout.commonDir !== commonDir)
        throw new MusterError(
          'invalid',
          `${copy.name} and ${other.name} land on different branches; land them separately.`,
        );
      await requireResolved(pending);
      const target = await targetOf(storeGit, other.requireWorktree(), pending.parents, branch);
      const { tree, conflicts } = await mergeWithBase(storeGit, await temporaryCommitOf(pending), target);
      if (conflicts.length > 0) throw new MusterError('dirty', conflictError(other.name, base.name, conflicts).message);
      if (this.isFirst(copy, batch) && tree === (await treeOf(git, target.tip)))
        throw new MusterError('invalid', `${other.name} has no changes to land on ${base.name}. Nothing has landed.`);
      later.push({ copy: other, tree, branch: pending.branch });
    }
    return later;
  }
}

/** Handles `land.all`. */
export async function landBatch<Params extends { tree: string; batch?: Batch }>(
  land: FileOperationHandler<OperationInput<'land.start'>, Params, Landed>,
  { agents, operationId, ...options }: CommandParams<'land.all'>,
): Promise<Landed[]> {
  const inputs = agents.map((agent, at) => ({
    ...options,
    ...agent,
    operationId: operationId && `${operationId}:${at}`,
  }));
  const landings = await land.inOrder(inputs, (own, all) => {
    if (new Set(all.map(({ keys: [worktree] }) => worktree)).size < all.length)
      throw new MusterError('invalid', 'Two of those names are for the same worktree; give it once.');
    return { ...own, batch: all.map(({ agentId, params: { tree } }) => ({ agentId, tree })) };
  });
  const outcomes = await Promise.allSettled(landings);
  const landed = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (!failure) return landed;
  const { code, message } = errorData(failure.reason);
  if (landed.length === 0) throw new MusterError(code, message);
  const left = listed(agents.slice(landed.length).map(({ agent }) => agent));
  const cause = message.replace(/ ?Nothing (has landed|was changed)\./, '').trim();
  throw new MusterError(code, `Landed ${listed(landed.map(({ agent }) => agent))}, but not ${left}. ${cause}`);
}
