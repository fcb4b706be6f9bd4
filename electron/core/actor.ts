import { at, FROM_USER } from '../../shared/contract/address';
import type { Caller } from './api';
import type { GrantedApproval } from './approval';

/** The caller of a command, as its handler sees it. Any `Caller` is one. */
export interface Actor {
  kind: Caller['kind'];
  /** Set if an agent calls. */
  agentId?: string;
  /** Set if the user calls from another host. */
  peer?: string;
  /** Aborts when the caller stops waiting. */
  signal?: AbortSignal;
  /** For an agent: aborts with `signal`, and shortly before its provider would time the call out. */
  timeoutSignal?: AbortSignal;
  /** Set if the user has approved this call. */
  approval?: GrantedApproval;
}

/** The sender of the user's message. One from another host gets a label, so that it cannot run as a command. */
export const userOf = ({ peer }: Actor): string => (peer ? at(FROM_USER, peer) : FROM_USER);
