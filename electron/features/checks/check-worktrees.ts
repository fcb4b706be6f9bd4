import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { AgentHandle } from '../../agents/handle';
import { type CheckoutTarget, CleanCheckout } from '../../git/clean-checkout';
import type { Repository } from '../../git/repository';
import type { Jobs } from '../../jobs/jobs';
import { type Leases, unlessAborted } from '../../jobs/leases';
import type { JobWatcher } from '../../jobs/watcher';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import type { Values } from '../../store/values';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Environments } from '../worktrees/environments';
import type { PortAllocator } from '../worktrees/ports';
import type { SourceRepositories } from '../worktrees/repositories';
import type { SetupConfig } from '../worktrees/setup';
import { slugOf } from '../worktrees/worktree';
import {
  type CheckJobSpec,
  type CheckSession,
  type CheckWorktree,
  digest,
  manifestOf,
  prepare,
} from './check-worktree';

interface Deps {
  /** The folder that they are all in. */
  folder: string;
  records: Values<CheckWorktree>;
  workspaces: Workspaces;
  jobs: Jobs;
  leases: Leases;
  repositories: SourceRepositories;
  environments: Environments;
  ports: PortAllocator;
  setup: SetupConfig;
}

/** Each workspace's clean worktree, in which checks and git hooks run. It is kept, so that setup seldom runs again. */
export class CheckWorktrees {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Callers take turns. `cached` is asked when the turn has come, and if it has a result, nothing is checked out. */
  async use<Result>(
    agent: AgentHandle,
    target: CheckoutTarget,
    watcher: JobWatcher,
    work: (session: CheckSession) => Promise<Result>,
    cached?: () => Result | undefined,
  ): Promise<Result> {
    const { repositories, setup, workspaces, leases, records } = this.deps;
    const source = await repositories.ofAgent(agent);
    const { id: agentId, workspaceId, name } = agent.record;
    const file = await setup.confirmed(workspaceId);
    // A workspace can hold several repositories.
    let key = digest([workspaceId, relative(workspaces.get(workspaceId).path, source.commonDir)]).slice(0, 8);
    // The folder of a record that cannot be read is left as it is, because a service may be running there.
    while (records.has(key) && !records.get(key)) key = digest(key).slice(0, 8);
    const takeTurn = async (): Promise<Result> => {
      const record = { ...(await this.findOrAdd(key, workspaceId, source)), source: source.userFolder };
      await this.waitForLeftoverJobs(record, agentId, watcher);
      const result = cached?.();
      if (result !== undefined) return result;
      const session: CheckSession = {
        checkout: new CleanCheckout(record.path, source),
        source,
        folder: record.folder,
        file,
        run: (spec) => this.run(record, file, { agentId, tree: target.tree, ...spec }, watcher),
      };
      await prepare(record, session, target, (changed) => records.set(key, changed));
      return work(session);
    };
    return leases.hold([`check worktree ${key}`], `the check of ${name}`, takeTurn, watcher.signal);
  }

  /** Runs the teardown in each of a workspace's check worktrees, and deletes them. */
  async deleteAll(workspaceId: string): Promise<void> {
    const { records, setup, jobs } = this.deps;
    const file = await setup.confirmed(workspaceId).catch(() => undefined);
    for (const [key, record] of records.entries()) {
      if (record.workspaceId !== workspaceId) continue;
      if (record.isUp && file?.teardown) await this.run(record, file, { kind: 'teardown', command: file.teardown }, {});
      jobs.deleteEnded(undefined);
      for (const path of [record.path, manifestOf(record)]) await rm(path, { recursive: true, force: true });
      records.delete(key);
    }
  }

  private async findOrAdd(key: string, workspaceId: string, source: Repository): Promise<CheckWorktree> {
    const { folder: parent, records, ports, repositories } = this.deps;
    const stored = records.get(key);
    if (stored) return existsSync(join(stored.path, '.git')) ? stored : { ...stored, setup: undefined };
    const path = join(privateFolder(parent), `${slugOf(basename(source.root))}-${key}`);
    return ports.allocate((port) => {
      const record = {
        workspaceId,
        path,
        folder: repositories.workspaceFolderIn({ path, source: source.root, workspaceId }),
        port,
      };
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
    record: CheckWorktree,
    { timeoutMs }: SetupFile,
    spec: CheckJobSpec,
    watcher: JobWatcher,
  ): Promise<Job> {
    const { jobs, environments } = this.deps;
    watcher.signal?.throwIfAborted();
    const { envSource, variables } = environments.inWorktree(record, record.source, record.folder);
    return jobs.run(
      { cwd: record.folder, limitMs: timeoutMs, ...spec, envSource, variables: { ...variables, ...spec.variables } },
      watcher,
    );
  }
}
