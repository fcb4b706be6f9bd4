// Keeps Muster's git safe and current in a folder where a sandbox has run.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import { namesIn } from '../platform/file-tail';
import { realPathOf } from '../platform/real-paths';
import type { Environment } from '../platform/spawn';
import { foldersBetween, gitPointerOf, hasGitEntry, submoduleGitDir } from '../sandbox/git/nested';
import { type FolderRecord, GitView, readJson, recordFileIn, recordFolderOf } from '../sandbox/git/places';
import { branchName, ownRefs } from '../sandbox/git/refs';

export interface SandboxedFolder {
  view?: GitView;
  /** It is in a repository that the sandbox may have made, with a config that names any program. */
  isForeign: boolean;
  /** Names the repository, since git must not search a folder in which a `.git` can appear at any moment. */
  variables: Environment;
}

const pinnedTo = (GIT_WORK_TREE: string, GIT_DIR: string): Environment => ({ GIT_DIR, GIT_WORK_TREE });

const upFrom = (path: string): string[] => (path === dirname(path) ? [] : [path, ...upFrom(dirname(path))]);

/** `records` is the `sandboxGitFolder`. Undefined if git needs no care there. */
export function sandboxedFolder(records: string, cwd: string, env: Environment): SandboxedFolder | undefined {
  // A link that the sandbox made may lead out of its worktree, so the path is first taken as it is written.
  for (const path of new Set([cwd, realPathOf(cwd)]))
    for (const above of upFrom(path)) {
      const folder = recordFolderOf(records, above);
      const record = readJson<FolderRecord>(recordFileIn(folder));
      if (!record || (!record.hasView && above !== path)) continue;
      const { root } = record;
      const gitDir = gitPointerOf(root) ?? join(root, '.git');
      const isFoundFirst = path === root && existsSync(join(gitDir, 'HEAD'));
      if (!record.hasView) return isFoundFirst ? undefined : { isForeign: false, variables: pinnedTo(root, gitDir) };
      const view = new GitView(folder, record, gitDir, env);
      if (!view.exists) continue;
      if (path === root) return { view, isForeign: false, variables: {} };
      const nested = foldersBetween(root, path).find(hasGitEntry);
      const own = nested ? submoduleGitDir(gitDir, nested) : gitDir;
      return { view, isForeign: !own, variables: pinnedTo(nested ?? root, own ?? gitDir) };
    }
  return undefined;
}

export const foreignError = (cwd: string): MusterError =>
  new MusterError('untrusted', `Muster runs no git in ${cwd}, because that repository was made in a sandbox.`);

/** The work that only a worktree's view has, which goes with the worktree. */
export const keptInSandbox = (folder: SandboxedFolder | undefined): string[] =>
  (folder?.view ? ownRefs(folder.view) : []).map(
    (ref) => `${ref === 'refs/stash' ? 'the stash' : `the branch ${branchName(ref)}`} in its sandbox`,
  );

/** The records of folders that are gone. */
export const abandonedRecords = (records: string): string[] =>
  namesIn(records)
    .map((name) => join(records, name))
    .filter((folder) => {
      const record = readJson<FolderRecord>(recordFileIn(folder));
      return record && !existsSync(record.root);
    });
