import { MusterError } from '../../../shared/contract/errors';
import type { Origin } from '../../agents/member';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Actor } from '../../core/actor';

declare module '../../core/approval' {
  interface GrantedApproval {
    /** The replies that the agent owed when it made the call. */
    origins: Origin[];
  }
}

/** An actor whose agent has been looked up. `self` is required, so that an agent cannot be mistaken for the user. */
export interface TeamActor extends Actor {
  /** The calling agent, or undefined for the user. */
  self: Supervisor | undefined;
}

export type AgentActor = TeamActor & { self: Supervisor };

/** Throws if the calling agent has been removed. */
export const resolveActor = (roster: Roster, actor: Actor): TeamActor => ({
  ...actor,
  self: actor.kind === 'agent' ? roster.find(actor.agentId ?? '') : undefined,
});

export function asAgent({ self, ...rest }: TeamActor): AgentActor {
  if (!self) throw new MusterError('unsupported', 'That is for an agent, from inside its own processes.');
  return { self, ...rest };
}
