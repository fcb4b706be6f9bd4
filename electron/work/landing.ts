import { randomUUID } from 'node:crypto';
import type { CommandParams } from '../../shared/commands';
import { errorData, MusterError } from '../../shared/errors';
import { counted, listed } from '../../shared/text';
import type { AgentGit, Landed } from '../../shared/work';
import type { Supervisor } from '../agents/supervisor';
import { serialByKey } from '../platform/serial';
import { advance, requireNoClash } from '../workspaces/git/advance';
import { commit, join, treeOf } from '../workspaces/git/commits';
import { changedFiles } from '../workspaces/git/diff';
import { findBranch, isAncestor, listBranches, tipOf } from '../workspaces/git/refs';
import { unpushedSubmodules } from '../workspaces/git/unsaved';
import { removeWorktree } from '../workspaces/git/worktree';
import type { Sealed } from './branches';
import { scriptFailureText } from './scripts';
import type { Work } from './work';
import type { Worktree } from './worktrees';

/** How often the work is merged and checked again because the base moved meanwhile. */
const MAX_ATTEMPTS = 3;

type Options = Omit<CommandParams<'land.start'>, 'agent'>;

interface Run {
  state: NonNullable<AgentGit['landing']>;
  controller: AbortController;
}

/** Lands agents' work on its base, one at a time in each repository. Until the base moves, nothing has changed. */
export class Landing {
  private readonly work: Work;
  private readonly runs = new Map<Supervisor, Run>();
  private readonly inRepository = serialByKey();

  constructor(work: Work) {
    this.work = work;
  }

  stateOf(agent: Supervisor): AgentGit['landing'] {
    return this.runs.get(agent)?.state;
  }

  async land(agent: Supervisor, options: Options): Promise<Landed> {
    const { name } = agent.record;
    const worktree = this.work.branches.requireWorktree(agent);
    const base = options.onto ?? worktree.base;
    if (!base)
      throw new MusterError('invalid', `${name} started from a detached HEAD; name the branch to land on with --onto.`);
    if (this.runs.has(agent)) throw new MusterError('in-use', `${name} is landing already.`);
    const run: Run = { state: 'queued', controller: new AbortController() };
    const { signal } = run.controller;
    this.runs.set(agent, run);
    agent.announce();
    try {
      const { commonDir } = await this.work.requireCheckout(agent);
      const { promise, resolve, reject } = Promise.withResolvers<Landed>();
      signal.addEventListener('abort', () => run.state === 'queued' && reject(signal.reason));
      this.inRepository(commonDir, () => this.attempt(agent, run, base, options)).then(resolve, reject);
      return await promise;
    } finally {
      this.runs.delete(agent);
      agent.announce();
    }
  }

  async preview(agent: Supervisor): Promise<{ message: string; check?: string }> {
    const { branches, races, setup } = this.work;
    return {
      message: branches.message(agent),
      check: races.checkOf(agent) ?? (await setup.read(agent.record.workspaceId)).file?.check,
    };
  }

  cancel(agent: Supervisor): void {
    this.runs
      .get(agent)
      ?.controller.abort(new MusterError('cancelled', 'The landing was cancelled. Nothing was changed.'));
  }

  /** Removes the worktrees of checks that the last host did not finish. */
  async clearScratch(): Promise<void> {
    for (const worktree of this.work.worktrees.all())
      if (worktree.isScratch) await this.work.inBackground(this.discard(worktree));
  }

  private async attempt(agent: Supervisor, run: Run, base: string, options: Options, attempt = 1): Promise<Landed> {
    const { branches, survey, races, setup } = this.work;
    const { name, workspaceId } = agent.record;
    const { signal } = run.controller;
    const show = (state: Run['state']): void => {
      signal.throwIfAborted();
      run.state = state;
      agent.announce();
    };
    show('landing');
    const { strategy, skipCheck, message = branches.message(agent) } = options;
    const check = skipCheck ? undefined : (races.checkOf(agent) ?? (await setup.confirmed(workspaceId)).check);
    const sealed = await branches.seal(agent, message);
    const { git } = sealed.checkout;
    const branch = await findBranch(git, base);
    if (branch.checkout === sealed.checkout.root) throw new MusterError('invalid', `${name} works on ${base} itself.`);
    const baseTip = await tipOf(git, branch);
    const landed = await join(git, strategy, { base, baseTip, name: sealed.branch, tip: sealed.tip, message });
    await requireNoClash(git, branch, landed);
    const unpushed = await unpushedSubmodules(git, baseTip, landed);
    if (unpushed.length > 0)
      throw new MusterError(
        'dirty',
        `Only the worktree of ${name} has the commit of ${listed(unpushed)}; push that first. Nothing was changed.`,
      );
    if (check) {
      show('checking');
      await this.check(agent, sealed, landed, check, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error;
      });
      show('landing');
    }
    const present = await findBranch(git, base);
    if (present.local !== branch.local && attempt < MAX_ATTEMPTS)
      return this.attempt(agent, run, base, options, attempt + 1);
    await advance(git, present, landed);

