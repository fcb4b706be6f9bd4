import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { OutboxEntry } from '../../agents/outbox-entry';
import type { Slice } from '../../agents/slices';
import { Staged } from '../../store/staged';
import type { Store } from '../../store/store';
import { isTeammate, type Membership, type MemberTurn, memberSchema, newMember, type TeamMember } from './member';
import { MEMBER_UPGRADES } from './member-upgrades';

const PAUSED_KEY = 'isPaused';

const isUnchanged = <Value extends object>(value: Value, fields: Partial<Value>): boolean =>
  Object.entries(fields).every(([key, field]) => isDeepStrictEqual(value[key as keyof Value], field));

/**
 * The agents that take part in teams: each one's state, its family, and whether it is paused. A family is an agent with
 * all its descendants, or a team that started together. A change that changes nothing commits nothing.
 */
export class Members {
  private readonly agents: Agents;
  private readonly slice: Slice<TeamMember, TeamMember>;
  private readonly allPaused: Staged<boolean>;

  constructor(agents: Agents, store: Store) {
    this.agents = agents;
    this.slice = agents.slice('team', memberSchema, {
      empty: newMember({}, 0),
      upgrades: MEMBER_UPGRADES,
      onFork: 'keep',
      onErase: 'keep',
    });
    const table = store.table({ table: 'team_state', schema: z.boolean(), subject: 'the team setting' });
    // A flag that cannot be read may have been set, and a pause is easier to take back than the work that it held.
    const stored = table.get(PAUSED_KEY) ?? table.has(PAUSED_KEY);
    this.allPaused = new Staged(store.db, stored, (isPaused) => table.set(PAUSED_KEY, isPaused));
  }

  /** Every agent that takes part in teams, oldest first. */
  all(): AgentHandle[] {
    return this.agents.all().filter(isTeammate);
  }

  byId(id: string | undefined): AgentHandle | undefined {
    return this.agents.get(id);
  }

  withRole(role: string): AgentHandle[] {
    return this.all().filter((agent) => this.get(agent).role === role);
  }

  /** A snapshot: read it again after anything that may commit. */
  get(agent: AgentHandle): TeamMember {
    return this.slice.get(agent);
  }

  /** Gives the agent this membership, and no other state. It will not get the posts up to `lastPostSeq`. */
  reset(agent: AgentHandle, membership: Partial<Membership>, lastPostSeq = 0): void {
    this.slice.set(agent, newMember(membership, lastPostSeq));
  }

  change(agent: AgentHandle, fields: Partial<TeamMember>): void {
    const member = this.get(agent);
    if (!isUnchanged(member, fields)) this.slice.set(agent, { ...member, ...fields });
  }

  changeTurn(agent: AgentHandle, fields: Partial<MemberTurn>): void {
    const { turn } = this.get(agent);
    if (!isUnchanged(turn, fields)) this.change(agent, { turn: { ...turn, ...fields } });
  }

  familyIdOf(agent: AgentHandle): string {
    return this.get(agent).family ?? agent.record.id;
  }

  areRelated(a: AgentHandle, b: AgentHandle): boolean {
    return this.familyIdOf(a) === this.familyIdOf(b);
  }

  parentOf({ record }: AgentHandle): AgentHandle | undefined {
    return this.agents.get(record.parentId);
  }

  /** Its parent's record was set aside, so the limits that the parent put on it are unknown. */
  hasUnreadableParent({ record: { parentId } }: AgentHandle): boolean {
    return parentId !== undefined && !this.agents.get(parentId) && this.agents.isUnreadable(parentId);
  }

  childrenOf({ record }: AgentHandle): AgentHandle[] {
    return this.all().filter((other) => other.record.parentId === record.id);
  }

  /** Includes the agent itself. */
  familyOf(agent: AgentHandle): AgentHandle[] {
    const family = this.familyIdOf(agent);
    return this.all().filter((other) => this.familyIdOf(other) === family);
  }

  depthOf(agent: AgentHandle): number {
    const parent = this.parentOf(agent);
    return parent ? this.depthOf(parent) + 1 : 0;
  }

  /** Whether the user has paused everything. */
  get areAllPaused(): boolean {
    return this.allPaused.value;
  }

  /** Only stores the flag. `Pauses.setPaused` also interrupts the agents. */
  setAllPaused(isPaused: boolean): void {
    this.allPaused.set(isPaused);
  }

  /** By the user or by a guard. */
  isPaused(agent: AgentHandle): boolean {
    return this.areAllPaused || this.get(agent).guardRequestId !== undefined;
  }

  /** Why this message may not go now. While everything is paused, the user can still write to an agent. */
  blockedReason(agent: AgentHandle, { routing, isPaused, returnedAs }: OutboxEntry): string | undefined {
    const { guardRequestId, approvedCalls } = this.get(agent);
    if (guardRequestId) return 'Paused by a guard. Answer its request in the inbox';
    if (this.areAllPaused && (routing || isPaused || returnedAs)) return 'Everything is paused';
    // An agent that continued before it knew the outcome of its call would make the call again.
    return approvedCalls && routing ? 'Waiting for the action that you allowed to finish' : undefined;
  }
}
