import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import * as contract from '../../../shared/contract/landing/commands';
import type { Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import { beginMerge } from '../../git/begin-merge';
import { resolve } from '../../git/refs';
import type { Operations, StartOperation } from '../../jobs/operations';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { ConflictTracker } from '../worktrees/conflicts';
import { reportFileChange, sendAsUser } from '../worktrees/messages';
import { updateChangedSubmodules } from '../worktrees/submodules';
import type { Worktrees } from '../worktrees/worktrees';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import type { PendingWorkReader } from './pending-work';
import {
  type UpdateContext,
  type UpdateParams,
  type UpdatePlanner,
  updateParamsSchema,
  updatePlanSchema,
} from './update-planner';

const MAX_NAMED_CONFLICTS = 50;

type Updated = CommandResults['land.update'];

interface Deps {
  agents: Agents;
  operations: Operations;
  worktrees: Worktrees;
  folders: AgentFolders;
  bases: BaseBranches;
  conflicts: ConflictTracker;
  gitStatus: GitStatusTracker;
  pendingWork: PendingWorkReader;
  messages: CommitMessages;
  planner: UpdatePlanner;
}

/** The operation that brings the base's commits into an agent's branch, and hands conflicts back to the agent. */
export class Updates {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<UpdateParams, Updated>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('update', {
      schemas: { params: updateParamsSchema, plan: updatePlanSchema, result: contract.update.output },
      label: 'Updating',
      isQuiet: true,
      run: (context) => this.run(context),
      describe: ({ conflicts }) =>
        conflicts.length > 0 ? `Handed back the conflicts in ${listed(conflicts)}.` : 'Updated from its base.',
      ontoOf: ({ onto }) => onto,
    });
  }

  start({ agent: name, operationId, ...params }: CommandParams<'land.update'>): Promise<Updated> {
    const { agents, worktrees, pendingWork, bases } = this.deps;
    return this.startOperation(operationId, name, async () => {
      const agent = agents.find(name);
      const { path } = worktrees.require(agent);
      const { checkout, shown } = await pendingWork.read(agent, params.tree);
      await bases.require(agent, checkout.git, params.onto);
      return {
        agentId: agent.record.id,
        keys: [path],
        purpose: `the update of ${agent.record.name}`,
        params: { ...params, tree: shown },
      };
    });
  }

  private async run(context: UpdateContext): Promise<Updated> {
    const { agents, worktrees, folders, conflicts, gitStatus, pendingWork, messages, planner } = this.deps;
    const agent = agents.find(context.agentId);
    const { base, move, handBack, conflictedRebase, isRebased, messageId } =
      context.plan ?? context.commit(await planner.plan(agent, context));
    const worktree = worktrees.require(agent);
    const checkout = await folders.requireCheckout(agent);
    worktrees.update(worktree, { base });
    conflicts.remember(worktree, conflictedRebase?.conflicts ?? []);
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
    const open =
      move && !handBack && !conflictedRebase ? [] : await pendingWork.conflictsIn(agent, await pendingWork.read(agent));
    await gitStatus.refresh([agent]);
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
    return { conflicts: open.map(({ path }) => path) };
  }
}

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
