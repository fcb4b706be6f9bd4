import { join, relative } from 'node:path';
import { userFolderOf } from '../../git/worktree';
import type { EnvironmentSource } from '../../platform/folder-environment';
import type { Environment } from '../../platform/spawn';
import type { Workspaces } from '../../workspaces/workspaces';
import { portRange } from './ports';
import type { Worktrees } from './worktrees';

export interface FolderEnvironment {
  /** The folder whose direnv and mise files are loaded. For a worktree that is in the user's own checkout. */
  envSource: EnvironmentSource;
  variables: Environment;
}

/** An agent's worktree, or a check worktree. */
interface WorktreeLocation {
  workspaceId: string;
  path: string;
  port?: number;
}

/** Says which environment a process gets in a folder. */
export class Environments {
  private readonly worktrees: Worktrees;
  private readonly workspaces: Workspaces;

  constructor({ worktrees, workspaces }: { worktrees: Worktrees; workspaces: Workspaces }) {
    this.worktrees = worktrees;
    this.workspaces = workspaces;
  }

  of(cwd: string): FolderEnvironment {
    const worktree = this.worktrees.containing(cwd);
    return worktree
      ? this.inWorktree(worktree, userFolderOf(worktree.source), cwd)
      : { envSource: { folder: cwd }, variables: {} };
  }

  /** For `cwd` in a worktree of the user's checkout at `source`. Without a `source`, the workspace's folder is used. */
  inWorktree(
    { workspaceId, path, port }: WorktreeLocation,
    source: string | undefined,
    cwd: string,
  ): FolderEnvironment {
    const workspace = this.workspaces.get(workspaceId).path;
    const [first, last] = portRange(port) ?? [];
    return {
      envSource: source
        ? { folder: join(source, relative(path, cwd)), worktree: { source, path } }
        : { folder: workspace },
      variables: first
        ? { PORT: `${first}`, MUSTER_PORT: `${first}`, MUSTER_PORT_END: `${last}`, MUSTER_WORKSPACE: workspace }
        : {},
    };
  }
}
