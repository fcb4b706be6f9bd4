// Finds the checkouts that could conflict, from the names of their changed files alone.
import type { AgentHandle } from '../../agents/handle';
import { isLockfile } from '../../git/lockfiles';
import { withFolders } from '../../git/work-files';
import type { GitStatus } from '../git-status/reader';

/** A checkout with unlanded changes. Its first writing agent stands for it. */
export interface Side {
  agent: AgentHandle;
  status: GitStatus;
  /** The files that it has changed. A renamed one has both of its names. */
  paths: Set<string>;
  /** The same, with the names that the base has given to them since. A newer checkout has them under those. */
  names: Set<string>;
  namesAndFolders: Set<string>;
  /** Its own renames, and those of the base. */
  renames: [string, string][];
}

export const changedPathsOf = ({ unlanded }: GitStatus): Set<string> =>
  new Set(unlanded.flatMap(({ path, oldPath = path }) => (isLockfile(path) ? [] : [path, oldPath])));

export function sideOf(agent: AgentHandle, status: GitStatus, renamesOnBase: Map<string, string>): Side {
  const paths = changedPathsOf(status);
  const onBase = [...renamesOnBase].filter(([from]) => paths.has(from));
  const own = status.unlanded.flatMap(({ path, oldPath }): Side['renames'] => (oldPath ? [[oldPath, path]] : []));
  const names = paths.union(new Set(onBase.map(([, to]) => to)));
  return { agent, status, paths, names, namesAndFolders: withFolders(names), renames: [...onBase, ...own] };
}

/** The paths at which the two can conflict with each other. With none, they need no merge. */
export function sharedPaths(a: Side, b: Side): Set<string> {
  // One can have a file where the other has a folder.
  const shared = a.names.intersection(b.namesAndFolders).union(b.names.intersection(a.namesAndFolders));
  if (shared.size === 0) return shared;
  // Git may report a renamed file under any of its names.
  const renames = [...a.renames, ...b.renames];
  for (const [from, to] of renames) if (shared.has(to)) shared.add(from);
  for (const [from, to] of renames) if (shared.has(from)) shared.add(to);
  return shared;
}
