// What git needs in order to commit in a sandbox.
import { dirname, join } from 'node:path';
import type { GitPolicy, Replacement } from '../policy';

export interface GitAccess {
  writable: string[];
  readOnly: string[];
  replacements: Replacement[];
}

export function gitAccess(git: GitPolicy | undefined): GitAccess {
  if (!git) return { writable: [], readOnly: [], replacements: [] };
  const { commonDir, gitDir, branch } = git;
  const refs = branch
    ? ['refs/heads', 'logs/refs/heads'].map((folder) => dirname(join(commonDir, folder, branch)))
    : [];
  return {
    writable: [gitDir, join(commonDir, 'objects'), ...refs],
    readOnly: ['commondir', 'gitdir', 'config.worktree', 'muster-id'].map((name) => join(gitDir, name)),
    replacements: [],
  };
}
