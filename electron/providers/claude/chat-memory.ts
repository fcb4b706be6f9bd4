import type { Tokens } from '../../../shared/contract/agents/transcript';
import type { Failure } from '../../../shared/contract/agents/turns';
import type { DriverContext } from '../provider';
import type { Closing, Memory, Wanted } from './memory';

/** What holds for one launch of the chat view. */
export interface ChatMemory {
  /** By the id of each open control request. */
  wanted: Record<string, Wanted>;
  /** How the turn has gone so far. It ends only when Claude says that it is idle. */
  result?: Omit<Closing, 'at'>;
  /** Why the model, or the user's hook, did not answer since the last result. */
  failure?: Failure;
  /** In seconds. */
  limitEndsAt?: number;
  /** Claude's name for the message that was handed over last. */
  sentUuid?: string;
  /** The id of that message while it waits in Claude's queue or for the user's hooks, and is not in the session. */
  unreadId?: string;
  /** Claude last said that it waits for an answer. */
  isWaiting?: boolean;
  /** Claude is being asked for its state, because a line could not be read. `known` are the requests that were read. */
  stateQuestion?: { id: string; known: string[] };
  /** Muster interrupted the turn, because it could not read what Claude asked. */
  hasUnreadableRequest?: boolean;
  /** The tokens of the last answer, by the call of each subagent. The main agent's key is empty. */
  counted?: Record<string, Tokens & { messageId: string }>;
  /** Tokens that were counted and are in no result yet. */
  countedAhead?: Tokens;
  backgroundTasks: number;
  applied: { model?: string; effort?: string };
}

export type ChatContext = DriverContext<Omit<Memory, 'chat'> & { chat: ChatMemory }>;

export function recallChat({ memory }: ChatContext): ChatMemory {
  memory.chat ??= { wanted: {}, backgroundTasks: 0, applied: {} };
  return memory.chat;
}
