import { mkdir } from 'node:fs/promises';
import type { Finding } from '../../../shared/contract/radar/schemas';
import { parentsOf } from '../../git/checkout';
import { conflictLines } from '../../git/conflict-lines';
import { renamesBetween } from '../../git/diff';
import { type MergeResult, mergeEach, temporaryCommit } from '../../git/merge';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import type { Trash } from '../../platform/trash';
import type { GitStatus } from '../git-status/reader';

const MAX_FILES_WITH_LINES = 20;
/** This bounds git's memory, and the temporary files. */
const MERGES_PER_PROCESS = 1000;

export type FoundFiles = Pick<Finding, 'files' | 'lines'>;

export interface Trial {
  commits: [ours: string, theirs: string];
  /** For two commits that a plain merge does not suit. */
  merge?(): Promise<MergeResult>;
  /** Whether a conflict in this file counts. */
  isRelevant(path: string): boolean;
}

const keyOf = ({ commits }: Trial): string => commits.join(' ');

/** Merges agents' files. A result is cached for as long as each round of the radar asks for it. */
export class TrialMerges {
  private lastRound = new Map<string, unknown>();
  private thisRound = new Map<string, unknown>();
  private readonly trash: Trash;

  constructor(trash: Trash) {
    this.trash = trash;
  }

  /** A temporary commit of the agent's files. */
  commitOf(status: GitStatus): Promise<string> {
    const { checkout, tree } = status;
    const parents = parentsOf(status);
    return this.cached(`${checkout.commonDir} ${parents} ${tree}`, () =>
      temporaryCommit(checkout.storeGit, tree, parents),
    );
  }

  /** The new names that the base has given to files since the agent left it. */
  async renamesOnBase({ checkout, base }: GitStatus): Promise<Map<string, string>> {
    if (!base || base.mergeBase.behind === 0) return new Map();
    const { tip, mergeBase } = base;
    return this.cached(`renames ${mergeBase.tree} ${tip}`, () =>
      renamesBetween(checkout.storeGit, mergeBase.tree, tip),
    );
  }

  /** The conflicts of each trial in one repository. Undefined for one that fails, as with no common history. */
  async conflicts(repository: Repository, trials: Trial[]): Promise<(FoundFiles | undefined)[]> {
    const results = new Map<string, FoundFiles | undefined>();
    const due: Trial[] = [];
    for (const trial of trials) {
      const key = keyOf(trial);
      if (this.lastRound.has(key)) results.set(key, this.lastRound.get(key) as FoundFiles | undefined);
      else due.push(trial);
    }
    while (due.length > 0)
      for (const [trial, found] of await this.tryBatch(repository, due.splice(0, MERGES_PER_PROCESS)))
        results.set(keyOf(trial), found);
    for (const [key, found] of results) this.thisRound.set(key, found);
    return trials.map((trial) => results.get(keyOf(trial)));
  }

  endRound(): void {
    [this.lastRound, this.thisRound] = [this.thisRound, new Map()];
  }

  clear(): void {
    this.lastRound.clear();
    this.thisRound.clear();
  }

  /** Each merge writes a file and its folders, which nothing needs afterwards. In the store they would stay for a day. */
  private async tryBatch(
    { git, objectFolders }: Repository,
    trials: Trial[],
  ): Promise<Map<Trial, FoundFiles | undefined>> {
    const folder = git.temporaryPath();
    await mkdir(folder);
    return findConflicts(git.withObjects(folder, objectFolders), trials).finally(() => this.trash.discard(folder));
  }

  private async cached<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
    const value = this.thisRound.get(key) ?? this.lastRound.get(key) ?? (await make());
    this.thisRound.set(key, value);
    return value as Value;
  }
}

async function findConflicts(git: Git, trials: Trial[]): Promise<Map<Trial, FoundFiles | undefined>> {
  const plain = trials.filter(({ merge }) => !merge);
  const merges = await mergeEach(
    git,
    plain.map(({ commits }) => commits),
  );
  const merged = new Map(plain.map((trial, at) => [trial, merges[at]]));
  for (const trial of trials) if (trial.merge) merged.set(trial, await trial.merge().catch(() => undefined));

  const results = new Map<Trial, FoundFiles | undefined>();
  const withLines: { tree: string; path: string; found: FoundFiles }[] = [];
  for (const [trial, result] of merged) {
    const found = { files: result?.conflicts.filter(trial.isRelevant) ?? [], lines: {} };
    results.set(trial, result && found);
    for (const path of found.files.slice(0, MAX_FILES_WITH_LINES))
      withLines.push({ tree: result?.tree ?? '', path, found });
  }
  const lines = await conflictLines(git, withLines).catch(() => []);
  for (const [at, { path, found }] of withLines.entries()) found.lines = { ...found.lines, [path]: lines[at] ?? [] };
  return results;
}
