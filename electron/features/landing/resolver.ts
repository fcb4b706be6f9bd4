import { z } from 'zod';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import * as contract from '../../../shared/contract/landing/commands';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Checkout } from '../../git/checkout';
import { openConflicts, takeSide, unmergedPaths, versionOf } from '../../git/conflicts';
import { SUBMODULE } from '../../git/diff';
import { decodePath } from '../../git/run';
import { type TreeEntry, treeWith } from '../../git/trees';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import { type FileRewriter, rewriteSchema } from '../checkpoints/rewriter';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import { type ConflictTracker, choicesFor } from '../worktrees/conflicts';
import { reportFileChange } from '../worktrees/messages';
import type { Worktrees } from '../worktrees/worktrees';
import type { PendingWorkReader } from './pending-work';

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

interface Deps {
  agents: Agents;
  operations: Operations;
  worktrees: Worktrees;
  folders: AgentFolders;
  conflicts: ConflictTracker;
  rewriter: FileRewriter;
  gitStatus: GitStatusTracker;
  pendingWork: PendingWorkReader;
}

/** The operation that resolves conflicts of an unfinished merge with the agent's version or the base's. */
export class ConflictResolver {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<Params, Resolved>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('resolve', {
      schemas: { params: paramsSchema, plan: planSchema, result: contract.resolve.output },
      label: 'Resolving',
      isQuiet: true,
      run: (context) => this.run(context),
      describe: ({ files }) => `Resolved ${listed(files)}.`,
    });
  }

  start({ agent: nameOrId, operationId, take, paths }: CommandParams<'land.resolve'>): Promise<Resolved> {
    const { agents, worktrees, pendingWork } = this.deps;
    return this.startOperation(operationId, nameOrId, async () => {
      const agent = agents.find(nameOrId);
      const { id, name } = agent.record;
      const worktree = worktrees.require(agent);
      const pending = await pendingWork.read(agent);
      const merging = pending.merging.join();
      const { unmerged, open } = await openConflicts(pending.checkout, pending, choicesFor(worktree, merging));
      const wanted = paths ?? open.map(({ path }) => path);
      const unknown = wanted.filter((path) => !unmerged.includes(path));
      if (!merging || wanted.length === 0)
        throw new MusterError('nothing-to-do', `${name} has no unfinished merge with a conflict in it.`);
      if (unknown.length > 0) throw new MusterError('not-found', `${name} has no conflict in ${listed(unknown)}.`);
      const params = { take, paths: wanted, merging };
      return { agentId: id, keys: [worktree.path], purpose: `a conflict of ${name} to be resolved`, params };
    });
  }

  /** The index stays unmerged, so that undoing the choice opens the conflict again. */
  private async run(context: OperationContext<Params, Plan>): Promise<Resolved> {
    const { agents, worktrees, folders, conflicts, rewriter, gitStatus } = this.deps;
    const { take, paths, merging } = context.params;
    const agent = agents.find(context.agentId);
    const worktree = worktrees.require(agent);
    const checkout = await folders.requireCheckout(agent);
    const { rewrite, entries } = context.plan ?? context.commit(await this.plan(agent, checkout, context.params));
    if (rewrite.restore.tree !== rewrite.restore.present.tree)
      await rewriter.apply(agent, rewrite, context.plan !== undefined);
    for (const { path, id } of entries.filter(({ mode }) => mode === SUBMODULE))
      await checkout.git.at(`${checkout.root}/${decodePath(path)}`).run(['checkout', '--quiet', '--detach', id]);
    conflicts.saveChoices(
      worktree,
      merging,
      Object.fromEntries(entries.map((entry) => [decodePath(entry.path), versionOf(entry)])),
    );
    const choice = (mine: string): string =>
      `${take === 'mine' ? mine : `the version of ${worktree.base ?? 'the base'}`} for the conflict in ${listed(paths)}.`;
    reportFileChange(agent, `You took ${choice("the agent's version")}`, `The user took ${choice('your version')}`);
    await gitStatus.refresh([agent]);
    return { files: paths };
  }

  private async plan(agent: AgentHandle, checkout: Checkout, { take, paths, merging }: Params): Promise<Plan> {
    const [state, unmerged] = await Promise.all([checkout.state(), unmergedPaths(checkout.git)]);
    if (state.merging.join() !== merging || !paths.every((path) => unmerged.has(path)))
      throw new MusterError(
        'changed',
        `The merge of ${agent.record.name} has changed since you saw it. Nothing was changed.`,
      );
    const entries: TreeEntry[] = [];
    for (const path of paths)
      entries.push(await takeSide(checkout.storeGit, unmerged.get(path) ?? {}, take === 'mine' ? 'ours' : 'theirs'));
    const { tree } = state.snapshot;
    return {
      entries,
      rewrite: await this.deps.rewriter.plan(agent, checkout, tree, await treeWith(checkout.storeGit, tree, entries)),
    };
  }
}
