import { existsSync, lstatSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { realPathOf } from '../platform/real-paths';
import type { Trash } from '../platform/trash';
import { foreignRepositories } from '../sandbox/git/nested';
import { temporaryCommit } from './merge';
import type { Repository } from './repository';
import { asLines, type Git, quotedPath } from './run';
import { updateSubmodules } from './submodules';
import { hasSubmodules, linkGitCryptKeys } from './worktree';

/** Kept between resets to make the next checkout fast. The rest of the git folder is rewritten each time. */
const REUSED = ['index', 'modules'];

export interface CheckoutTarget {
  tree: string;
  /** HEAD, and after it the commits of an unfinished merge. With none, there is no commit yet. */
  heads: string[];
  branch: string;
}

const literalPattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;

/**
 * A working tree that shows any tree of the store. It is a repository of its own that borrows the user's objects, refs
 * and configuration: as a linked worktree, its HEAD would put uncommitted work into the user's `git log --all`.
 */
export class CleanCheckout {
  readonly root: string;
  readonly gitDir: string;
  private readonly source: Repository;
  private readonly git: Git;
  private readonly trash: Trash;

  constructor(root: string, source: Repository, trash: Trash) {
    this.trash = trash;
    this.root = root;
    this.gitDir = join(root, '.git');
    this.source = source;
    this.git = source.git.at(root);
  }

  /** Checks out exactly this tree, and removes all untracked files except those in `spared`. */
  async reset(position: CheckoutTarget, spared: string[]): Promise<void> {
    const { git } = this;
    await this.writeGitDir(position);
    await this.copyObjects(position);
    const read = (): Promise<unknown> =>
      git.run(['read-tree', '--reset', '-u', '--no-recurse-submodules', position.tree]);
    // The last job that ran here may have left a corrupt index.
    await read().catch(() => rm(join(this.gitDir, 'index'), { force: true }).then(read));
    // A job may have made a repository where this tree has a submodule, with a config that names a program.
    const [foreign] = await Promise.all([
      foreignRepositories({ root: realPathOf(this.root), gitDir: this.gitDir, env: git.env }),
      git.run(['clean', '-ffdxq', ...spared.map((path) => `--exclude=${literalPattern(path)}`)]),
    ]);
    await this.trash.discardAll(
      foreign.flatMap((folder) => (realPathOf(folder) === folder ? join(folder, '.git') : [])),
    );
    if (!hasSubmodules(this.root)) return;
    await git.run(
      ['submodule', 'foreach', '--quiet', '--recursive', 'git reset -q --hard && git clean -ffdq || true'],
      {
        expect: [1, 128],
      },
    );
    // A submodule that cannot be fetched is better left empty than at the wrong commit.
    await updateSubmodules(git, [], this.source.git).catch(() =>
      git.run(['submodule', 'deinit', '--all', '--force'], { expect: [1, 128] }),
    );
  }

  /** The untracked paths, ignored or not. A folder with nothing tracked in it is one path. */
  untracked(): Promise<string[]> {
    return this.git.fields(['ls-files', '--others', '--directory', '-z']);
  }

  /** Every untracked file, ignored or not. A repository inside is one path. */
  untrackedFiles(): Promise<string[]> {
    return this.git.fields(['ls-files', '--others', '-z']);
  }

  /** The untracked XML files, ignored or not, outside installed packages. */
  untrackedXml(): Promise<string[]> {
    return this.git.fields(['ls-files', '--others', '-z', '--exclude=node_modules', '--exclude=.venv', '--', '*.xml']);
  }

  /** Deletes these files and folders, whose paths are from its root. */
  discard(paths: string[]): Promise<void> {
    return this.trash.discardAll(paths.map((path) => join(this.root, path)));
  }

  /** Makes git ignore these paths until the next reset. */
  async ignore(paths: string[]): Promise<void> {
    await writeFile(join(this.gitDir, 'info/exclude'), `\n${asLines(paths.map(literalPattern))}`, { flag: 'a' });
  }

  /** The tree of its index, with whatever a hook has staged. Its objects are then in the store. */
  async stagedTree(): Promise<string> {
    const [store, own] = this.source.objectFolders;
    const tree = await this.git.text(['write-tree']);
    const folder = join(this.gitDir, 'objects');
    const names = (await readdir(folder, { recursive: true })).filter((name) => /^\w\w\/[0-9a-f]+$/.test(name));
    if (names.length === 0) return tree;
    const input = asLines(names.map((name) => name.replace('/', '')));
    await this.git
      .withObjects(store, [folder, own])
      .run(['pack-objects', '--quiet', join(store, 'pack/pack')], { input });
    return tree;
  }

  private async writeGitDir({ heads: [head, ...merging], branch }: CheckoutTarget): Promise<void> {
    const { source, gitDir } = this;
    const [refs, config] = await Promise.all([
      source.git.lines([
        'for-each-ref',
        '--format=%(objectname) %(refname)',
        'refs/heads',
        'refs/remotes',
        'refs/tags',
      ]),
      this.config(),
    ]);
    // A job may have put a file or a link in its place.
    if (!lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory()) this.trash.discard(gitDir);
    await mkdir(gitDir, { recursive: true });
    await this.discard((await readdir(gitDir)).flatMap((name) => (REUSED.includes(name) ? [] : `.git/${name}`)));
    const own = `refs/heads/${branch}`;
    const files = {
      HEAD: `ref: ${own}\n`,
      config,
      'packed-refs': asLines([
        ...refs.filter((line) => !line.endsWith(` ${own}`)),
        ...(head ? [`${head} ${own}`] : []),
      ]),
      'objects/info/alternates': asLines([source.objectFolders[1]]),
      'info/exclude': await readFile(join(source.commonDir, 'info/exclude'), 'utf8').catch(() => ''),
      ...(merging.length > 0 && { MERGE_HEAD: asLines(merging) }),
    };
    await mkdir(join(gitDir, 'refs'));
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(gitDir, name)), { recursive: true });
      await writeFile(join(gitDir, name), text);
    }
    const borrowed = [
      [source.commonDir, 'shallow'],
      [source.commonDir, 'info/attributes'],
      [source.gitDir, 'info/sparse-checkout'],
    ] as const;
    for (const [folder, name] of borrowed)
      if (existsSync(join(folder, name))) await copyFile(join(folder, name), join(gitDir, name));
    await linkGitCryptKeys(source, gitDir);
  }

  /** The store has the checkpoints of every repository, so a job gets a copy of just what its tree needs from there. */
  private async copyObjects({ tree, heads }: CheckoutTarget): Promise<void> {
    const { source, gitDir } = this;
    await source.copyObjects([await temporaryCommit(source.storeGit, tree, heads)], join(gitDir, 'objects'));
  }

  /** Includes each config file that the user's git reads, since a conditional include would not match this folder. */
  private async config(): Promise<string> {
    const { git, root, commonDir, format } = this.source;
    const listed = await git.fields(['config', '--list', '--show-origin', '--name-only', '-z']);
    const files = new Set(listed.flatMap((field) => (field.startsWith('file:') ? resolve(root, field.slice(5)) : [])));
    return asLines([
      '[lfs]',
      `storage = ${quotedPath(join(commonDir, 'lfs'))}`,
      '[include]',
      ...[...files].map((path) => `path = ${quotedPath(path)}`),
      '[core]',
      'repositoryformatversion = 1',
      'bare = false',
      `worktree = ${quotedPath(this.root)}`,
      'logAllRefUpdates = false',
      'splitIndex = false',
      '[extensions]',
      `objectFormat = ${format}`,
    ]);
  }
}
