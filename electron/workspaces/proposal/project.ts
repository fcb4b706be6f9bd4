// What the rules for each kind of project are given, and what they answer.
import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Git } from '../../git/run';
import { readTextFile } from '../../platform/yaml';

const MAX_MANIFEST_BYTES = 4_000_000;

/** A folder as a new worktree would have it. */
export interface Folder {
  /** Every file in it, at any depth. */
  paths: string[];
  has(path: string): boolean;
  /** Empty for a file that is absent or cannot be read. */
  read(path: string): Promise<string>;
}

export interface Commands {
  setup?: string;
  check?: string;
  run?: string;
  /** The programs that they need on the PATH. */
  tools: string[];
}

/** The real path of a program on the user's PATH. */
export type FindTool = (name: string) => Promise<string | undefined>;

export interface ProjectKind {
  /** A folder with one of these files is such a project. */
  manifests: string[];
  commands(folder: Folder, findTool: FindTool): Promise<Commands>;
  /** Whether a project inside another of its kind has an install of its own. By default the outer one covers it. */
  isSeparate?(inner: Folder, outer: Folder): Promise<boolean>;
}

/** Each file is read once, however many members of a monorepo ask for it. */
function folderOf(paths: string[], read: Folder['read']): Folder {
  const known = new Set(paths);
  const texts = new Map<string, Promise<string>>();
  return {
    paths,
    has: (path) => known.has(path),
    async read(path) {
      if (known.has(path) && !texts.has(path))
        texts.set(
          path,
          read(path).catch(() => ''),
        );
      return texts.get(path) ?? '';
    },
  };
}

export const subfolder = (parent: Folder, name: string): Folder => ({
  get paths() {
    return parent.paths.filter((path) => path.startsWith(`${name}/`)).map((path) => path.slice(name.length + 1));
  },
  has: (path) => parent.has(posix.join(name, path)),
  read: (path) => parent.read(posix.join(name, path)),
});

/** Only what is committed, since a worktree lacks an ignored lockfile. Undefined where there is no commit. */
export async function committedFolder(git: Git): Promise<Folder | undefined> {
  const paths = await git.fields(['ls-tree', '-r', '-z', '--name-only', 'HEAD'], { expect: [128] });
  const read = async (path: string): Promise<string> => {
    const text = await git.text(['cat-file', 'blob', `HEAD:./${path}`], { maxBytes: MAX_MANIFEST_BYTES });
    return text.replace(/^\ufeff/, '').replace(/\r/g, '');
  };
  return paths.length > 0 ? folderOf(paths, read) : undefined;
}

/** The top level of a folder that git knows nothing of. */
export const plainFolder = async (path: string): Promise<Folder> =>
  folderOf(await readdir(path), (name) => readTextFile(join(path, name), MAX_MANIFEST_BYTES));
