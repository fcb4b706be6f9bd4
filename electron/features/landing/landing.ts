import { type Landed, landedSchema } from '../../../shared/contract/landing/schemas';
import type { AgentGit } from '../../../shared/contract/worktrees/schemas';
import { counted, listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import { fastForward } from '../../git/fast-forward';
import { isAncestor } from '../../git/refs';
import type { Operations } from '../../jobs/operations';
import type { Titles } from '../titles/register';
import { findBranchFor, requireBase } from '../worktrees/base-branches';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation, OperationInput } from '../worktrees/operation';
import type { CommitMessages } from './commit-messages';
import { moveBranch } from './commits';
import { branchNotMovedNote } from './landing-commits';
import type { LandPlan } from './landing-planner';
import { type LandingPlanner, type LandParams, landParamsSchema, landPlanSchema } from './landing-planner';
import type { LastLandings } from './last-landings';
import { readPendingWork } from './pending-work';

const MAX_REMEMBERED_COMMITS = 1000;

interface Deps {
  lifetime: Lifetime;
  checkouts: Checkouts;
  messages: CommitMessages;
  planner: LandingPlanner;
  lastLandings: LastLandings;
  titles: Titles;
}

const describe = ({ base, commit, files, leftOut, notes }: Landed): string =>
  [
    `Landed on ${base} as ${commit.slice(0, 7)}, with ${counted(files.length, 'file')}.`,
    ...(leftOut.length > 0 ? [`Not included, and still in its worktree: ${listed(leftOut)}.`] : []),
    ...notes,
  ].join(' ');

export function landingState(operations: Operations, { record }: AgentHandle): AgentGit['landing'] {
  const landing = operations.runningFor(record.id).find(({ kind }) => kind === 'land');
  if (!landing) return undefined;
  return landing.isWaiting ? 'queued' : operations.describe(record.id)?.job ? 'checking' : 'landing';
}

/** Lands an agent's work on its base. Nothing has changed until the base moves. */
export const landOperation = ({
  lifetime,
  checkouts,
  messages,
  planner,
  lastLandings,
  titles,
}: Deps): FileOperation<OperationInput<'land.start'>, LandParams, LandPlan, Landed> => ({
  kind: 'land',
  schemas: { params: landParamsSchema, plan: landPlanSchema, result: landedSchema },
  label: 'Landing',
  affects: 'all',
  describe,
  ontoOf: ({ onto }) => onto,

  async prepare(copy, params) {
    const { path } = copy.requireWorktree();
    const { checkout, shown } = await readPendingWork(copy, params.tree);
    const base = await requireBase(copy, checkout.git, params.onto);
    return {
      keys: [path, `landings in ${checkout.commonDir}`, ...(base.checkout ? [base.checkout] : [])],
      purpose: `the landing of ${copy.name}`,
      params: { ...params, tree: shown },
    };
  },

  plan: (copy, context) => planner.plan(copy, context),

  async apply(copy, { baseTip, move, ...landed }, { params }) {
    const { agent } = copy;
    const worktree = copy.requireWorktree();
    const checkout = await copy.checkout();
    const { git } = checkout;
    const base = await findBranchFor(worktree, git, landed.base);
    if (!base.local || !(await isAncestor(git, landed.commit, base.local))) {
      const baseCheckout = base.checkout ? await checkouts.find(base.checkout) : undefined;
      const moveBase = (): Promise<void> => fastForward(git, base, landed.commit);
      await (baseCheckout ? baseCheckout.write(moveBase) : moveBase());
    }
    const added = await git.lines(['rev-list', `${baseTip}..${landed.commit}`]);
    worktree.update({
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
    lastLandings.save(agent, { tree: params.tree, base: base.name, commit: landed.commit });
    titles.markFinished(agent);
    agent.report({ type: 'read' });
    return { agent: copy.name, ...landed, notes };
  },
});
