import { copyFile, rm, stat, utimes } from 'node:fs/promises';
import { type Git, nulTerminated, type RunOptions } from './run';
import { statAll, unusualMode } from './work-files';

/** Git compares times in whole seconds, and rereads every file that is not older than its index. */
const RACY_MS = 1000;

/** Settings for Muster's own indexes, which are never split, and are thrown away rather than checksummed. */
export const OWN_INDEX = ['core.splitIndex=false', 'index.skipHash=true', 'core.ignoreStat=false'].flatMap(
  (setting) => ['-c', setting],
);

export const onIndex = (path: string): RunOptions => ({ env: { GIT_INDEX_FILE: path }, encoding: 'latin1' });

/** The copy keeps its mtime, by which git knows which entries it may trust. A repository with no commit may have no index. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const stats = await stat(from).catch(() => undefined);
  await Promise.all([to, `${to}.lock`].map((path) => rm(path, { force: true })));
  if (!stats) return;
  await copyFile(from, to);
  await utimes(to, stats.atime, stats.mtime);
}

/** An index's paths, and those that are marked `skip-worktree` or `assume-unchanged`. */
async function listIndex(git: Git, options: RunOptions): Promise<{ paths: string[]; flagged: string[] }> {
  const lines = await git.fields(['ls-files', '-v', '-z'], options);
  const pathOf = (line: string): string => line.slice(2);
  return { paths: lines.map(pathOf), flagged: lines.filter((line) => /^[Shs]/.test(line)).map(pathOf) };
}

/** A copy of a checkout's index that Muster may refresh. The index itself is only ever read. */
export class IndexCopy {
  readonly path: string;
  /** Changes whenever the copy is made again. */
  stamp = '';
  /** The unusual permissions of the listed files. Git records only whether a file is executable. */
  unusualModes = new Map<string, number>();
  /** The paths that are marked `skip-worktree` or `assume-unchanged`. */
  flagged = new Set<string>();
  private readonly git: Git;
  private readonly index: string;
  private source: string | undefined;
  private isRacy = false;

  constructor(git: Git, index: string, path: string) {
    this.git = git;
    this.index = index;
    this.path = path;
  }

  async update(): Promise<void> {
    const stats = await stat(this.index).catch(() => undefined);
    const source = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
    const isSettled = Date.now() - (stats?.mtimeMs ?? 0) > RACY_MS;
    if (source === this.source && !(this.isRacy && isSettled)) return;
    this.source = undefined;
    await copyIndex(this.index, this.path);
    const own = onIndex(this.path);
    const { paths, flagged } = await listIndex(this.git, own);
    const found = await statAll(this.git.cwd, paths);
    // The marked paths that are not on disk are outside a sparse checkout.
    const input = nulTerminated(flagged.filter((path) => found.get(path)));
    for (const flag of input ? ['--no-skip-worktree', '--no-assume-unchanged'] : [])
      await this.git.run([...OWN_INDEX, 'update-index', flag, '-z', '--stdin'], { ...own, input });
    await this.git.run([...OWN_INDEX, 'update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'], own);
    this.flagged = new Set(flagged);
    this.unusualModes = new Map();
    for (const [path, each] of found) {
      const mode = unusualMode(each);
      if (mode !== undefined) this.unusualModes.set(path, mode);
    }
    Object.assign(this, { source, isRacy: !isSettled, stamp: `${source} ${isSettled}` });
  }
}
