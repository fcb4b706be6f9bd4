import type { DriverContext } from '../provider';
import type { ConfigOption, RpcMessage } from './protocol';

/** What holds for one launch. */
export interface LaunchMemory {
  /** The replies of the handshake, by request id, so that the next host can go on from any step of it. */
  replies: Record<string, RpcMessage>;
  isReady?: boolean;
  /** The script that brings Muster's tools to an agent with no HTTP transport. Absent if there are no tools. */
  toolBridge?: string;
  /** It has been given its standing instructions. */
  isInstructed?: boolean;
  options: ConfigOption[];
  /** The agent's modes come in the older way, and `options` holds a stand-in for them. */
  hasOldModes?: boolean;
  /** The names of its commands, once it has listed them. */
  commands?: string[];
  /** The prompt that runs. */
  prompt?: { id: string; messageId: string; isCancelled?: boolean };
  /** Open permission requests, by the id that the person answers. */
  asks: Record<string, { rpcId: string | number; options: { optionId: string; kind: string }[] }>;
  /** The id of the message whose chunks are the live text. */
  chunksOf?: string;
}

export interface Memory {
  /** The session's running total, when it was last told. */
  cost?: { sessionId: string; amount: number };
  launch: LaunchMemory;
}

export type Context = DriverContext<Memory>;

export function recall({ memory }: Context): Memory {
  memory.launch ??= { replies: {}, options: [], asks: {} };
  return memory as Memory;
}
