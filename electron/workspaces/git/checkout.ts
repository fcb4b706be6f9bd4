import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Serial, serial } from '../../platform/serial';
import type { Entry } from './diff';
import { type Git, nulTerminated, type RunOptions } from './run';
import { OWN_INDEX, onIndex, Seed } from './seed';
import { Camera, type Snapshot } from './snapshot';

export interface Repository {
  /** The top folder of the working tree. */
  root: string;
  gitDir: string;
  /** The same for all worktrees of one repository. */
  commonDir: string;
}

export async function findRepository(git: Git): Promise<Repository> {
  const asked = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'];
  const [root = '', gitDir = '', commonDir = ''] = (await git.text(['rev-parse', ...asked])).split('\n');
  return { root, gitDir, commonDir };
}

/** One working tree: the person's own, or a worktree. */
export class Checkout implements Repository {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly git: Git;
  /** Whatever reads or changes all of its files takes its turn here. */
  readonly inTurn: Serial = serial();
  /** For use inside `inTurn`. */
  readonly camera: Camera;
  private readonly scratch: string;

  constructor(git: Git, { root, gitDir, commonDir }: Repository, indexFolder: string) {
    this.root = root;
    this.gitDir = gitDir;
    this.commonDir = commonDir;
    this.git = git.at(root);
    this.scratch = join(indexFolder, createHash('sha256').update(root).digest('hex').slice(0, 16));
    this.camera = new Camera(
      this.git,
      new Seed(this.git, join(gitDir, 'index'), this.scratch),
      join(gitDir, 'muster-private'),
    );
  }

  snapshot(): Promise<Snapshot> {
    return this.inTurn(() => this.camera.take());
  }

  /** The commits that an unfinished merge brings in. */
  async mergeHeads(): Promise<string[]> {
    return (await readFile(join(this.gitDir, 'MERGE_HEAD'), 'utf8').catch(() => '')).split('\n').filter(Boolean);
  }

  get isRebasing(): boolean {
    return ['rebase-merge', 'rebase-apply', 'sequencer'].some((name) => existsSync(join(this.gitDir, name)));
  }

  /** Lends an index that holds `tree`, if given, and the entries. One with an absent mode is removed. */
  async withIndex<Result>(
    tree: string | undefined,
    entries: Pick<Entry, 'path' | 'mode' | 'id'>[],
    use: (options: RunOptions) => Promise<Result>,
  ): Promise<Result> {
    const path = `${this.scratch}.${randomUUID()}`;
    const options = onIndex(path);
    try {
      if (tree) await this.git.run([...OWN_INDEX, 'read-tree', '--no-sparse-checkout', tree], options);
      const input = nulTerminated(entries.map((entry) => `${entry.mode} ${entry.id}\t${entry.path}`));
      await this.git.run([...OWN_INDEX, 'update-index', '--replace', '-z', '--index-info'], { ...options, input });
      return await use(options);
    } finally {
      await rm(path, { force: true });
    }
  }

  treeWith(tree: string, entries: Pick<Entry, 'path' | 'mode' | 'id'>[]): Promise<string> {
    return this.withIndex(tree, entries, (options) => this.git.text([...OWN_INDEX, 'write-tree'], options));
  }
}
