import { z } from 'zod';
import type { AgentHandle } from '../../agents/handle';
import type { OutboxEntry } from '../../agents/outbox-entry';
import { Staged } from '../../store/staged';
import type { Store } from '../../store/store';
import type { Members } from './member';

const KEY = 'isPaused';

/** Whether the user has paused everything, and what a pause or a guard holds back. */
export class PauseState {
  private readonly members: Members;
  private readonly staged: Staged<boolean>;

  constructor(store: Store, members: Members) {
    const table = store.table({ table: 'team_state', schema: z.boolean(), subject: 'the team setting' });
    this.members = members;
    // A flag that cannot be read may have been set, and a pause is easier to take back than the work that it held.
    this.staged = new Staged(store.db, table.get(KEY) ?? table.has(KEY), (isPaused) => table.set(KEY, isPaused));
  }

  get isPaused(): boolean {
    return this.staged.value;
  }

  /** Only stores the flag. `Pauses.setPaused` also interrupts the agents. */
  set(isPaused: boolean): void {
    this.staged.set(isPaused);
  }

  holds(agent: AgentHandle): boolean {
    return this.isPaused || this.members.get(agent).guardRequestId !== undefined;
  }

  /** Why this message may not go now. While everything is paused, the user can still write to an agent. */
  blockedReason(agent: AgentHandle, { routing, isPaused, returnedAs }: OutboxEntry): string | undefined {
    const { guardRequestId, approvedCalls } = this.members.get(agent);
    if (guardRequestId) return 'Paused by a guard. Answer its request in the inbox';
    if (this.isPaused && (routing || isPaused || returnedAs)) return 'Everything is paused';
    // An agent that continued before it knew the outcome of its call would make the call again.
    return approvedCalls && routing ? 'Waiting for the action that you allowed to finish' : undefined;
  }
}
