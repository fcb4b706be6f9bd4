import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { listed } from '../../../shared/util/text';
import type { Lifetime } from '../../core/lifetime';
import { isOwnWorktree } from '../../git/worktree';
import type { Jobs } from '../../jobs/jobs';
import { JobError } from '../../jobs/jobs';
import type { JobWatcher } from '../../jobs/watcher';
import type { KeptFiles } from '../../store/kept-files';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { Scripts } from '../worktrees/scripts';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { SavedWorktree, Worktree } from '../worktrees/worktree';
import type { Consent } from './consent';
import { requireRemovable, requireUnused } from './removal-guard';

/** How the name of a folder with copies starts, among an agent's kept files. */
export const TEARDOWN_COPIES = 'teardown-';

interface Deps {
  files: KeptFiles;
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
    const agreedLosses = await requireRemovable(jobs, archiver, copy, { ...consent, mayInterrupt: true });
    const saved = await archiver.save(copy, worktree);
    if (worktree.stage !== 'ready' || !(await this.run(copy, consent, watcher))) return saved;
    requireUnused(jobs, copy.agent, worktree);
    await this.copyNewLosses(copy, worktree, agreedLosses);
    return archiver.save(copy, worktree);
  }

  /** Returns false if the workspace has no teardown. */
  private async run(copy: WorkingCopy, { needsTeardown }: Consent, watcher: JobWatcher): Promise<boolean> {
    const { scripts, lifetime } = this.deps;
    try {
      if (!(await scripts.has(copy, 'teardown'))) return false;
      const job = await scripts.run(copy, 'teardown', await scripts.commandOf(copy, 'teardown'), watcher);
      if (job.state !== 'passed') throw new JobError('needs-confirmation', job);
    } catch (error) {
      if (needsTeardown || watcher.signal?.aborted || lifetime.isClosed) throw error;
    }
    return true;
  }

  /** The user never agreed to lose what appeared during the teardown, and refusing now would leave its services down. */
  private async copyNewLosses(copy: WorkingCopy, { path: root }: Worktree, agreed: string[]): Promise<void> {
    const { archiver, files } = this.deps;
    const known = new Set(agreed);
    const paths = (await archiver.losses(copy)).paths.filter(
      (path) => !known.has(path) && existsSync(join(root, path)),
    );
    if (paths.length === 0) return;
    const folder = files.pathOf(copy.agent.record.id, `${TEARDOWN_COPIES}${Date.now()}`);
    for (const path of paths)
      await cp(join(root, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
    copy.agent.note(
      `An archive cannot hold ${listed(paths)}, which appeared during its teardown. A copy is in ${folder}.`,
    );
  }
}
