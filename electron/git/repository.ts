import { join } from 'node:path';
import type { RepositoryLocation } from './location';
import { asLines, type Git } from './run';
import type { ObjectFormat } from './store';
import { userFolderOf } from './worktree';

/** One of the user's repositories, as seen from one of its folders. */
export class Repository implements RepositoryLocation {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly format: ObjectFormat;
  readonly isBare: boolean;
  /** Sees only what the repository has. For refs, the real index and remotes. */
  readonly git: Git;
  /** Also sees Muster's store, and writes its objects there. Use it for uncommitted work. */
  readonly storeGit: Git;
  /** The store's objects, and then the repository's. */
  readonly objectFolders: [store: string, own: string];

  constructor(git: Git, { root, gitDir, commonDir, format, isBare }: RepositoryLocation, storeObjects: string) {
    this.root = root;
    this.gitDir = gitDir;
    this.commonDir = commonDir;
    this.format = format;
    this.isBare = isBare;
    this.git = git.at(root);
    this.objectFolders = [storeObjects, join(commonDir, 'objects')];
    this.storeGit = this.git.withObjects(storeObjects, [this.objectFolders[1]]);
  }

  get userFolder(): string {
    return this.isBare ? userFolderOf(this.root) : this.root;
  }

  /** A relative `core.hooksPath` counts from the user's folder, wherever the hook then runs. */
  hooksFolder(): Promise<string> {
    const args = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
    return this.git.at(this.userFolder).text(args, { withHooks: true });
  }

  /** Copies commits from the store into the repository. It is the only way that uncommitted work gets there. */
  publish(commits: string[]): Promise<void> {
    return this.copyObjects(commits, this.objectFolders[1]);
  }

  /** Copies what the commits have and the repository's refs lack into the object folder `to`. */
  async copyObjects(commits: string[], to: string): Promise<void> {
    const flags = ['--objects', '--no-object-names', '--missing=allow-any'];
    const lacking = await this.storeGit.lines(['rev-list', ...flags, ...commits, '--not', '--all']);
    if (lacking.length === 0) return;
    const args = ['pack-objects', '--quiet', join(to, 'pack/pack')];
    await this.git.withObjects(to, this.objectFolders).run(args, { input: asLines(lacking) });
  }
}
