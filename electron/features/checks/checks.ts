import { createHash } from 'node:crypto';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { Supervisor } from '../../agents/supervisor';
import { parentsOf } from '../../git/checkout';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { temporaryCommit } from '../../git/merge';
import { committable } from '../worktrees/comparison';
import { mergeWithBase } from '../worktrees/fork';
import type { Work } from '../worktrees/work';
import type { Lent, Watcher } from './check-worktrees';

const keyOf = ({ record }: Supervisor, { setup, copy }: SetupFile, tree: string, command: string): string =>
  createHash('sha256')
    .update(JSON.stringify([record.workspaceId, setup, copy, tree, command]))
    .digest('hex');

/** The one way to check a tree. Landings, races and the user share its results. */
export class Checks {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** The last run of this command on this tree, whoever asked for it. */
  last(agent: Supervisor, file: SetupFile, tree: string, command: string): Job | undefined {
    const key = keyOf(agent, file, tree, command);
    return this.work.jobs.all(({ checkKey, state }) => checkKey === key && state !== 'stopped')[0];
  }

  /**
   * `position.heads` are the parents of the tree. A pass stands unless it must be `fresh`. An earlier failure is tried
   * again, since its cause may have been outside the files.
   */
  async run(
    agent: Supervisor,
    position: CheckoutTarget,
    command: string,
    watcher: Watcher = {},
    isFresh = false,
  ): Promise<Job> {
    const { setup, sources, checkWorktrees } = this.work;
    const { tree, heads } = position;
    const askedAt = Date.now();
    const file = await setup.confirmed(agent.record.workspaceId);
    const known = (): Job | undefined => {
      const job = this.last(agent, file, tree, command);
      return job?.endedAt && (job.endedAt > askedAt || (job.state === 'passed' && !isFresh)) ? job : undefined;
    };
    const passed = known();
    if (passed) return passed;
    const head = await temporaryCommit((await sources.ofAgent(agent)).storeGit, tree, heads);
    const check = (lent: Lent): Promise<Job> =>
      lent.run({ kind: 'check', command, checkKey: keyOf(agent, lent.file, tree, command) });
    return checkWorktrees.use(agent, { ...position, heads: [head] }, watcher, check, known);
  }

  /** Checks what would land: the agent's files merged with its base, or the files alone if that conflicts. */
  async runFor(agent: Supervisor, isFresh: boolean): Promise<Job> {
    const { scripts, survey, races } = this.work;
    const command = races.checkOf(agent) ?? (await scripts.commandOf(agent, 'check'));
    // A plain folder has no tree to check out elsewhere.
    if (!(await this.work.checkoutOf(agent))) return scripts.run(agent, 'check', command);
    const { checkout, base, branch = 'detached' } = await survey.fresh(agent);
    const git = checkout.storeGit;
    const state = await checkout.state();
    const inner = state.snapshot.submodules?.[0]?.path;
    if (inner)
      throw new MusterError(
        'dirty',
        `A check cannot see the uncommitted changes in the submodule ${inner}; commit and push them first.`,
      );
    const own = this.work.worktrees.around(agent.record.cwd) ? await committable(git, state) : state.snapshot.tree;
    const heads = parentsOf(state);
    const merged = base && (await mergeWithBase(git, await temporaryCommit(git, own, heads), base));
    const position =
      base && merged?.conflicts.length === 0 ? { tree: merged.tree, heads: [base.tip] } : { tree: own, heads };
    return this.run(agent, { ...position, branch }, command, {}, isFresh);
  }
}
