import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Start } from '../../shared/commands';
import { errorData, MusterError } from '../../shared/errors';
import type { Branches } from '../../shared/work';
import type { WantedWorktree } from '../../shared/work-commands';
import type { StartOptions } from '../agents/roster';
import type { Supervisor } from '../agents/supervisor';
import { privateFolder } from '../platform/paths';
import { isInside } from '../platform/real-paths';
import { serial, serialByKey } from '../platform/serial';
import { copyFiles } from '../workspaces/copy-files';
import type { Checkout } from '../workspaces/git/checkout';
import { fetchBranch, headBranch, listBranches, tipOf } from '../workspaces/git/refs';
import type { Git } from '../workspaces/git/run';
import { addWorktree, fill, fillSubmodules, forgetWorktree, isOwnWorktree } from '../workspaces/git/worktree';
import { freePorts } from '../workspaces/ports';
import { ownBranchName, type Plan, plan } from './plan';
import { scriptFailureText } from './scripts';
import type { Work } from './work';
import { goneError, isGone, type Worktree } from './worktrees';

/** Gives agents their worktrees: made, filled and set up before the first launch. */
export class Places {
  private readonly work: Work;
  private readonly inRepository = serialByKey();
  private readonly inWorktree = serialByKey();
  private readonly forPorts = serial();

  constructor(work: Work) {
    this.work = work;
  }

  async branches(workspaceId: string): Promise<Branches> {
    try {
      const checkout = await this.sourceOf(this.work.workspaces.get(workspaceId).path);
      const { git } = checkout;
      await plan(checkout, {});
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
    const checkout = await this.sourceOf(cwd);
    await this.work.setup.confirmed((await this.work.workspaces.admit(cwd)).workspace.id);
    return this.inRepository(checkout.commonDir, () => plan(checkout, wanted));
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
    // A shell is how the person mends a setup that fails.
    if (worktree.stage === 'ready' || (agent.provider.isPersonal && worktree.id !== id)) return;
    agent.ledger.apply({ type: 'launching' }, { type: 'activity', text: 'Making its worktree' });
    await this.inWorktree(worktree.id, async () => {
      if (worktree.stage === 'planned') await this.make(worktree, await this.branchFor(worktree, agent), agent);
      await mkdir(cwd, { recursive: true });
      if (worktree.stage === 'made') await this.setUp(worktree, agent, signal);
    });
  }

  skipSetup(agent: Supervisor): void {
    const worktree = this.work.worktrees.around(agent.record.cwd);
    if (worktree?.stage === 'made') this.work.worktrees.change(worktree, { stage: 'ready' });
  }

  /** `revision` is a branch to check out, or a commit to detach at. */
  async make(worktree: Worktree, revision: string, agent?: Supervisor): Promise<void> {
    const { worktrees, checkouts } = this.work;
    const { id, path, source } = worktree;
    const git = await checkouts.git(source);
    privateFolder(dirname(path));
    // The last host may have died half-way.
    if (!isOwnWorktree(path, id))
      await this.inRepository(source, async () => {
        if (!existsSync(path)) await forgetWorktree(git, path);
        await addWorktree(git, path, id, revision);
      });
    checkouts.forget(path);
    await fill(git.at(path));
    await fillSubmodules(git.at(path)).catch((error: unknown) =>
      agent?.ledger.note(`The submodules are not checked out: ${errorData(error).message}`),
    );
    await this.forPorts(async () => {
      const taken = worktrees.all().flatMap((other) => (other !== worktree && !other.archive && other.port) || []);
      worktrees.change(worktree, { port: await freePorts(taken), stage: 'made' });
    });
  }

  async setUp(worktree: Worktree, agent: Supervisor, signal: AbortSignal): Promise<void> {
    const { setup, scripts, worktrees, checkouts } = this.work;
    const file = await setup.confirmed(worktree.workspaceId);
    const folder = this.folderIn(worktree);
    await mkdir(folder, { recursive: true });
    const source = join(worktree.source, relative(worktree.path, folder));
    const checkout = file.copy.length > 0 ? await checkouts.find(worktree.path) : undefined;
    await checkout?.inTurn(() => checkout.camera.keepPrivate(() => copyFiles(file.copy, source, folder)));
    if (file.setup) {
      if (!worktree.isScratch) agent.ledger.apply({ type: 'activity', text: 'Setting up its worktree' });
      const ran = await scripts.run(agent, { script: 'setup', command: file.setup, cwd: folder }, signal);
      if (!ran.hasPassed)
        throw new MusterError(worktree.isScratch ? 'script-failed' : 'setup-failed', scriptFailureText('setup', ran));
    }
    worktrees.change(worktree, { stage: 'ready' });
  }

  /** Where a worktree has its workspace's folder, in which the set-up commands run. */
  folderIn({ workspaceId, source, path }: Worktree): string {
    const workspace = this.work.workspaces.get(workspaceId).path;
    return isInside(source, workspace) ? join(path, relative(source, workspace)) : path;
  }

  private async sourceOf(folder: string): Promise<Checkout> {
    const { workspaces, checkouts, worktrees } = this.work;
    const checkout = await checkouts.find((await workspaces.admit(folder)).cwd);
    if (!checkout)
      throw new MusterError('unsupported', `${folder} is not in a git repository, so an agent can only work in place.`);
    if (isInside(checkout.root, worktrees.folder))
      throw new MusterError(
        'unsupported',
        `Worktrees go in ${worktrees.folder}, which is inside this repository; set MUSTER_HOME to a folder outside it.`,
      );
    return checkout;
  }

  private async branchFor(worktree: Worktree, agent: Supervisor): Promise<string> {
    const git = await this.work.checkouts.git(worktree.source);
    const note = (cause: string): void => agent.ledger.note(`It starts from what was last fetched, because ${cause}`);
    await this.inRepository(worktree.source, () => createBranch(git, worktree, note));
    return worktree.branch;
  }
}

async function createBranch(
  git: Git,
  { branch, isOwnBranch, start, base = 'HEAD' }: Worktree,
  onFetchFailure: (cause: string) => void,
): Promise<void> {
  if (!isOwnBranch) {
    const { local, upstream } = await fetchBranch(git, branch, onFetchFailure);
    if (!local && upstream) await git.run(['branch', '--track', '--', branch, upstream.ref]);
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
