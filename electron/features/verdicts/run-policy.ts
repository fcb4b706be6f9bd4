// Decides whether and when a check that Muster wants may run.
import type { AgentHandle } from '../../agents/handle';
import type { PreferenceStore } from '../../core/preferences';
import type { Sessions } from '../../core/sessions';
import type { JobWatcher } from '../../jobs/watcher';
import { digest } from '../../platform/digest';
import type { CheckConsents } from '../checks/consent';
import type { Sandboxes } from '../sandbox/sandboxes';
import type { SetupConfig } from '../worktrees/setup';
import { RunRefused } from './judge';
import { PRIORITY, RunQueue } from './run-queue';

interface Deps {
  sessions: Sessions;
  preferences: PreferenceStore;
  consents: CheckConsents;
  setup: SetupConfig;
  sandboxes: Sandboxes;
}

/** A series of runs for one purpose. */
export interface Series {
  workspaceId: string;
  signal: AbortSignal;
  /** The user has asked for it, which may happen while it waits. */
  isAsked(): boolean;
  priority(): number;
}

export interface Ticket {
  watcher: JobWatcher;
  /** Resolves once a check may run. Throws `RunRefused` if none may. */
  take(): Promise<void>;
  release(): void;
}

export class RunPolicy {
  private readonly deps: Deps;
  private readonly queue = new RunQueue();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** It differs whenever the workspace's checks, or what they may do, have changed. */
  async setupKeyOf(workspaceId: string): Promise<string> {
    const { setup, sandboxes, consents, preferences } = this.deps;
    const read = async (): Promise<unknown> => {
      const { file, isConfirmed } = await setup.read(workspaceId);
      return [file, isConfirmed, await sandboxes.allowancesOf(workspaceId), consents.isGiven(workspaceId)];
    };
    return digest([await read().catch(String), preferences.current.autoCheck]);
  }

  priorityOf({ record: { id, state } }: AgentHandle): number {
    const { sessions } = this.deps;
    if (state.turn) return PRIORITY.inTurn;
    if (sessions.all().some(({ front }) => front?.[0] === id)) return PRIORITY.focused;
    return sessions.shownAgentIds().includes(id) ? PRIORITY.shown : PRIORITY.normal;
  }

  isBusy(workspaceId: string): boolean {
    return this.queue.isBusy(workspaceId);
  }

  ticketFor({ workspaceId, signal, isAsked, priority }: Series): Ticket {
    const { consents, preferences } = this.deps;
    let leave: (() => void) | undefined;
    const requireAllowed = async (): Promise<void> => {
      if (isAsked()) return;
      if (!preferences.current.autoCheck) throw new RunRefused('not-automatic', 'Automatic checks are turned off');
      if (await consents.isMissing(workspaceId))
        throw new RunRefused('no-consent', 'This machine has no sandbox, so checks run only when you ask or allow it');
    };
    return {
      watcher: {
        signal,
        get isUrgent() {
          return isAsked();
        },
        // It is asked again for each job, since the user may withdraw their consent while one waits.
        needsSandbox: () => !isAsked() && !consents.isGiven(workspaceId),
      },
      take: async () => {
        await requireAllowed();
        leave ??= await this.queue.enter(workspaceId, () => (isAsked() ? PRIORITY.asked : priority()), signal);
        await requireAllowed();
      },
      release: () => {
        leave?.();
        leave = undefined;
      },
    };
  }
}
