import { join } from 'node:path';
import { listed } from '../../../shared/util/text';
import type { Lifetime } from '../../core/lifetime';
import { isOwnWorktree } from '../../git/worktree';
import type { Jobs } from '../../jobs/jobs';
import { JobError } from '../../jobs/jobs';
import type { JobWatcher } from '../../jobs/watcher';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { Scripts } from '../worktrees/scripts';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { SavedWorktree, Worktree } from '../worktrees/worktree';
import { type Consent, unconfirmedPaths } from './consent';
import { requireRemovable, requireUnused } from './removal-guard';
import { rescueFiles } from './rescue';

/** The times of files come from a coarser clock than `Date.now()`. */
const FILE_CLOCK_LAG_MS = 10;

interface Deps {
  lifetime: Lifetime;
  jobs: Jobs;
  scripts: Scripts;
  archiver: WorktreeArchiver;
}

/** Runs the teardown command in a worktree that is being removed, without putting its files at risk. */
export class Teardown {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The files are saved before the teardown, and again after it. Returns what was saved last. */
  async saveAndTearDown(
    copy: WorkingCopy,
    worktree: Worktree,
    consent: Consent,
    watcher: JobWatcher,
  ): Promise<SavedWorktree | undefined> {
    const { jobs, archiver } = this.deps;
    if (worktree.stage === 'planned') return worktree.last;
    if (worktree.isRebuilding || !isOwnWorktree(worktree.path, worktree.id)) return archiver.saveMissing(worktree);
    // The agent may have written more between the last check and its stop.
    const unsaved = await requireRemovable(jobs, archiver, copy, { ...consent, mayInterrupt: true });
    const saved = await archiver.save(copy, worktree);
    // An earlier try may have run the teardown, and then failed or been cut off.
    const startedAt = worktree.teardownAt ?? Date.now() - FILE_CLOCK_LAG_MS;
    const hasRun = worktree.stage === 'ready' && (await this.run(copy, worktree, startedAt, consent, watcher));
    const teardownAt = hasRun ? startedAt : worktree.teardownAt;
    const unconfirmed = new Set(unconfirmedPaths(consent, unsaved));
    if (teardownAt === undefined && unconfirmed.size === 0) return saved;
    requireUnused(jobs, copy.agent, worktree);
    await this.rescue(copy, worktree, [...new Set(unsaved).difference(unconfirmed)], teardownAt);
    return archiver.save(copy, worktree);
  }

  /** Returns false if the workspace has no teardown. */
  private async run(
    copy: WorkingCopy,
    worktree: Worktree,
    teardownAt: number,
    { needsTeardown }: Consent,
    watcher: JobWatcher,
  ): Promise<boolean> {
    const { scripts, lifetime } = this.deps;
    try {
      if (!(await scripts.has(copy, 'teardown'))) return false;
      worktree.update({ teardownAt });
      const job = await scripts.run(copy, 'teardown', await scripts.commandOf(copy, 'teardown'), watcher);
      if (job.state !== 'passed') throw new JobError('needs-confirmation', job);
    } catch (error) {
      if (needsTeardown || watcher.signal?.aborted || lifetime.isClosed) throw error;
    }
    return true;
  }

  /**
   * A confirmation covers its paths as they were before the teardown. Every other file is rescued, because
   * refusing at this point would leave the worktree's services down.
   */
  private async rescue(copy: WorkingCopy, worktree: Worktree, confirmed: string[], teardownAt?: number): Promise<void> {
    const { archiver } = this.deps;
    const paths = new Map((await archiver.unsaved(copy)).map((path) => [path, -Infinity]));
    for (const path of confirmed) {
      if (teardownAt === undefined) paths.delete(path);
      else if (paths.has(path)) paths.set(path, teardownAt);
    }
    const at = Date.now();
    const to = join(archiver.rescueFolder(worktree), `${at}`);
    const { userFolder: checkout } = await copy.repository();
    const earlier = archiver.latestRescue(worktree.workspaceId);
    const rescued = await rescueFiles({ root: worktree.path, paths, to, checkout, earlier, teardownAt });
    if (rescued.length > 0) {
      worktree.update({ rescues: [...(worktree.rescues ?? []), { at, paths: rescued }] });
      copy.agent.note(
        `An archive cannot hold ${listed(rescued)}, of which some files exist nowhere else. A copy is in ${to}.`,
      );
    }
    worktree.update({ teardownAt: undefined });
  }
}
