// A call on its way through the dispatcher, and the points at which features take part in it.
import type { z } from 'zod';
import type { Command } from '../../shared/contract/command';
import type { Actor } from './actor';
import type { ApprovalRequest, GrantedApproval } from './approval';

export interface Call<Declared extends Command = Command> {
  command: Declared;
  /** Parsed. */
  input: z.output<Declared['input']>;
  actor: Actor;
}

export const isCallOf = <Declared extends Command>(call: Call, command: Declared): call is Call<Declared> =>
  call.command === command;

/** The name or id of the agent that a call acts on, if it names one. */
export const agentNamedIn = ({ input }: Call): string | undefined =>
  typeof input.agent === 'string' ? input.agent : undefined;

/** Decides what this host's agents may call. */
export interface AgentPolicy {
  /** Throws unless the calling agent passes the command's `access.agent`. */
  check(call: Call): void;
  /** Asks the user, and rejects unless they allow it. `input` is unparsed, so that the call can be stored and repeated. */
  requestApproval(
    call: { name: string; input: unknown },
    actor: Actor,
    request: ApprovalRequest,
  ): Promise<GrantedApproval>;
}

/** Connects this host to others. */
export interface Router {
  /** Rejects unless the calling peer passes the command's `access.peer`. */
  checkPeer(call: Call, peer: string): Promise<void>;
  /** Returns the input with this host's own name taken out of the agent's address. */
  localize(call: Call): Call['input'];
  /** Whether a localized call is for another host. */
  isRemote(call: Call): boolean;
  /** Runs such a call. It checks a calling agent's access itself, since `AgentPolicy` knows only this host's agents. */
  forward(call: Call): Promise<unknown>;
}

/** Wraps every handler, after access has been checked. It may refuse the call, or answer instead of `next`. */
export type Interceptor = (call: Call, next: () => unknown) => unknown;
