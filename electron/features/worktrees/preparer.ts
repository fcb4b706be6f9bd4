import { mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Checkout } from '../../git/checkout';
import { isLockfile } from '../../git/lockfiles';
import { FOR_ARCHIVE } from '../../git/snapshotter';
import { listTree } from '../../git/trees';
import { isIgnored, statusLines } from '../../git/unsaved';
import { withFolders } from '../../git/work-files';
import { JobError, type Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import { copyFiles, matchFiles } from '../../workspaces/copy-files';
import { workspaceFolderIn } from './environments';
import type { Installs } from './installs/installs';
import { isOnOwnCommit } from './own-commit';
import { notProvided, wasWrittenInQueue } from './provided';
import type { WorktreeProvisioner } from './provisioner';
import type { Scripts } from './scripts';
import type { SetupConfig } from './setup';
import type { WorkingCopy } from './working-copy';
import { goneError, isGone, type Worktree } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  worktrees: Worktrees;
  provisioner: WorktreeProvisioner;
  setup: SetupConfig;
  scripts: Scripts;
  jobs: Jobs;
  leases: Leases;
  installs: Installs;
}

/** Gets a worktree ready before its agent launches: has it made, copies files in, and runs the setup command. */
export class WorktreePreparer {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async prepare(copy: WorkingCopy, signal: AbortSignal): Promise<void> {
    const { provisioner, leases } = this.deps;
    const { agent, worktree } = copy;
    const { id, kind, name, cwd } = agent.record;
    if (!worktree) return;
    if (isGone(worktree)) throw goneError(name, worktree);
    // The removal was given up, and the next one lists the worktree's files anew.
    if (worktree.teardownAt) worktree.update({ teardownAt: undefined });
    // The user opens a shell in another agent's worktree to fix a setup that fails.
    if (worktree.stage === 'ready' || (kind === 'shell' && worktree.id !== id)) return;
    agent.report({ type: 'launching' }, { type: 'activity', text: 'Making its worktree' });
    const prepare = async (): Promise<void> => {
      if (worktree.stage === 'planned') await provisioner.create(worktree, (text) => agent.note(text));
      await mkdir(cwd, { recursive: true });
      if (worktree.stage === 'made') await this.setUp(worktree, copy, signal);
    };
    await leases.hold([worktree.path], `the setup of ${name}`, prepare, signal).catch((error: unknown) => {
      throw error === signal.reason ? new MusterError('cancelled', 'The setup command was stopped.') : error;
    });
  }

  private async setUp(worktree: Worktree, copy: WorkingCopy, signal: AbortSignal): Promise<void> {
    const { setup } = this.deps;
    const file = await setup.confirmed(worktree.workspaceId);
    if (!file.setup && file.copy.length === 0) return worktree.update({ stage: 'ready' });
    const checkout = await copy.checkout();
    const folder = workspaceFolderIn(copy.workspace, worktree);
    await mkdir(folder, { recursive: true });
    const from = join((await copy.repository()).userFolder, relative(worktree.path, folder));
    const written = await this.writtenByHand(worktree, await unsavedIn(checkout));
    const paths = await matchFiles(file.copy, from);
    if (paths.length > 0)
      await checkout.write(() => checkout.snapshotter.keepPrivate(() => copyFiles(paths, from, folder)));
    const job = file.setup ? await this.runSetup(worktree, copy, file.setup, written, signal) : undefined;
    if (job?.tree) await leaveOutNewLockfiles(checkout, job.tree);
    const made = [...new Set(await unsavedIn(checkout)).difference(new Set(written))].filter(
      (path) => !job || !wasWrittenInQueue(worktree, job, path),
    );
    const copied = withFolders(paths);
    const originals = made.flatMap((path): [string, string][] => {
      const inFolder = relative(folder, join(worktree.path, path));
      return copied.has(inFolder) ? [[path, join(from, inFolder)]] : [];
    });
    const hasPassed = !job || job.state === 'passed';
    worktree.update({
      provided: { paths: made, at: Date.now(), originals: Object.fromEntries(originals) },
      setupJob: undefined,
      writtenBefore: undefined,
      stage: hasPassed ? 'ready' : 'made',
    });
    if (!hasPassed) throw new JobError('setup-failed', job);
  }

  /** Those of the paths that are no work of an earlier try at the setup, such as an env file that was edited to mend it. */
  private async writtenByHand(worktree: Worktree, paths: string[]): Promise<string[]> {
    const { path: root, provided, setupJob, writtenBefore = [] } = worktree;
    if (!setupJob) return notProvided(root, provided, paths);
    // A job that was stopped, or that the last host started, has made all that was there when it ended.
    const at = this.deps.jobs.get(setupJob)?.endedAt;
    return [...new Set([...writtenBefore, ...(at ? await notProvided(root, { paths, at }, paths) : [])])];
  }

  /** If an earlier host started the job, this waits for it instead of running it again. */
  private async runSetup(
    worktree: Worktree,
    copy: WorkingCopy,
    command: string,
    writtenBefore: string[],
    signal: AbortSignal,
  ): Promise<Job> {
    const { worktrees, jobs, scripts, installs } = this.deps;
    copy.agent.report({ type: 'activity', text: 'Setting up its worktree' });
    const known = jobs.get(worktree.setupJob);
    const earlier = known && (await jobs.ended(known.id, signal));
    if (earlier && earlier.state !== 'stopped') return earlier;
    const source = await copy.repository();
    // An agent in the sandbox mode needs its packages in the sandbox's caches.
    const isSandboxed =
      copy.agent.record.settings.mode === 'sandbox' || !(await isOnOwnCommit(worktree, worktrees.all(), source));
    const run = async (argv?: string[]): Promise<Job> => {
      const { id } = await scripts.startSetup(copy, command, { argv, isSandboxed }, (job) =>
        worktree.update({ setupJob: job.id, writtenBefore, setupQueuedAt: job.startedAt }),
      );
      return jobs.ended(id, signal);
    };
    const snapshot = await (await copy.checkout()).snapshot().catch(() => undefined);
    // The tree does not show what has changed inside a submodule.
    if (!snapshot || snapshot.submodules) return run();
    const { workspaceId, path: root } = worktree;
    const folder = workspaceFolderIn(copy.workspace, worktree);
    const target = { workspaceId, source, root, folder, tree: snapshot.tree, command, sharesAgentCaches: isSandboxed };
    return installs.reuseOrSave(target, run, signal);
  }
}

/** A lockfile that setup writes, in a repository that has none, is no change of the agent's. */
async function leaveOutNewLockfiles(checkout: Checkout, treeBefore: string): Promise<void> {
  const untracked = await checkout.git.fields(['ls-files', '--others', '--exclude-standard', '-z'], {
    encoding: 'latin1',
  });
  const lockfiles = untracked.filter(isLockfile);
  if (lockfiles.length === 0) return;
  const before = await listTree(checkout.storeGit, treeBefore);
  await checkout.write(() => checkout.snapshotter.addPrivate(lockfiles.filter((path) => !before.has(path))));
}

/** The paths that no snapshot holds. */
async function unsavedIn(checkout: Checkout): Promise<string[]> {
  const [lines, snapshot] = await Promise.all([
    statusLines(checkout.git),
    checkout.snapshot(FOR_ARCHIVE).catch(() => undefined),
  ]);
  return [...lines.filter(isIgnored).map(({ path }) => path), ...(snapshot?.leftOut ?? [])];
}
