import type { Environment } from '../../platform/spawn';
import type { Answer, LaunchSpec } from '../provider';
import type { RpcMessage } from './protocol';

/** What one agent offers beside ACP, for the things that the protocol leaves out. */
export interface Companion {
  /** The arguments and variables to add to a launch. */
  prepare(spec: LaunchSpec): Promise<{ args: string[]; env: Environment }>;
  /** Called once the session is open, and again by each later host. */
  attach(): Promise<void>;
  /** Emits the usage that is not counted yet. Throws if the agent does not answer. */
  count(): Promise<void>;
  /** The reply to the open prompt, rebuilt from the agent's own state. An empty reply means that the outcome is unknown. */
  recoverReply(since: number): Promise<RpcMessage | 'working'>;
  /** Whether "allow for this session" on this kind of call would lift one of the user's deny rules. */
  wouldLiftDeny(kind: string | undefined): boolean;
  /** Answers a request that did not come through ACP. False if the request is not one of those. */
  answer(id: string, answer: Answer): Promise<boolean>;
  dispose(): void;
}
