import {
  DEFAULT_FAMILY_LIMITS,
  DEFAULT_LIMITS,
  type Limit,
  type Tally,
} from '../../../../shared/contract/teams/constants';
import type { Limits } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import type { Families } from '../families';
import type { Members } from '../member';
import type { Counters } from './counters';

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

interface LimitChecksDeps {
  members: Members;
  families: Families;
  counters: Counters;
}

/**
 * Compares what agents and families have used with their limits. A limit that was set counts all their work. A default
 * counts only the work since the user last wrote to them.
 */
export class LimitChecks {
  private readonly deps: LimitChecksDeps;

  constructor(deps: LimitChecksDeps) {
    this.deps = deps;
  }

  /** `amounts` has what is about to be added to each tally, and the present value of each other limit. */
  findExceeded(
    agent: AgentHandle,
    amounts: Limits,
    { usesDefaults }: { usesDefaults: boolean },
  ): ExceededLimit | undefined {
    const family = this.deps.families.membersOf(agent);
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
    const family = this.deps.families.membersOf(agent);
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
    return { max: max ?? DEFAULT_LIMITS[limit], used: isTally(limit) ? this.usedBy(agent, limit, isSet) : 0, isSet };
  }

  private ofFamily(family: AgentHandle[], tally: Tally): Allowance {
    const given = family.flatMap((agent) => this.deps.members.get(agent).familyLimits[tally] ?? []);
    const isSet = given.length > 0;
    const used = family.reduce((total, agent) => total + this.usedBy(agent, tally, isSet), 0);
    return { max: isSet ? Math.min(...given) : DEFAULT_FAMILY_LIMITS[tally], used, isSet };
  }

  private usedBy(agent: AgentHandle, tally: Tally, isSet: boolean): number {
    return this.deps.counters.get(agent, isSet ? 'spent' : 'unattended', tally);
  }
}
