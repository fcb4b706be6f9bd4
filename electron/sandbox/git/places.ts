// Where the git state of a sandboxed folder is kept, in Muster's data.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Environment } from '../../platform/spawn';
import { UntrustedFolder } from './untrusted-folder';

/** In a worktree's real git folder while it has a view. A worktree that is made again lacks it, and gets a new view. */
export const VIEW_MARK = 'muster-sandbox';

export const sandboxGitFolder = (home: string): string => join(home, 'sandbox-git');

/** `records` is the `sandboxGitFolder`, and `folder` a real path in which a sandbox has run. */
export const recordFolderOf = (records: string, folder: string): string =>
  join(records, createHash('sha256').update(folder).digest('hex').slice(0, 24));

export interface FolderRecord {
  /** The top of the folder's working tree, whose `.git` no sandbox can write. */
  root: string;
  hasView: boolean;
  branch?: string;
  /** The submodules' folders whose `.git` the sandbox cannot write or make. */
  protectedFolders?: string[];
}

export function readJson<Value>(path: string): Value | undefined {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

export const recordFileIn = (folder: string): string => join(folder, 'record.json');

/** The sandbox's own copy of a repository's git folder, which it sees in place of the real one. */
export class GitView {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  /** The one branch that the sandbox may move. */
  readonly ref: string | undefined;
  readonly protectedFolders: string[];
  /** That of the user's login shell, for running git outside the sandbox. */
  readonly env: Environment;
  /** Holds the copy, and files that the sandbox cannot see. */
  readonly folder: string;
  readonly inside: UntrustedFolder;
  readonly outside: UntrustedFolder;
  /** Where the sandbox sees the real git folder, which it can only read. */
  readonly realShownAt: string;

  constructor(folder: string, { root, branch, protectedFolders = [] }: FolderRecord, gitDir: string, env: Environment) {
    this.folder = folder;
    this.root = root;
    this.gitDir = gitDir;
    this.commonDir = commonDirOf(root, gitDir);
    this.ref = branch && `refs/heads/${branch}`;
    this.protectedFolders = protectedFolders;
    this.env = env;
    this.inside = new UntrustedFolder(join(folder, 'view'));
    this.outside = new UntrustedFolder(this.commonDir);
    this.realShownAt = join(folder, 'real');
  }

  get id(): string {
    return basename(this.folder);
  }

  /** A check worktree is a repository of its own. */
  get isStandalone(): boolean {
    return this.gitDir === this.commonDir;
  }

  get exists(): boolean {
    return existsSync(join(this.gitDir, VIEW_MARK));
  }

  /** The name, on either side, of a file that each worktree has for itself. */
  own(name: string): string {
    return join(relative(this.commonDir, this.gitDir), name);
  }

  /** A file that only the holder of the view's lock uses. */
  scratch(name: string): string {
    return join(this.folder, name);
  }
}

export const commonDirOf = (root: string, gitDir: string): string =>
  dirname(gitDir) === root ? gitDir : resolve(gitDir, '../..');
