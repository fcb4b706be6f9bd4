import type { DriverContext } from '../provider';
import type { ConfigOption, RpcMessage } from './protocol';

export type Totals = Record<'input' | 'output' | 'costUsd', number>;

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
  prompt?: {
    id: string;
    messageId: string;
    startedAt?: number;
    isCancelled?: boolean;
    /** A line could not be read. After this much silence it is taken for the reply. */
    quietMs?: number;
    /** Its turn was ended as unknown, and opens again if the agent goes on. */
    isGivenUp?: boolean;
    /** Its reply, while its tokens are being counted. */
    end?: { reply: RpcMessage; at: number };
  };
  /** Open permission requests, by the id that the user answers. */
  asks: Record<string, { rpcId: string | number; options: { optionId: string; kind: string }[] }>;
  /** The id of the message whose chunks are the live text. */
  chunksOf?: string;
  /** The user has allowed something for the session, which the agent remembers until its process ends. */
  hasRemembered?: boolean;
  /** The launch went through the preset's companion, which keeps the fields below. */
  hasCompanion?: boolean;
  /** The session's totals, as far as they have been added to turns. */
  counted?: Totals;
  /** The ids of subagents' open permission requests. */
  subagentAsks?: string[];
  /** By the agent's own mode, the permissions that it denies for some patterns only. */
  partlyDenied?: Record<string, string[]>;
  /** It could not be made to ask, so it is fit for full access only. */
  isUnasking?: boolean;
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
