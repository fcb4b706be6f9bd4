import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Start } from '../../../shared/contract/agents/inputs';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { WantedWorktree } from '../../../shared/contract/worktrees/inputs';
import type { Branches } from '../../../shared/contract/worktrees/schemas';
import type { StartOptions } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Checkout } from '../../git/checkout';
import { fetchBranch, headBranch, listBranches, tipOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { isIgnored, statusLines } from '../../git/unsaved';
import {
  addWorktree,
  checkOutFiles,
  forgetWorktree,
  gitDirOf,
  isOwnWorktree,
  linkGitCryptKeys,
  updateSubmodules,
} from '../../git/worktree';
import { JobError } from '../../jobs/jobs';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import { gitVersionProblem } from '../../providers/versions';
import { copyFiles, matchFiles } from '../../workspaces/copy-files';
import { freePorts } from '../../workspaces/ports';
import { ownBranchName, type Plan, plan } from './plan';
import type { Work } from './work';
import { goneError, isGone, type Worktree } from './worktrees';

/** Gives agents their worktrees: made, filled and set up before the first launch. */
export class Places {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  async branches(workspaceId: string): Promise<Branches> {
    try {
      const source = await this.sourceOf(this.work.workspaces.get(workspaceId).path);
      const { git } = source;
      await plan(source, {});
      return { current: await headBranch(git), all: (await listBranches(git)).map(({ name }) => name) };
    } catch (error) {
      return { problem: errorData(error).message, all: [] };
    }
  }

  /** Puts an agent on the roster with its worktree planned, to be woken at once. */
  async add(params: Start, options: StartOptions): Promise<Supervisor> {
    const { roster } = this.work;
    const isRetry = roster.all().some(({ record }) => record.id === params.id);
    const planned = params.worktree && !isRetry ? await this.plan(params.cwd, params.worktree) : undefined;
    return roster.add(params, { ...options, place: planned && (await this.placer(planned)) });
  }

  async plan(cwd: string, wanted: WantedWorktree): Promise<Plan> {
    const gitProblem = await gitVersionProblem((await this.work.checkouts.git(cwd)).env);
    if (gitProblem) throw new MusterError('not-installed', gitProblem);
    const source = await this.sourceOf(cwd);
    await this.work.setup.confirmed((await this.work.workspaces.admit(cwd)).workspace.id);
    return this.inRepository(source, () => plan(source, wanted));
  }

  /** What stores the planned worktree once its agent has a name. */
  async placer(planned: Plan): Promise<StartOptions['place']> {
    const { worktrees, checkouts } = this.work;
    const existing = (await listBranches(await checkouts.git(planned.source))).map(({ name }) => name);
    return ({ id, name, workspaceId, cwd }) => {
      const inUse = worktrees.all().map(({ branch }) => branch);
      const branch = planned.branch ?? ownBranchName(name, [...existing, ...inUse]);
      const source = worktrees.around(planned.source)?.source ?? planned.source;
      const path = worktrees.freePath(source, name);
      worktrees.add({
        ...planned,
        id,
        workspaceId,
        source,
        path,
        branch,
        isOwnBranch: !planned.branch,
        stage: 'planned',
      });
      return join(path, relative(planned.source, cwd));
    };
  }

  async ready(agent: Supervisor, signal: AbortSignal): Promise<void> {
    const { id, name, cwd } = agent.record;
    const worktree = this.work.worktrees.around(cwd);
    if (!worktree) return;
    if (isGone(worktree)) {
      this.work.survey.soon(agent);
      throw goneError(name, worktree);
    }
    // A shell is how the user fixes a setup that fails.
    if (worktree.stage === 'ready' || (agent.provider.kind === 'shell' && worktree.id !== id)) return;
    agent.ledger.apply({ type: 'launching' }, { type: 'activity', text: 'Making its worktree' });
    const prepare = async (): Promise<void> => {
      if (worktree.stage === 'planned') await this.make(worktree, agent);
      await mkdir(cwd, { recursive: true });
      if (worktree.stage === 'made') await this.setUp(worktree, agent, signal);
    };
    await this.work.leases.hold([worktree.path], `the setup of ${name}`, prepare, signal).catch((error: unknown) => {
      throw error === signal.reason ? new MusterError('cancelled', 'The setup command was stopped.') : error;
    });
  }

  skipSetup(agent: Supervisor): void {
    const worktree = this.work.worktrees.around(agent.record.cwd);
    if (worktree?.stage === 'made') this.work.worktrees.change(worktree, { stage: 'ready' });
  }

  /** Checks its branch out in its folder. `note` hears of what did not work and does not stop it. */
  async checkOut(worktree: Worktree, source: Repository, note: (text: string) => void): Promise<void> {
    const { worktrees, checkouts } = this.work;
    const { id, path } = worktree;
    const { git } = source;
    privateFolder(dirname(path));
    if (!isOwnWorktree(path, id))
      await this.inRepository(source, async () => {
        // The last host may have died half-way.
        if ((await readdir(path).catch(() => [])).join() === '.git') await rm(path, { recursive: true });
        if (!existsSync(path)) await forgetWorktree(git, path);
        await addWorktree(git, path, id, worktree.branch);
      });
    checkouts.forget(path);
    await linkGitCryptKeys(source, gitDirOf(path));
    await checkOutFiles(git.at(path));
    await updateSubmodules(git.at(path)).catch((error: unknown) =>
      note(`The submodules are not checked out: ${errorData(error).message}`),
    );
    const made = { stage: 'made', commonDir: source.commonDir, provided: undefined, setupJob: undefined } as const;
    await this.withFreePorts((port) => worktrees.change(worktree, { ...made, port }));
  }

  /** `take` must store the first port of the range before it returns. */
  withFreePorts<Result>(take: (port: number) => Result): Promise<Result> {
    const { leases, worktrees, checkWorktrees } = this.work;
    return leases.hold(['ports'], 'free ports', async () => {
      const taken = worktrees
        .all()
        .flatMap(({ isArchived, isRebuilding, port }) => ((!isArchived || isRebuilding) && port) || []);
      return take(await freePorts([...taken, ...checkWorktrees.ports()]));
    });
  }

  /** Fetches, new branches and new worktrees in one repository would fail on each other's locks. */
  inRepository<Result>({ commonDir }: Repository, change: () => Promise<Result>): Promise<Result> {
    return this.work.leases.hold([`branches in ${commonDir}`], 'another new worktree', change);
  }

  private async make(worktree: Worktree, agent: Supervisor): Promise<void> {
    const source = await this.work.sources.of(worktree);
    const onFetchFailure = (cause: string): void =>
      agent.ledger.note(`It starts from what was last fetched, because ${cause}`);
    await this.work.sources.findBase(worktree, source.git);
    await this.inRepository(source, () => createBranch(source.git, worktree, onFetchFailure));
    const { commit } = await this.work.sources.forkOf(worktree, source, [`refs/heads/${worktree.branch}`]);
    this.work.worktrees.change(worktree, { fork: commit ?? (worktree.isOwnBranch ? worktree.start : undefined) });
    await this.checkOut(worktree, source, (text) => agent.ledger.note(text));
  }

  private async setUp(worktree: Worktree, agent: Supervisor, signal: AbortSignal): Promise<void> {
    const { setup, worktrees, sources } = this.work;
    const file = await setup.confirmed(worktree.workspaceId);
    if (!file.setup && file.copy.length === 0) return worktrees.change(worktree, { stage: 'ready' });
    const checkout = await this.work.requireCheckout(agent);
    const folder = sources.folderIn(worktree.path, worktree.source, worktree.workspaceId);
    await mkdir(folder, { recursive: true });
    const from = join((await sources.of(worktree)).userFolder, relative(worktree.path, folder));
    // After a restart the setup has run on, so what is there cannot be told from what it made.
    const before = worktree.setupJob ? [] : await unsavedIn(checkout);
    const paths = await matchFiles(file.copy, from);
    if (paths.length > 0)
      await checkout.write(() => checkout.snapshotter.keepPrivate(() => copyFiles(paths, from, folder)));
    const job = file.setup ? await this.runSetup(worktree, agent, file.setup, signal) : undefined;
    const made = (await unsavedIn(checkout)).filter(
      (path) => !before.includes(path) || worktree.provided?.paths.includes(path),
    );
    const hasPassed = !job || job.state === 'passed';
    worktrees.change(worktree, {
      provided: { paths: made, at: Date.now() },
      setupJob: undefined,
      stage: hasPassed ? 'ready' : 'made',
    });
    if (!hasPassed) throw new JobError('setup-failed', job);
  }

  /** One that an earlier host started is waited for, and not run again. */
  private async runSetup(worktree: Worktree, agent: Supervisor, command: string, signal: AbortSignal): Promise<Job> {
    const { jobs, scripts, worktrees } = this.work;
    agent.ledger.apply({ type: 'activity', text: 'Setting up its worktree' });
    const known = jobs.get(worktree.setupJob);
    const earlier = known && (await jobs.ended(known.id, signal));
    if (earlier && earlier.state !== 'stopped') return earlier;
    const { id } = await scripts.start(agent, 'setup', command, (job) =>
      worktrees.change(worktree, { setupJob: job.id }),
    );
    return jobs.ended(id, signal);
  }

  private async sourceOf(folder: string): Promise<Repository> {
    const { workspaces, checkouts, worktrees } = this.work;
    const source = await checkouts.findRepository((await workspaces.admit(folder)).cwd);
    if (!source)
      throw new MusterError('unsupported', `${folder} is not in a git repository, so an agent can only work in place.`);
    if (isInside(source.root, worktrees.folder))
      throw new MusterError(
        'unsupported',
        `Worktrees go in ${worktrees.folder}, which is inside this repository; set MUSTER_HOME to a folder outside it.`,
      );
    return source;
  }
}

/** The paths that no snapshot holds. */
async function unsavedIn(checkout: Checkout): Promise<string[]> {
  const [lines, snapshot] = await Promise.all([statusLines(checkout.git), checkout.snapshot().catch(() => undefined)]);
  return [...lines.filter(isIgnored).map(({ path }) => path), ...(snapshot?.leftOut ?? [])];
}

async function createBranch(
  git: Git,
  { branch, isOwnBranch, start, base = 'HEAD' }: Worktree,
  onFetchFailure: (cause: string) => void,
): Promise<void> {
  if (!isOwnBranch) {
    const { local, upstream } = await fetchBranch(git, branch, onFetchFailure);
    if (local || !upstream) return;
    // `--track` refuses a branch that the remote's fetch rules leave out, as in a single-branch clone.
    await git.run(['branch', '--no-track', '--', branch, upstream.ref]);
    await git.run(['config', `branch.${branch}.remote`, upstream.remote]);
    await git.run(['config', `branch.${branch}.merge`, upstream.remoteRef]);
  } else if (!(await listBranches(git, branch))[0]?.local) {
    await git.run([
      'branch',
      '--no-track',
      '--',
      branch,
      start ?? (await tipOf(git, await fetchBranch(git, base, onFetchFailure))),
    ]);
  }
}
