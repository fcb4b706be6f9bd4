import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import { isOwnWorktree } from '../../git/worktree';
import { JobError } from '../../jobs/jobs';
import type { JobWatcher } from '../../jobs/watcher';
import type { KeptFiles } from '../../store/kept-files';
import type { Scripts } from '../worktrees/scripts';
import type { SetupConfig } from '../worktrees/setup';
import type { SavedWorktree, Worktree } from '../worktrees/worktree';
import type { WorktreeArchiver } from './archiver';
import type { Consent } from './consent';
import type { RemovalGuard } from './removal-guard';

interface Deps {
  files: KeptFiles;
  lifetime: Lifetime;
  setup: SetupConfig;
  scripts: Scripts;
  archiver: WorktreeArchiver;
  guard: RemovalGuard;
}

/** Runs the teardown command in a worktree that is being removed, without putting its files at risk. */
export class Teardown {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The files are saved before the teardown, and again after it. Returns what was saved last. */
  async saveAndTearDown(
    agent: AgentHandle,
    worktree: Worktree,
    consent: Consent,
    watcher: JobWatcher,
  ): Promise<SavedWorktree | undefined> {
    const { archiver, guard } = this.deps;
    if (worktree.stage === 'planned') return worktree.last;
    if (worktree.isRebuilding || !isOwnWorktree(worktree.path, worktree.id)) return archiver.saveMissing(worktree);
    // The agent may have written more between the last check and its stop.
    await guard.check(agent, { ...consent, mayInterrupt: true });
    const { paths: agreedLosses } = await guard.losses(agent);
    const saved = await archiver.save(agent, worktree);
    if (worktree.stage !== 'ready' || !(await this.run(agent, consent, watcher))) return saved;
    guard.requireUnused(agent, worktree);
    await this.copyNewLosses(agent, worktree, agreedLosses);
    return archiver.save(agent, worktree);
  }

  /** Returns false if the workspace has no teardown. */
  private async run(agent: AgentHandle, { needsTeardown }: Consent, watcher: JobWatcher): Promise<boolean> {
    const { setup, scripts, lifetime } = this.deps;
    try {
      if (!(await setup.read(agent.record.workspaceId)).file?.teardown) return false;
      const job = await scripts.run(agent, 'teardown', await scripts.commandOf(agent, 'teardown'), watcher);
      if (job.state !== 'passed') throw new JobError('needs-confirmation', job);
    } catch (error) {
      if (needsTeardown || watcher.signal?.aborted || lifetime.isClosed) throw error;
    }
    return true;
  }

  /** The user never agreed to lose what appeared during the teardown, and refusing now would leave its services down. */
  private async copyNewLosses(agent: AgentHandle, { path: root }: Worktree, agreed: string[]): Promise<void> {
    const { guard, files } = this.deps;
    const paths = (await guard.losses(agent)).paths.filter(
      (path) => !agreed.includes(path) && existsSync(join(root, path)),
    );
    if (paths.length === 0) return;
    const folder = files.pathOf(agent.record.id, `teardown-${Date.now()}`);
    for (const path of paths)
      await cp(join(root, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
    agent.note(`An archive cannot hold ${listed(paths)}, which appeared during its teardown. A copy is in ${folder}.`);
  }
}
