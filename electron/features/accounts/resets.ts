import { FROM_MUSTER } from '../../agents/labels';
import type { Roster } from '../../agents/roster';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { Alarm } from '../../platform/alarm';

const GO_ON = 'The usage limit has reset. Go on with the work that it stopped.';

interface Deps {
  roster: Roster;
  events: EventBus;
  lifetime: Lifetime;
  isPaused(): boolean;
}

/** Tells agents that a limit has stopped to go on when it resets. */
export class Resets {
  private readonly roster: Roster;
  private readonly isPaused: () => boolean;
  private readonly alarm = new Alarm(() => this.look());

  constructor({ roster, events, lifetime, isPaused }: Deps) {
    this.roster = roster;
    this.isPaused = isPaused;
    lifetime.afterRecovery(() => this.arm());
    events.on(['agent', 'paused'], () => lifetime.isRecovered && this.arm());
    lifetime.onClose(() => this.alarm.close());
  }

  private arm(): void {
    this.alarm.set(this.isPaused() ? [] : this.roster.all().flatMap(({ continuesAt }) => continuesAt ?? []));
  }

  private look(): void {
    for (const agent of this.roster.all()) {
      if (!agent.continuesAt || agent.continuesAt > Date.now()) continue;
      agent.ledger.commit((record) => {
        record.continuedFor = record.state.lastTurn?.at;
        agent.outbox.add({ text: GO_ON, from: FROM_MUSTER, via: { kind: 'note' } });
      });
      // A failure shows as the agent's problem.
      agent.wake().catch(() => {});
    }
    this.arm();
  }
}
