import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { FROM_MUSTER } from '../../agents/labels';
import type { Slice } from '../../agents/slices';
import type { PreferenceStore } from '../../core/preferences';
import { Alarm } from '../../platform/alarm';

/** If a limit is still in force after its reset time, the agent tries again after this long. */
const RETRY_MS = 60_000;
/** Work that has waited longer than this since the reset is not continued automatically. */
const STALE_MS = 86_400_000;
const CONTINUE_MESSAGE = 'The usage limit has reset. Continue the work that it interrupted.';

const resetSchema = z.object({
  /** Overrides the user's preference. */
  isOn: z.boolean().optional(),
  /** The end time of the last limited turn that has been continued. */
  continuedFor: z.number().optional(),
});
type ResetState = z.infer<typeof resetSchema>;

/** Tells an agent that a usage limit has stopped to continue when that limit resets. */
export class Resets {
  private readonly agents: Agents;
  private readonly preferences: PreferenceStore;
  private readonly slice: Slice<ResetState, ResetState>;
  private readonly holds: (() => boolean)[] = [];
  private readonly alarm = new Alarm(() => this.continueDueAgents());

  constructor(agents: Agents, preferences: PreferenceStore) {
    this.agents = agents;
    this.preferences = preferences;
    this.slice = agents.slice<ResetState, ResetState>('reset', resetSchema, { empty: {}, onErase: 'keep' });
  }

  /** When the agent will continue by itself, if it will. */
  continuesAt(agent: AgentHandle): number | undefined {
    const { kind, state } = agent.record;
    const { at = 0, failure } = state.lastTurn ?? {};
    if (failure?.retryAt === undefined || kind === 'mirror') return undefined;
    const { continuedFor, isOn = this.preferences.current.continueAtReset } = this.slice.get(agent);
    const isWaiting = !state.turn && agent.outbox.entries.length === 0 && state.phase !== 'exited';
    if (!isOn || !isWaiting || continuedFor === at) return undefined;
    const due = failure.retryAt > at ? failure.retryAt : at + RETRY_MS;
    return Date.now() - due < STALE_MS ? due : undefined;
  }

  setOn(agent: AgentHandle, isOn: boolean): void {
    this.slice.set(agent, { ...this.slice.get(agent), isOn });
  }

  /** For an agent that leaves its account: its last turn is not continued, and it follows the preference again. */
  clear(agent: AgentHandle): void {
    this.slice.set(agent, { continuedFor: agent.record.state.lastTurn?.at });
  }

  /** No agent continues while `isHeld`. Call `reschedule` when that changes. */
  holdWhile(isHeld: () => boolean): void {
    this.holds.push(isHeld);
  }

  reschedule(): void {
    const isHeld = this.holds.some((hold) => hold());
    this.alarm.set(isHeld ? [] : this.agents.all().flatMap((agent) => this.continuesAt(agent) ?? []));
  }

  dispose(): void {
    this.alarm.close();
  }

  private continueDueAgents(): void {
    for (const agent of this.agents.all()) {
      const due = this.continuesAt(agent);
      if (due === undefined || due > Date.now()) continue;
      agent.commit(() => {
        this.slice.set(agent, { ...this.slice.get(agent), continuedFor: agent.record.state.lastTurn?.at });
        agent.outbox.add({ text: CONTINUE_MESSAGE, from: FROM_MUSTER, via: { kind: 'note' } });
      });
      // A failure shows as the agent's problem.
      agent.wake().catch(() => {});
    }
    this.reschedule();
  }
}
