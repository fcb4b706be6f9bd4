import { TALLIES, type Tally } from '../../../../shared/contract/teams/constants';
import type { Tallies } from '../../../../shared/contract/teams/schemas';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { Database } from '../../../store/database';
import { AgentMemory } from '../agent-memory';
import type { Families } from '../families';
import type { Members, TeamMember } from '../member';

export const MINUTE_MS = 60_000;

type Counts = Pick<TeamMember, 'spent' | 'unattended'>;

/** Times are monotonic, so a laptop's sleep does not count. */
interface Clock {
  /** Set while the agent works: when its time was last counted. */
  runningSince?: number;
  unsavedMinutes: number;
}

function sum(tallies: Tallies, more: Tallies): Tallies {
  const total = { ...tallies };
  for (const tally of TALLIES) if (more[tally]) total[tally] = (total[tally] ?? 0) + more[tally];
  return total;
}

const addToBoth = ({ spent, unattended }: Counts, more: Tallies): Counts => ({
  spent: sum(spent, more),
  unattended: sum(unattended, more),
});

interface CountersDeps {
  db: Database;
  members: Members;
  families: Families;
}

/**
 * Counts what each agent uses. Its time at work is counted in memory, and stored with a commit that happens anyway.
 * Call the methods that change a count inside a transaction.
 */
export class Counters {
  private readonly deps: CountersDeps;
  private readonly clocks: AgentMemory<Clock>;

  constructor(deps: CountersDeps) {
    this.deps = deps;
    this.clocks = new AgentMemory<Clock>(deps.db, { unsavedMinutes: 0 });
  }

  /** Includes the minutes that are not stored yet. */
  get(agent: AgentHandle, count: keyof Counts, tally: Tally): number {
    const stored = this.deps.members.get(agent)[count][tally] ?? 0;
    return tally === 'minutes' ? stored + this.clocks.get(agent).unsavedMinutes : stored;
  }

  isClockRunning(agent: AgentHandle): boolean {
    return this.clocks.get(agent).runningSince !== undefined;
  }

  /** Counts the time since the last call, and starts or stops the clock. Waiting for the user is not work. */
  updateClock(agent: AgentHandle): void {
    const now = performance.now();
    const { runningSince = now, unsavedMinutes } = this.clocks.get(agent);
    this.clocks.set(agent, {
      runningSince: agent.record.state.turn && agent.status === 'working' ? now : undefined,
      unsavedMinutes: unsavedMinutes + (now - runningSince) / MINUTE_MS,
    });
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    if (change.type === 'turn-started') {
      if (this.deps.members.get(agent).turn.hops === 0) this.onUserTurn(agent);
      this.add(agent, { turns: 1 });
    } else if (change.type === 'usage') {
      const { tokens, costUsd: cost } = change;
      this.add(agent, { tokens: tokens && tokens.input + tokens.output, cost });
    } else if (change.type === 'row') {
      if (change.isNew && change.body.kind === 'tool' && agent.record.state.turn) this.add(agent, { toolCalls: 1 });
    } else if (change.type === 'turn-ended') this.updateClock(agent);
    if (change.type === 'turn-ended' || this.clocks.get(agent).unsavedMinutes >= 1)
      this.save(agent, this.current(agent));
  }

  add(agent: AgentHandle, more: Tallies): void {
    if (TALLIES.some((tally) => more[tally])) this.save(agent, addToBoth(this.current(agent), more));
  }

  /** The user has let the agent go on. If a limit on a tally stopped it, that tally starts again from zero. */
  restart(agent: AgentHandle, tally: Tally | undefined): void {
    const { spent } = this.current(agent);
    if (tally) delete spent[tally];
    this.save(agent, { spent, unattended: {} });
  }

  /** What a child has used still counts for its family once it is removed. */
  passToParent(child: AgentHandle): void {
    const parent = this.deps.families.parentOf(child);
    if (!parent) return;
    const [own, passed] = [this.current(parent), this.current(child)];
    this.save(parent, { spent: sum(own.spent, passed.spent), unattended: sum(own.unattended, passed.unattended) });
  }

  /** Writing to an agent that has no parent attends to its whole family. */
  private onUserTurn(agent: AgentHandle): void {
    for (const attended of agent.record.parentId ? [agent] : this.deps.families.membersOf(agent))
      this.restart(attended, undefined);
  }

  private current(agent: AgentHandle): Counts {
    return addToBoth(this.deps.members.get(agent), { minutes: this.clocks.get(agent).unsavedMinutes });
  }

  /** `counts` must come from `current`, so that they include the clock's minutes. */
  private save(agent: AgentHandle, counts: Counts): void {
    this.clocks.set(agent, { ...this.clocks.get(agent), unsavedMinutes: 0 });
    this.deps.members.change(agent, counts);
  }
}
