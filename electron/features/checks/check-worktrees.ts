import { existsSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import { type CheckoutTarget, CleanCheckout } from '../../git/clean-checkout';
import type { Repository } from '../../git/repository';
import type { Jobs } from '../../jobs/jobs';
import { type Leases, unlessAborted } from '../../jobs/leases';
import type { JobSandbox, JobSandboxes } from '../../jobs/sandboxing';
import type { JobWatcher } from '../../jobs/watcher';
import { digest } from '../../platform/digest';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import type { Trash } from '../../platform/trash';
import type { Values } from '../../store/values';
import { workspaceFolderIn, worktreeEnvironment } from '../worktrees/environments';
import type { Installs } from '../worktrees/installs/installs';
import type { PortAllocator } from '../worktrees/ports';
import type { WorkingCopy } from '../worktrees/working-copy';
import { slugOf } from '../worktrees/worktree';
import { type CheckJobSpec, type CheckSession, type CheckWorktree, manifestOf, prepare } from './check-worktree';

interface Deps {
  /** The folder that they are all in. */
  folder: string;
  records: Values<CheckWorktree>;
  trash: Trash;
  jobs: Jobs;
  jobSandboxes: JobSandboxes;
  leases: Leases;
  ports: PortAllocator;
  installs: Installs;
}

const leaseKeyOf = (key: string): string => `check worktree ${key}`;

/** Each workspace's clean worktree, in which checks and git hooks run. It is kept, so that setup seldom runs again. */
export class CheckWorktrees {
  private readonly deps: Deps;
  /** Those who wait for a check worktree. Each is told of the jobs that start in any. */
  private readonly waiting = new Set<(job: Job) => void>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Callers take turns. `cached` is asked when the turn has come, and if it has a result, nothing is checked out. */
  async use<Result>(
    copy: WorkingCopy,
    file: SetupFile,
    target: CheckoutTarget,
    watcher: JobWatcher,
    work: (session: CheckSession) => Promise<Result>,
    cached?: (checkout: CleanCheckout) => Promise<Result | undefined>,
  ): Promise<Result> {
    const { leases, records, jobs } = this.deps;
    const source = await copy.repository();
    const { workspace } = copy;
    const { id: agentId, name } = copy.agent.record;
    // A workspace can hold several repositories.
    let key = digest([workspace.id, relative(workspace.path, source.commonDir)]).slice(0, 8);
    // The folder of a record that cannot be read is left as it is, because a service may be running there.
    while (records.has(key) && !records.get(key)) key = digest(key).slice(0, 8);
    const path = records.get(key)?.path ?? this.pathFor(key, source);
    // A run on the same files is the one whose result this caller will get.
    const tell = (job: Job): void => {
      if (!isInside(path, job.cwd)) return;
      (job.agentId === agentId && job.tree === target.tree ? watcher.onJob : watcher.onWait)?.(job);
    };
    const onJob = (job: Job): void => {
      watcher.onJob?.(job);
      for (const other of this.waiting) other(job);
    };
    const takeTurn = async (): Promise<Result> => {
      this.waiting.delete(tell);
      if (copy.agent.isDisposed) throw new MusterError('cancelled', `${name} has been removed.`);
      const record = {
        ...(await this.findOrAdd(key, workspace, source)),
        source: source.userFolder,
        commonDir: source.commonDir,
      };
      await this.waitForLeftoverJobs(record, agentId, watcher);
      const checkout = new CleanCheckout(record.path, source, this.deps.trash);
      const result = await cached?.(checkout);
      if (result !== undefined) return result;
      const session: CheckSession = {
        checkout,
        source,
        folder: record.folder,
        file,
        sandboxKey: await this.deps.jobSandboxes.keyOf(workspace.id),
        run: (spec) => this.run(workspace, record, file, { agentId, tree: target.tree, ...spec }, watcher, onJob),
      };
      await prepare(record, session, target, this.deps.installs, (changed) => records.set(key, changed));
      return work(session);
    };
    const { signal, isUrgent } = watcher;
    for (const { job } of jobs.running()) tell(job);
    this.waiting.add(tell);
    // The job of whoever has the worktree is in the way, so it becomes urgent too.
    return jobs
      .urgently(isUrgent ? [path] : [], () =>
        leases.hold([leaseKeyOf(key)], `the check of ${name}`, takeTurn, signal, isUrgent),
      )
      .finally(() => this.waiting.delete(tell));
  }

  /** Runs the teardown in each of a workspace's check worktrees, and deletes them. */
  async deleteAll(workspace: Workspace, file: SetupFile | undefined): Promise<void> {
    for (const [key, { workspaceId }] of this.deps.records.entries())
      if (workspaceId === workspace.id) await this.delete(key, workspace, file, `the removal of ${workspace.name}`);
  }

  /** `purpose` is what a check that comes meanwhile is said to wait for. */
  delete(key: string, workspace: Workspace, file: SetupFile | undefined, purpose: string): Promise<void> {
    const { records, jobs, leases, trash } = this.deps;
    return leases.hold([leaseKeyOf(key)], purpose, async () => {
      const record = records.get(key);
      if (!record) return;
      if (record.isUp && file?.teardown)
        await this.run(workspace, record, file, { kind: 'teardown', command: file.teardown }, {});
      jobs.deleteEnded(undefined);
      await trash.discardAll([record.path, manifestOf(record)]);
      records.delete(key);
    });
  }

  private pathFor(key: string, source: Repository): string {
    return join(this.deps.folder, `${slugOf(basename(source.root))}-${key}`);
  }

  private async findOrAdd(key: string, workspace: Workspace, source: Repository): Promise<CheckWorktree> {
    const { folder: parent, records, ports } = this.deps;
    const stored = records.get(key);
    if (stored) return existsSync(join(stored.path, '.git')) ? stored : { ...stored, setup: undefined };
    privateFolder(parent);
    const path = this.pathFor(key, source);
    return ports.allocate((port) => {
      const folder = workspaceFolderIn(workspace, { path, source: source.root });
      const record = { workspaceId: workspace.id, path, folder, port };
      records.set(key, record);
      return record;
    });
  }

  /** A job that the last host started may still run there. A cancel stops it only if it is the same agent's. */
  private async waitForLeftoverJobs(
    { path }: CheckWorktree,
    agentId: string,
    { signal, onJob }: JobWatcher,
  ): Promise<void> {
    const { jobs } = this.deps;
    for (const { job } of jobs.running().filter(({ job: { cwd } }) => isInside(path, cwd))) {
      onJob?.(job);
      await (job.agentId === agentId ? jobs.ended(job.id, signal) : unlessAborted(jobs.ended(job.id), signal));
    }
  }

  private async run(
    workspace: Workspace,
    record: CheckWorktree,
    { timeoutMs }: SetupFile,
    { readable = [], sandboxKey, ...spec }: CheckJobSpec,
    watcher: JobWatcher,
    onJob = watcher.onJob,
  ): Promise<Job> {
    const { jobs } = this.deps;
    watcher.signal?.throwIfAborted();
    const { envSource, variables } = worktreeEnvironment(workspace, record, record.folder);
    const sandbox: JobSandbox = {
      workspaceId: workspace.id,
      root: record.path,
      place: 'check-worktree',
      commonDir: record.commonDir ?? join(record.path, '.git'),
      readable: [record.source ?? workspace.path, ...readable],
      isRequired: watcher.needsSandbox?.(),
      key: sandboxKey,
    };
    return jobs.run(
      {
        cwd: record.folder,
        limitMs: timeoutMs,
        ...spec,
        sandbox,
        envSource,
        variables: { ...variables, ...spec.variables },
      },
      { ...watcher, onJob },
    );
  }
}
