import { setTimeout as delay } from 'node:timers/promises';
import type { Lifetime } from '../../core/lifetime';
import type { Workspaces } from '../../workspaces/workspaces';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { GitStatusTracker } from './tracker';

const STARTUP_MS = 1000;

/** Starting a git process blocks the thread, so background work starts none until the window has had time to open. */
export const startupDelay = (): Promise<void> => delay(STARTUP_MS, undefined, { ref: false });

interface Deps {
  lifetime: Lifetime;
  workspaces: Workspaces;
  relocator: WorkspaceRelocator;
  gitStatus: GitStatusTracker;
}

/** Catches up with what changes without an event: the user's own edits, moved repositories, and pull requests. */
export class FullRefresh {
  private readonly deps: Deps;
  private readonly started = startupDelay();
  private readonly listeners: (() => void)[] = [];
  private isRequested = false;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  onStart(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** It runs in the background. Requests that come before it starts share one run. */
  request(): void {
    if (this.isRequested) return;
    this.isRequested = true;
    void this.deps.lifetime.inBackground(this.started.then(() => this.run()));
  }

  private async run(): Promise<void> {
    const { lifetime, workspaces, relocator, gitStatus } = this.deps;
    this.isRequested = false;
    if (lifetime.isClosed) return;
    for (const listener of this.listeners) listener();
    for (const { id } of workspaces.list()) await relocator.followIfMoved(id);
    await gitStatus.refreshAll();
  }
}
