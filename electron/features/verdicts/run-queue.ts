import { unlessAborted } from '../../jobs/leases';

/** Higher goes first. */
export const PRIORITY = { together: 0, inTurn: 1, normal: 2, shown: 3, focused: 4, asked: 5 };

interface Entry {
  workspaceId: string;
  /** Asked whenever a place comes free, so it may change during the wait. */
  priority(): number;
  grant(): void;
}

/** A workspace has one check worktree, so those who need it take turns, the most wanted first. */
export class RunQueue {
  private readonly waiting = new Set<Entry>();
  private readonly holders = new Map<string, Entry>();

  /** Resolves with the function that gives the place up. */
  async enter(workspaceId: string, priority: () => number, signal: AbortSignal): Promise<() => void> {
    const { promise: granted, resolve: grant } = Promise.withResolvers<void>();
    const entry = { workspaceId, priority, grant };
    const leave = (): void => {
      this.waiting.delete(entry);
      if (this.holders.get(workspaceId) === entry) this.holders.delete(workspaceId);
      this.advance(workspaceId);
    };
    this.waiting.add(entry);
    this.advance(workspaceId);
    await unlessAborted(granted, signal).catch((error: unknown) => {
      leave();
      throw error;
    });
    return leave;
  }

  isBusy(workspaceId: string): boolean {
    return this.holders.has(workspaceId);
  }

  private advance(workspaceId: string): void {
    if (this.holders.has(workspaceId)) return;
    const own = [...this.waiting].filter((entry) => entry.workspaceId === workspaceId);
    const [next] = own.sort((a, b) => b.priority() - a.priority());
    if (!next) return;
    this.waiting.delete(next);
    this.holders.set(workspaceId, next);
    next.grant();
  }
}
