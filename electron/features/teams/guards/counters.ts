import {
  DEFAULT_FAMILY_LIMITS,
  DEFAULT_LIMITS,
  type Limit,
  TALLIES,
  type Tally,
} from '../../../../shared/contract/teams/constants';
import type { Limits, Tallies } from '../../../../shared/contract/teams/schemas';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { Database } from '../../../store/database';
import { AgentMemory } from '../agent-memory';
import type { TeamMember } from '../member';
import type { Members } from '../members';

export const MINUTE_MS = 60_000;

type Counts = Pick<TeamMember, 'spent' | 'familySpent' | 'unattended'>;

/** Times are monotonic, so a laptop's sleep does not count. */
interface Clock {
  /** Set while the agent works: when its time was last counted. */
  runningSince?: number;
  unsavedMinutes: number;
}

function sum(tallies: Tallies, more: Tallies): Tallies {
  const total = { ...tallies };
  for (const tally of TALLIES) if (more[tally]) total[tally] = Math.max(0, (total[tally] ?? 0) + more[tally]);
  return total;
}

const familyShare = ({ spent, familySpent }: Counts): Tallies => familySpent ?? spent;

const addToAll = ({ spent, familySpent, unattended }: Counts, more: Tallies): Counts => ({
  spent: sum(spent, more),
  familySpent: familySpent && sum(familySpent, more),
  unattended: sum(unattended, more),
});

export interface ExceededLimit {
  limit: Limit;
  max: number;
  isFamily?: boolean;
}

interface Allowance {
  max: number;
  used: number;
  /** False for a default. */
  isSet: boolean;
}

export const isTally = (limit: Limit): limit is Tally => limit in DEFAULT_FAMILY_LIMITS;

interface CountersDeps {
  db: Database;
  members: Members;
}

/**
 * Counts what each agent uses, and compares that with its limits and its family's. A limit that was set counts all the
 * work. A default counts only the work since the user last wrote.
 *
 * Time at work is counted in memory, and stored with a commit that happens anyway. Call the methods that change a count
 * inside a transaction.
 */
export class Counters {
  private readonly deps: CountersDeps;
  private readonly clocks: AgentMemory<Clock>;

  constructor(deps: CountersDeps) {
    this.deps = deps;
    this.clocks = new AgentMemory<Clock>(deps.db, { unsavedMinutes: 0 });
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
    } else if (change.type === 'spent') {
      this.add(agent, { tokens: change.tokens, cost: change.costUsd });
    } else if (change.type === 'row') {
      if (change.isNew && change.body.kind === 'tool' && agent.record.state.turn) this.add(agent, { toolCalls: 1 });
    } else if (change.type === 'turn-ended') this.updateClock(agent);
    if (change.type === 'turn-ended' || this.clocks.get(agent).unsavedMinutes >= 1)
      this.save(agent, this.current(agent));
  }

  add(agent: AgentHandle, more: Tallies): void {
    if (TALLIES.some((tally) => more[tally])) this.save(agent, addToAll(this.current(agent), more));
  }

  /**
   * The user has let the agent go on. If a limit on a tally stopped it, that tally starts again from zero: for the agent
   * or for its family, whichever had the limit.
   */
  restart(agent: AgentHandle, tally: Tally | undefined, { isFamily = false } = {}): void {
    const counts = { ...this.current(agent), unattended: {} };
    if (tally) {
      counts.familySpent = { ...familyShare(counts) };
      delete (isFamily ? counts.familySpent : counts.spent)[tally];
    }
    this.save(agent, counts);
  }

  /** What an agent has used still counts for its family once it is removed. Its parent or another relative carries it. */
  passToFamily(removed: AgentHandle): void {
    const { members } = this.deps;
    const parent = members.parentOf(removed);
    const heir = parent ?? members.familyOf(removed).find((relative) => relative !== removed);
    if (!heir) return;
    const [own, passed] = [this.current(heir), this.current(removed)];
    this.save(heir, {
      spent: own.spent,
      familySpent: sum(familyShare(own), familyShare(passed)),
      unattended: parent ? sum(own.unattended, passed.unattended) : own.unattended,
    });
  }

  /** `amounts` has what is about to be added to each tally, and the present value of each other limit. */
  findExceeded(
    agent: AgentHandle,
    amounts: Limits,
    { usesDefaults }: { usesDefaults: boolean },
  ): ExceededLimit | undefined {
    const family = this.deps.members.familyOf(agent);
    for (const [limit, amount] of Object.entries(amounts) as [Limit, number][]) {
      const isExceeded = ({ max, used, isSet }: Allowance): boolean => (isSet || usesDefaults) && used + amount > max;
      const own = this.ofAgent(agent, limit);
      if (isExceeded(own)) return { limit, max: own.max };
      const shared = isTally(limit) && this.ofFamily(family, limit);
      if (shared && isExceeded(shared)) return { limit, max: shared.max, isFamily: true };
    }
    return undefined;
  }

  /** The least time in which the agent could reach a limit on time. It is negative once a default has been passed. */
  minutesLeft(agent: AgentHandle, minutesStalled: number): number {
    const family = this.deps.members.familyOf(agent);
    const [own, shared] = [this.ofAgent(agent, 'minutes'), this.ofFamily(family, 'minutes')];
    return Math.min(
      this.ofAgent(agent, 'stalledMinutes').max - minutesStalled,
      own.max - own.used,
      (shared.max - shared.used) / family.length,
    );
  }

  private ofAgent(agent: AgentHandle, limit: Limit): Allowance {
    const max = this.deps.members.get(agent).limits[limit];
    const isSet = max !== undefined;
    const used = isTally(limit) ? this.usedBy(agent, limit, isSet ? 'spent' : 'unattended') : 0;
    return { max: max ?? DEFAULT_LIMITS[limit], used, isSet };
  }

  private ofFamily(family: AgentHandle[], tally: Tally): Allowance {
    const given = family.flatMap((agent) => this.deps.members.get(agent).familyLimits[tally] ?? []);
    const isSet = given.length > 0;
    const used = family.reduce(
      (total, agent) => total + this.usedBy(agent, tally, isSet ? 'familySpent' : 'unattended'),
      0,
    );
    return { max: isSet ? Math.min(...given) : DEFAULT_FAMILY_LIMITS[tally], used, isSet };
  }

  /** Includes the minutes that are not stored yet. */
  private usedBy(agent: AgentHandle, tally: Tally, count: keyof Counts): number {
    const member = this.deps.members.get(agent);
    const stored = (count === 'familySpent' ? familyShare(member) : member[count])[tally] ?? 0;
    return tally === 'minutes' ? stored + this.clocks.get(agent).unsavedMinutes : stored;
  }

  /** Writing to an agent that has no parent attends to its whole family. */
  private onUserTurn(agent: AgentHandle): void {
    for (const attended of agent.record.parentId ? [agent] : this.deps.members.familyOf(agent))
      this.restart(attended, undefined);
  }

  private current(agent: AgentHandle): Counts {
    return addToAll(this.deps.members.get(agent), { minutes: this.clocks.get(agent).unsavedMinutes });
  }

  /** `counts` must come from `current`, so that they include the clock's minutes. */
  private save(agent: AgentHandle, counts: Counts): void {
    this.clocks.set(agent, { ...this.clocks.get(agent), unsavedMinutes: 0 });
    this.deps.members.change(agent, counts);
  }
}