    const files = (await changedFiles(git, baseTip, landed)).map(({ path }) => path);
    const what = `landed on ${base} as ${landed.slice(0, 7)}`;
    const unfollowed = await this.follow(sealed, base, landed).then(
      () => '',
      (error: unknown) => ` Its own branch did not follow: ${errorData(error).message}`,
    );
    this.work.report(
      agent,
      `${counted(files.length, 'file')} ${what}.${unfollowed}`,
      `Your work has ${what}. Your folder may now hold others' changes too.`,
    );
    await survey.all();
    return { agent: name, base, commit: landed, files, leftOut: sealed.leftOut };
  }

  /** In the agent's own worktree if that holds the merged result, which saves a setup. */
  private async check(
    agent: Supervisor,
    { worktree, snapshot, checkout }: Sealed,
    landed: string,
    command: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { worktrees, places, scripts, branches } = this.work;
    const runIn = async (where: Worktree): Promise<void> => {
      const ran = await scripts.run(agent, { script: 'check', command, cwd: places.folderIn(where) }, signal);
      if (!ran.hasPassed)
        throw new MusterError('script-failed', `Nothing has landed. ${scriptFailureText('check', ran)}`);
    };
    if (worktree.stage === 'ready' && snapshot.tree === (await treeOf(checkout.git, landed))) {
      const { lastTurn } = agent.record.state;
      await runIn(worktree);
      branches.requireQuiet(agent);
      if (agent.record.state.lastTurn !== lastTurn)
        throw new MusterError('in-use', `${agent.record.name} had a turn during the check; land it again.`);
      return;
    }
    const { workspaceId, source } = worktree;
    const path = worktrees.freePath(source, `${agent.record.name}-merged`);
    const scratch = worktrees.add({
      id: randomUUID(),
      workspaceId,
      source,
      path,
      branch: '',
      isOwnBranch: false,
      stage: 'planned',
      isScratch: true,
    });
    try {
      await places.make(scratch, landed);
      await places.setUp(scratch, agent, signal);
      await runIn(scratch);
    } finally {
      await this.work.inBackground(this.discard(scratch, agent));
    }
  }

  private async discard(scratch: Worktree, agent?: Supervisor): Promise<void> {
    const { roster, worktrees, checkouts, archives } = this.work;
    if (agent && scratch.stage === 'ready') await this.work.inBackground(archives.tearDown(agent, scratch));
    for (const shell of roster.all()) if (worktrees.around(shell.record.cwd) === scratch) await roster.remove(shell);
    await removeWorktree(await checkouts.git(scratch.source), scratch.path, scratch.id);
    worktrees.remove(scratch);
  }

  /** Brings the agent's branch up to what has landed. A branch that others may have is never rewritten. */
  private async follow(sealed: Sealed, base: string, landed: string): Promise<void> {
    const { worktree, checkout, tip } = sealed;
    const { git } = checkout;
    await this.work.branches.adopt(sealed);
    if (!worktree.base) this.work.worktrees.change(worktree, { base });
    if (sealed.branch !== worktree.branch) throw new MusterError('in-use', `it has switched to ${sealed.branch}.`);
    await this.work.branches.requireIgnoredSpared(sealed, base, landed);
    const [own] = await listBranches(git, worktree.branch);
    const mayMove =
      (worktree.isOwnBranch && own?.checkout === checkout.root && !own.upstream) ||
      (await isAncestor(git, tip, landed));
    const next = mayMove
      ? landed
      : await commit(git, await treeOf(git, landed), [tip, landed], `Merge ${base} into ${worktree.branch}`);
    if ((await git.text(['rev-parse', 'HEAD'])) !== tip) throw new MusterError('in-use', 'it has new commits.');
    await checkout.inTurn(() => git.run(['reset', '--quiet', '--keep', '--no-recurse-submodules', next]));
  }
}
