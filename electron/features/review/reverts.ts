import type { z } from 'zod';
import { type Undone, undoneSchema } from '../../../shared/contract/checkpoints/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/review/commands';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { revertedTree } from '../../git/revert';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import type { BaseGuard } from '../checkpoints/base-guard';
import type { CheckpointHistory } from '../checkpoints/history';
import { type FileRewriter, type Rewrite, rewriteSchema } from '../checkpoints/rewriter';
import type { AgentFolders } from '../worktrees/agent-folders';
import { reportFileChange } from '../worktrees/messages';

const paramsSchema = contract.revert.input.omit({ agent: true, operationId: true });
type Params = z.infer<typeof paramsSchema>;

interface Deps {
  agents: Agents;
  operations: Operations;
  folders: AgentFolders;
  checkpointHistory: CheckpointHistory;
  rewriter: FileRewriter;
  baseGuard: BaseGuard;
}

const describe = ({ path, hunk }: Params): string =>
  `reverted ${hunk ? `the change at line ${hunk.newStart} of` : 'the changes to'} ${listed([path])}.`;

/** The operation that takes one file's or one hunk's change out of an agent's files. */
export class Reverts {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<Params, Undone>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('revert', {
      schemas: { params: paramsSchema, plan: rewriteSchema, result: undoneSchema },
      label: 'Reverting',
      isQuiet: true,
      run: (context) => this.run(context),
      describe: (_, params) => `You ${describe(params)}`,
    });
  }

  start({ agent: name, operationId, ...params }: CommandParams<'review.revert'>): Promise<Undone> {
    const { agents, folders, rewriter } = this.deps;
    return this.startOperation(operationId, name, async () => {
      const agent = agents.find(name);
      const checkout = await folders.requireCheckout(agent);
      rewriter.requireIdle(agent, checkout);
      return {
        agentId: agent.record.id,
        keys: [checkout.root],
        purpose: `a revert in the files of ${agent.record.name}`,
        params,
      };
    });
  }

  private async run({ agentId, params, plan, commit }: OperationContext<Params, Rewrite>): Promise<Undone> {
    const agent = this.deps.agents.find(agentId);
    const rewrite = plan ?? commit(await this.plan(agent, params));
    const { files, kept } = await this.deps.rewriter.apply(agent, rewrite, plan !== undefined);
    reportFileChange(agent, `You ${describe(params)}`, `The user ${describe(params)}`);
    return { checkpoint: rewrite.checkpoint.at, files, kept, unnamed: [] };
  }

  private async plan(agent: AgentHandle, { hunk, ...range }: Params): Promise<Rewrite> {
    const { folders, rewriter, checkpointHistory, baseGuard } = this.deps;
    const checkout = await folders.requireCheckout(agent);
    const { submodules = [] } = await checkout.snapshot();
    const submodule = submodules.find(({ path }) => range.path.startsWith(`${path}/`));
    if (submodule)
      throw new MusterError(
        'unsupported',
        `${range.path} is in the submodule ${submodule.path}; revert it there with git.`,
      );
    const rewrite = await rewriter.plan(agent, checkout, range.to, await revertedTree(checkout.storeGit, range, hunk));
    if (rewrite.restore.tree === rewrite.restore.present.tree)
      throw new MusterError('nothing-to-do', `That change is no longer in ${listed([range.path])}.`);
    const turn = checkpointHistory
      .of(agent)
      .list.find(({ made: [from, to] }) => from === range.from && to === range.to);
    await baseGuard.check(agent, checkout, rewrite.restore, turn?.heads ?? ['HEAD']);
    return rewrite;
  }
}
