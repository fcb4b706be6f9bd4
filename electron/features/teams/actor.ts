import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { ReplyTarget } from '../../agents/outbox-entry';
import { type Actor, userOf } from '../../core/actor';

declare module '../../core/approval' {
  interface GrantedApproval {
    /** The agent's pending replies when it made the call. */
    replyTo: ReplyTarget[];
  }
}

/** An actor whose agent has been looked up. `self` is required, so that an agent cannot be mistaken for the user. */
export interface TeamActor extends Actor {
  /** The calling agent, or undefined for the user. */
  self: AgentHandle | undefined;
}

export type AgentActor = TeamActor & { self: AgentHandle };

/** Throws if the calling agent has been removed. */
export const resolveActor = (agents: Agents, actor: Actor): TeamActor => ({
  ...actor,
  self: actor.kind === 'agent' ? agents.find(actor.agentId ?? '') : undefined,
});

export function asAgent({ self, ...rest }: TeamActor): AgentActor {
  if (!self) throw new MusterError('unsupported', 'Only an agent can do this, from one of its own processes.');
  return { self, ...rest };
}

/** The key that makes a repeated call one call. It includes the caller, so that nobody can use up another's key. */
export function keyOf(actor: TeamActor, given: string | undefined): string | undefined {
  const key = given ?? actor.approval?.id;
  return key && `${actor.self?.record.id ?? userOf(actor)}:${key}`;
}

export function forbidden({ record }: AgentHandle, reason = 'that is for the user alone'): MusterError {
  return new MusterError('forbidden', `The agent ${record.name} may not do this: ${reason}.`);
}
