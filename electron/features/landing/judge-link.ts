// What landings and pushes need of the verdicts feature, which is above them.
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { Git } from '../../git/run';
import type { JobWatcher, OperationProgress } from '../../jobs/watcher';
import type { WorkingCopy } from '../worktrees/working-copy';

export interface BaseTip {
  name: string;
  tip: string;
}

/** An agent's work, merged with the base. */
export interface MergedWork {
  copy: WorkingCopy;
  tree: string;
  branch: string;
}

export interface LandingJudge {
  /** Throws if one of them fails alone, or is suspect and not `isConfirmed`. */
  requireEachSound(all: MergedWork[], base: BaseTip, isConfirmed: boolean, watcher: JobWatcher): Promise<void>;
  /** The same for work that lands with no check run. Throws if one of them is flagged. */
  requireNoneFlagged(all: MergedWork[], base: BaseTip): Promise<void>;
  /** Returns the checks that passed, or throws and names those who break each other. */
  requirePassTogether(all: MergedWork[], base: BaseTip, watcher: JobWatcher): Promise<Job[]>;
  /** A sentence on what looks like a secret in a change, if anything does. */
  secretsText(git: Git, from: string, to: string): Promise<string | undefined>;
  /** The evidence on the agent's current files, as Markdown. */
  evidenceText(copy: WorkingCopy, operation: OperationProgress): Promise<string>;
}

export interface JudgeLink {
  current: LandingJudge | undefined;
}
