import type { CommandParams } from '../../../shared/contract/command';
import { type Landed, landedSchema } from '../../../shared/contract/landing/schemas';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import { counted, listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import { fastForward } from '../../git/fast-forward';
import { isAncestor } from '../../git/refs';
import type { Operations, StartOperation } from '../../jobs/operations';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import { reportFileChange } from '../worktrees/messages';
import type { Worktrees } from '../worktrees/worktrees';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import { branchNotMovedNote } from './landing-commits';
import {
  type LandContext,
  type LandingPlanner,
  type LandParams,
  landParamsSchema,
  landPlanSchema,
} from './landing-planner';
import type { PendingWorkReader } from './pending-work';

const MAX_REMEMBERED_COMMITS = 1000;

interface Deps {
  agents: Agents;
  lifetime: Lifetime;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  bases: BaseBranches;
  gitStatus: GitStatusTracker;
  pendingWork: PendingWorkReader;
  messages: CommitMessages;
  planner: LandingPlanner;
}

const describe = ({ base, commit, files, leftOut, notes }: Landed): string =>
  [
    `Landed on ${base} as ${commit.slice(0, 7)}, with ${counted(files.length, 'file')}.`,
    ...(leftOut.length > 0 ? [`Not included, and still in its worktree: ${listed(leftOut)}.`] : []),
    ...notes,
  ].join(' ');

/** The operation that lands an agent's work on its base. Nothing has changed until the base moves. */
export class Landing {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<LandParams, Landed>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('land', {
      schemas: { params: landParamsSchema, plan: landPlanSchema, result: landedSchema },
      label: 'Landing',
      run: (context) => this.run(context),
      describe,
      ontoOf: ({ onto }) => onto,
    });
  }

  stateOf({ record }: AgentHandle): AgentGit['landing'] {
    const { operations } = this.deps;
    const landing = operations.runningFor(record.id).find(({ kind }) => kind === 'land');
    if (!landing) return undefined;
    return landing.isWaiting ? 'queued' : operations.describe(record.id)?.job ? 'checking' : 'landing';
  }

  start({ agent: name, operationId, ...params }: CommandParams<'land.start'>): Promise<Landed> {
    const { agents, worktrees, pendingWork, bases } = this.deps;
    return this.startOperation(operationId, name, async () => {
      const agent = agents.find(name);
      const { path } = worktrees.require(agent);
      const { checkout, shown } = await pendingWork.read(agent, params.tree);
      const base = await bases.require(agent, checkout.git, params.onto);
      return {
        agentId: agent.record.id,
        keys: [path, `landings in ${checkout.commonDir}`, ...(base.checkout ? [base.checkout] : [])],
        purpose: `the landing of ${agent.record.name}`,
        params: { ...params, tree: shown },
      };
    });
  }

  private async run(context: LandContext): Promise<Landed> {
    const { agents, lifetime, worktrees, checkouts, folders, bases, gitStatus, messages, planner } = this.deps;
    const agent = agents.find(context.agentId);
    const { baseTip, move, ...landed } = context.plan ?? context.commit(await planner.plan(agent, context));
    const worktree = worktrees.require(agent);
    const checkout = await folders.requireCheckout(agent);
    const { git } = checkout;
    const base = await bases.named(worktree, git, landed.base);
    if (!base.local || !(await isAncestor(git, landed.commit, base.local))) {
      const baseCheckout = base.checkout ? await checkouts.find(base.checkout) : undefined;
      const moveBase = (): Promise<void> => fastForward(git, base, landed.commit);
      await (baseCheckout ? baseCheckout.write(moveBase) : moveBase());
    }
    const added = await git.lines(['rev-list', `${baseTip}..${landed.commit}`]);
    worktrees.update(worktree, {
      base: base.name,
      landed: [...added, ...(worktree.landed ?? [])].slice(0, MAX_REMEMBERED_COMMITS),
    });
    const notes = await moveBranch(checkout, move).then(
      () => landed.notes,
      (error: unknown) => {
        if (lifetime.isClosed) throw error;
        return [...landed.notes, branchNotMovedNote(error)];
      },
    );
    const what = `landed on ${base.name} as ${landed.commit.slice(0, 7)}`;
    reportFileChange(
      agent,
      [`${counted(landed.files.length, 'file')} ${what}.`, ...notes].join(' '),
      `Your work has ${what}. Your folder may now hold others' changes too.`,
    );
    messages.markLanded(agent);
    await gitStatus.refreshAll();
    return { agent: agent.record.name, ...landed, notes };
  }
}
