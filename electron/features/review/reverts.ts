import type { Undone } from '../../../shared/contract/checkpoints/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { type Checkout, parentsOf } from '../../git/checkout';
import { planRestore } from '../../git/restore';
import { revertedTree } from '../../git/revert';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import { requireBaseSpared } from '../checkpoints/base-changes';
import { type Rewrite, rewriteFiles } from '../checkpoints/rewrite';
import { snapshotWith } from '../checkpoints/turn-changes';
import type { Work } from '../worktrees/work';

type Params = Omit<CommandParams<'review.revert'>, 'agent' | 'operationId'>;

const describe = ({ path, hunk }: Params): string =>
  `reverted ${hunk ? `the change at line ${hunk.newStart} of` : 'the changes to'} ${listed([path])}.`;

/** Plans the change from one tree to another in an agent's files as they are, as a step that can be undone. */
export async function planRewrite(
  work: Work,
  agent: Supervisor,
  checkout: Checkout,
  from: string,
  to: string,
): Promise<Rewrite> {
  const [busy] = work.writersIn(checkout.root, { withMirrors: true });
  work.requireNoTurn(busy ?? agent);
  const state = await checkout.state();
  const shown = { ...state.snapshot, tree: from };
  const restore = await planRestore(checkout, { from: shown, to: await snapshotWith(checkout.storeGit, shown, to) });
  if (restore.clashes.length > 0)
    throw new MusterError(
      'conflict',
      `Edits made since then clash with this, in ${listed(restore.clashes)}. Nothing was changed.`,
    );
  const at = work.checkpoints.nextId(agent);
  const { present } = restore;
  const checkpoint = { startedAt: at, at, files: 1, before: present, after: present, heads: parentsOf(state) };
  return { restore, direction: 'redo', checkpoint: { ...checkpoint, made: [present.tree, restore.tree] } };
}

/** Takes one file's or one hunk's change out of an agent's files. */
export class Reverts {
  private readonly work: Work;
  private readonly start: StartOperation<Params, Undone>;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<Params, Rewrite, Undone>('revert', {
      doing: 'Reverting',
      isBrief: true,
      run: (context) => this.run(context),
      describe: (_, params) => `You ${describe(params)}`,
    });
  }

  revert({ agent: name, operationId, ...params }: CommandParams<'review.revert'>): Promise<Undone> {
    return this.start(operationId, name, async () => {
      const agent = this.work.roster.find(name);
      const { root } = await this.work.requireCheckout(agent);
      this.work.requireNoTurn(this.work.writersIn(root, { withMirrors: true })[0] ?? agent);
      return {
        agentId: agent.record.id,
        keys: [root],
        purpose: `a revert in the files of ${agent.record.name}`,
        params,
      };
    });
  }

  private async run({ agentId, params, plan, commit }: OperationContext<Params, Rewrite>): Promise<Undone> {
    const agent = this.work.roster.find(agentId);
    const rewrite = plan ?? commit(await this.plan(agent, params));
    const { files, kept } = await rewriteFiles(this.work, agent, rewrite, plan !== undefined);
    this.work.report(agent, `You ${describe(params)}`, `The user ${describe(params)}`);
    return { checkpoint: rewrite.checkpoint.at, files, kept, unnamed: [] };
  }

  private async plan(agent: Supervisor, { hunk, ...range }: Params): Promise<Rewrite> {
    const checkout = await this.work.requireCheckout(agent);
    const { submodules = [] } = await checkout.snapshot();
    const inner = submodules.find(({ path }) => range.path.startsWith(`${path}/`));
    if (inner)
      throw new MusterError(
        'unsupported',
        `${range.path} is in the submodule ${inner.path}; revert it there with git.`,
      );
    const rewrite = await planRewrite(
      this.work,
      agent,
      checkout,
      range.to,
      await revertedTree(checkout.storeGit, range, hunk),
    );
    if (rewrite.restore.tree === rewrite.restore.present.tree)
      throw new MusterError('nothing-to-do', `That change is no longer in ${listed([range.path])}.`);
    const turn = this.work.checkpoints
      .history(agent)
      .list.find(({ made: [from, to] }) => from === range.from && to === range.to);
    await requireBaseSpared(this.work, agent, checkout, rewrite.restore, turn?.heads ?? ['HEAD']);
    return rewrite;
  }
}
