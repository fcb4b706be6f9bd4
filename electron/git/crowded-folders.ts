import { pacer } from '../platform/pacer';
import { foldersOf } from './work-files';

/** A smaller folder is likely someone's work, and not an install or a build. */
const MIN_FILES = 1000;
/** A folder stands for its parent if it has this share of the parent's files, as node_modules does in a new project. */
const MOST = 0.9;

/**
 * Picks the largest of `newFolders`, in which nothing is tracked, until at most `limit` untracked files are in none of
 * them. Folders end in a slash.
 */
export async function leaveOutCrowdedFolders(
  untracked: string[],
  newFolders: string[],
  limit: number,
): Promise<{ files: string[]; folders: string[] }> {
  const pace = pacer();
  const counts = new Map<string, number>();
  const countIn = (folder: string): number => counts.get(folder) ?? 0;
  for (const path of untracked) {
    for (const folder of foldersOf(path)) counts.set(`${folder}/`, countIn(`${folder}/`) + 1);
    await pace();
  }
  const large = [...counts.keys()].filter((folder) => countIn(folder) >= MIN_FILES);
  const deepestIn = (outer: string): string =>
    large
      .filter((folder) => folder.startsWith(outer) && countIn(folder) >= MOST * countIn(outer))
      .reduce((deepest, folder) => (folder.length > deepest.length ? folder : deepest), outer);
  const candidates = newFolders.filter((folder) => countIn(folder) >= MIN_FILES).map(deepestIn);
  const folders: string[] = [];
  let left = untracked.length;
  for (const folder of candidates.sort((a, b) => countIn(b) - countIn(a))) {
    if (left <= limit) break;
    folders.push(folder);
    left -= countIn(folder);
  }
  return { files: untracked.filter((path) => !folders.some((folder) => path.startsWith(folder))), folders };
}
