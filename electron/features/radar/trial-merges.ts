import type { Finding } from '../../../shared/contract/radar/schemas';
import { parentsOf } from '../../git/checkout';
import { conflictLines, type MergeResult, temporaryCommit } from '../../git/merge';
import type { Git } from '../../git/run';
import type { GitStatus } from '../git-status/reader';

const MAX_FILES_WITH_LINES = 20;

export type FoundFiles = Pick<Finding, 'files' | 'lines'>;

/** Merges trees in the snapshot store. A result is cached for as long as each round of the radar asks for it. */
export class TrialMerges {
  private lastRound = new Map<string, Promise<unknown>>();
  private thisRound = new Map<string, Promise<unknown>>();

  /** A temporary commit of the agent's files. */
  commitOf(status: GitStatus): Promise<string> {
    const { checkout, tree } = status;
    const parents = parentsOf(status);
    return this.cached(`${checkout.commonDir} ${parents} ${tree}`, () =>
      temporaryCommit(checkout.storeGit, tree, parents),
    );
  }

  /** The conflicts of `merge` in the files for which `isRelevant` holds. `commits` are the two that it merges. */
  conflicts(
    git: Git,
    commits: [string, string],
    merge: () => Promise<MergeResult>,
    isRelevant: (path: string) => boolean,
  ): Promise<FoundFiles> {
    return this.cached(commits.join(' '), async () => {
      const merged = await merge();
      const files = merged.conflicts.filter(isRelevant);
      const lines = files
        .slice(0, MAX_FILES_WITH_LINES)
        .map(async (path) => [path, await conflictLines(git, merged, path)]);
      return { files, lines: Object.fromEntries(await Promise.all(lines)) };
    });
  }

  endRound(): void {
    [this.lastRound, this.thisRound] = [this.thisRound, new Map()];
  }

  clear(): void {
    this.lastRound.clear();
    this.thisRound.clear();
  }

  private cached<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
    const value = this.thisRound.get(key) ?? this.lastRound.get(key) ?? make();
    this.thisRound.set(key, value);
    return value as Promise<Value>;
  }
}
