// Says where a workspace's commands run, and which environment a process gets in a folder.

import { join, relative } from 'node:path';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { userFolderOf } from '../../git/worktree';
import type { EnvironmentSource } from '../../platform/folder-environment';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { Workspaces } from '../../workspaces/workspaces';
import { portRange } from './ports';
import type { Worktree } from './worktree';
import type { Worktrees } from './worktrees';

export interface FolderEnvironment {
  /** The folder whose direnv and mise files are loaded. For a worktree that is in the user's own checkout. */
  envSource: EnvironmentSource;
  variables: Environment;
}

/** An agent's worktree, or a check worktree. */
interface WorktreeLocation {
  path: string;
  /** The user's checkout that it was made from. If that is unknown, the workspace's folder is used. */
  source?: string;
  port?: number;
}

export function environmentOf(worktrees: Worktrees, workspaces: Workspaces, cwd: string): FolderEnvironment {
  const worktree = worktrees.containing(cwd);
  if (!worktree) return { envSource: { folder: cwd }, variables: {} };
  const { workspaceId, path, port, source } = worktree;
  return worktreeEnvironment(workspaces.get(workspaceId), { path, port, source: userFolderOf(source) }, cwd);
}

export function worktreeEnvironment(
  workspace: Workspace,
  { path, port, source }: WorktreeLocation,
  cwd: string,
): FolderEnvironment {
  const [first, last] = portRange(port) ?? [];
  return {
    envSource: source
      ? { folder: join(source, relative(path, cwd)), worktree: { source, path } }
      : { folder: workspace.path },
    variables: first
      ? { PORT: `${first}`, MUSTER_PORT: `${first}`, MUSTER_PORT_END: `${last}`, MUSTER_WORKSPACE: workspace.path }
      : {},
  };
}

/** The workspace's folder inside the worktree at `path`. Set-up commands run there. */
export const workspaceFolderIn = (workspace: Workspace, { path, source }: Pick<Worktree, 'path' | 'source'>): string =>
  isInside(source, workspace.path) ? join(path, relative(source, workspace.path)) : path;
