import type { Git } from './run';

/** What a git tree does not record about files, by path. Its JSON is a stored format. */
export interface FileMetadata {
  /** Permissions other than the usual ones. */
  modes: [path: string, mode: number][];
  /** The bytes before git converted them. */
  blobs: [path: string, id: string][];
}

/** The list's name inside stored trees, which cannot be migrated. */
const LIST_FILE = 'quirks.json';

/** Returns a tree that holds the list and its blobs, so that one ref keeps them all. */
export async function saveMetadata(git: Git, metadata: FileMetadata): Promise<string> {
  const list = await git.text(['hash-object', '-w', '--stdin'], { input: JSON.stringify(metadata) });
  const blobs = [...new Set(metadata.blobs.map(([, id]) => `100644 blob ${id}\t${id}\n`))];
  return git.text(['mktree'], { input: `100644 blob ${list}\t${LIST_FILE}\n${blobs.join('')}` });
}

export async function readMetadata(
  git: Git,
  tree: string | undefined,
): Promise<{ modes: Map<string, number>; blobs: Map<string, string> }> {
  const stored = tree && (JSON.parse(await git.text(['cat-file', 'blob', `${tree}:${LIST_FILE}`])) as FileMetadata);
  return { modes: new Map(stored ? stored.modes : []), blobs: new Map(stored ? stored.blobs : []) };
}

/** Drops the saved raw bytes of these files, whose content has changed since the bytes were saved. */
export async function withoutRawBytes(
  git: Git,
  tree: string | undefined,
  paths: string[],
): Promise<string | undefined> {
  const { modes, blobs } = await readMetadata(git, tree);
  if (paths.filter((path) => blobs.delete(path)).length === 0) return tree;
  return modes.size + blobs.size > 0 ? saveMetadata(git, { modes: [...modes], blobs: [...blobs] }) : undefined;
}
