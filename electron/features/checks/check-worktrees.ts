import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { Supervisor } from '../../agents/supervisor';
import { type CheckoutTarget, CleanCheckout } from '../../git/clean-checkout';
import { pinsDependencies } from '../../git/lockfiles';
import type { Repository } from '../../git/repository';
import { listTree } from '../../git/trees';
import { JobError, type JobSpec } from '../../jobs/jobs';
import { unlessAborted } from '../../jobs/leases';
import { isChangedSince } from '../../platform/changed-since';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import { copyFiles, matchFiles } from '../../workspaces/copy-files';
import type { Work } from '../worktrees/work';
import { slugOf } from '../worktrees/worktrees';

/** Its JSON is a stored format. */
interface CheckWorktree {
  workspaceId: string;
  path: string;
  /** Where the workspace's folder is in it. */
  folder: string;
  /** The user's checkout that it was last lent for. */
  source?: string;
  port: number;
  /** What it was last set up for, and the untracked paths that this made. Absent until a setup has passed. */
  setup?: { key: string; made: string[]; at: number };
  /** A setup has started in it since its last teardown. */
  isUp?: boolean;
}

/** For whoever waits for a job: how to give up, and how to hear which job it is. */
export interface Watcher {
  signal?: AbortSignal;
  onJob?(job: Job): void;
}

/** The check worktree, lent with the wanted files in it. */
export interface Lent {
  checkout: CleanCheckout;
  source: Repository;
  /** Where the workspace's folder is in it. */
  folder: string;
  file: SetupFile;
  /** Runs a job to its end, by default in the workspace's folder. */
  run(spec: Pick<JobSpec, 'kind' | 'command'> & Partial<JobSpec>): Promise<Job>;
}

const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** The file that lists each file that setup made. */
const manifestOf = ({ path }: CheckWorktree): string => `${path}.files`;

/** Removes the files that checks have added to setup's folders. False if one of setup's own is gone. */
async function prune(record: CheckWorktree, checkout: CleanCheckout): Promise<boolean> {
  const listed = await readFile(manifestOf(record), 'utf8').catch(() => undefined);
  if (listed === undefined) return false;
  const [made, present] = [new Set(JSON.parse(listed) as string[]), new Set(await checkout.untrackedFiles())];
  for (const path of present.difference(made)) await rm(join(checkout.root, path), { recursive: true, force: true });
  return [...made.difference(present)].every((path) => existsSync(join(checkout.root, path)));
}

/** Each workspace's clean worktree, in which checks and git hooks run. It is kept, so that setup seldom runs again. */
export class CheckWorktrees {
  private readonly work: Work;
  private readonly folder: string;

  constructor(work: Work, home: string) {
    this.work = work;
    this.folder = join(home, 'checks');
  }

  ports(): number[] {
    return this.all().map(({ port }) => port);
  }

  /** Lends it to one at a time. `known` is asked once it is free, and its answer saves the work. */
  async use<Result>(
    agent: Supervisor,
    position: CheckoutTarget,
    watcher: Watcher,
    use: (lent: Lent) => Promise<Result>,
    known?: () => Result | undefined,
  ): Promise<Result> {
    const { sources, setup, workspaces, leases, jobs } = this.work;
    const source = await sources.ofAgent(agent);
    const { workspaceId, name } = agent.record;
    const file = await setup.confirmed(workspaceId);
    const workspace = workspaces.get(workspaceId);
    // A workspace can hold several repositories.
    const key = digest([workspaceId, relative(workspace.path, source.commonDir)]).slice(0, 8);
    const lend = async (): Promise<Result> => {
      const record = { ...(await this.recordFor(key, workspaceId, source)), source: source.userFolder };
      // A job that the last host started may still run there.
      for (const { job } of jobs.running().filter(({ job: { cwd } }) => isInside(record.path, cwd))) {
        watcher.onJob?.(job);
        await (job.agentId === agent.record.id
          ? jobs.ended(job.id, watcher.signal)
          : unlessAborted(jobs.ended(job.id), watcher.signal));
      }
      const result = known?.();
      if (result !== undefined) return result;
      const checkout = new CleanCheckout(record.path, source);
      const run: Lent['run'] = (spec) =>
        this.run(record, file, { agentId: agent.record.id, tree: position.tree, ...spec }, watcher);
      const lent = { checkout, source, folder: record.folder, file, run };
      await this.prepare(key, record, lent, position);
      return use(lent);
    };
    return leases.hold([`check worktree ${key}`], `the check of ${name}`, lend, watcher.signal);
  }

  /** Runs their teardown, and deletes them. */
  async discardAll(workspaceId: string): Promise<void> {
    const { store, setup, jobs } = this.work;
    const file = await setup.confirmed(workspaceId).catch(() => undefined);
    for (const [key, record] of Object.entries(store.values('check_worktrees') as Record<string, CheckWorktree>)) {
      if (record.workspaceId !== workspaceId) continue;
      if (record.isUp && file?.teardown) await this.run(record, file, { kind: 'teardown', command: file.teardown }, {});
      jobs.forget(undefined);
      for (const path of [record.path, manifestOf(record)]) await rm(path, { recursive: true, force: true });
      store.removeValue('check_worktrees', key);
    }
  }

  private all(): CheckWorktree[] {
    return Object.values(this.work.store.values('check_worktrees')) as CheckWorktree[];
  }

  private async recordFor(key: string, workspaceId: string, source: Repository): Promise<CheckWorktree> {
    const { store, places, sources } = this.work;
    const stored = store.values('check_worktrees')[key] as CheckWorktree | undefined;
    if (stored) return existsSync(join(stored.path, '.git')) ? stored : { ...stored, setup: undefined };
    const path = join(privateFolder(this.folder), `${slugOf(basename(source.root))}-${key}`);
    return places.withFreePorts((port) => {
      const record = { workspaceId, path, folder: sources.folderIn(path, source.root, workspaceId), port };
      store.saveValue('check_worktrees', key, record);
      return record;
    });
  }

  private async run(
    { path, folder, port, workspaceId, source }: CheckWorktree,
    { timeoutMs }: SetupFile,
    spec: Parameters<Lent['run']>[0],
    { signal, onJob }: Watcher,
  ): Promise<Job> {
    signal?.throwIfAborted();
    const variables = { ...this.work.variablesFor({ port, workspaceId }), ...spec.variables };
    const place = source
      ? this.work.placeIn(path, source, folder)
      : { folder: this.work.workspaces.get(workspaceId).path };
    const job = await this.work.jobs.start({ cwd: folder, limitMs: timeoutMs, ...spec, place, variables });
    onJob?.(job);
    return this.work.jobs.ended(job.id, signal);
  }

  /** What an earlier check left behind goes, ignored or not. What setup made stays until a lockfile or the command changes. */
  private async prepare(
    key: string,
    record: CheckWorktree,
    { checkout, source, file, run }: Lent,
    position: CheckoutTarget,
  ): Promise<void> {
    const save = (change: Partial<CheckWorktree>): void =>
      this.work.store.saveValue('check_worktrees', key, Object.assign(record, change));
    const files = file.setup ? [...(await listTree(source.storeGit, position.tree)).values()] : [];
    const setupKey = digest([file.setup, file.copy, files.filter(({ path }) => pinsDependencies(path))]);
    const from = join(source.userFolder, relative(record.path, record.folder));
    const copied = await matchFiles(file.copy, from);
    const inCheckout = copied.map((path) => relative(record.path, join(record.folder, path)));
    const copy = async (): Promise<void> => {
      await mkdir(record.folder, { recursive: true });
      await copyFiles(copied, from, record.folder);
      // A hook's `git add -A` must not stage them.
      await checkout.ignore(inCheckout);
    };
    if (record.setup?.key === setupKey) {
      await checkout.reset(position, record.setup.made);
      // A teardown means that setup has started a service, which may be writing its data there.
      if (!file.setup || file.teardown || (await prune(record, checkout))) {
        await this.dropOutdatedCopies(record, from, copied);
        return copy();
      }
    }
    if (record.isUp && file.teardown && existsSync(record.folder))
      await run({ kind: 'teardown', command: file.teardown });
    save({ setup: undefined, isUp: file.setup !== undefined || file.teardown !== undefined });
    await checkout.reset(position, []);
    await copy();
    if (!file.setup) return save({ setup: { key: setupKey, made: [], at: Date.now() } });
    const job = await run({ kind: 'setup', command: file.setup });
    if (job.state !== 'passed') throw new JobError('script-failed', job);
    const made = await checkout.untracked();
    await writeFile(manifestOf(record), JSON.stringify(await checkout.untrackedFiles()));
    save({ setup: { key: setupKey, made, at: Date.now() } });
    // Setup may have rewritten tracked files.
    await checkout.reset(position, made);
    await copy();
  }

  /** Those that have changed since setup, in the user's folder or by a check. What setup did to one stays until then. */
  private async dropOutdatedCopies({ folder, setup }: CheckWorktree, from: string, copied: string[]): Promise<void> {
    for (const path of copied) {
      const copy = join(folder, path);
      const since = (setup?.at ?? 0) + 1;
      if (existsSync(copy) && ((await isChangedSince(join(from, path), since)) || (await isChangedSince(copy, since))))
        await rm(copy, { recursive: true, force: true });
    }
  }
}
