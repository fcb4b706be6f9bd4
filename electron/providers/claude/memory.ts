import type { Failure, Outcome, Request } from '../../../shared/agent';
import type { Tokens } from '../../../shared/row';
import type { DriverContext } from '../provider';
import type { Permission } from './permissions';

/** What Claude waits for: a permission, or an MCP server's form. */
export interface Wanted extends Permission {
  form?: { schema: unknown };
}

/** A hook that waits in the keeper. */
export interface HeldHook extends Wanted {
  request: Omit<Request, 'at'>;
  isAnswerable: boolean;
}

/** A turn whose end has been signalled, while its last rows may still be on their way to the file. */
export interface Closing {
  at: number;
  outcome: Outcome;
  failure?: Failure;
  summary?: string;
}

/** What holds for one launch. */
export interface LaunchMemory {
  configDir: string;
  isReady?: boolean;
  hasHooks?: boolean;
  /** The last state reported over OSC 7501. Absent for a version that reports none. */
  reported?: { state: string; message?: string; at: number };
  /** The last hook that spoke of the turn's end. */
  stop?: Closing;
  /** That hook listed subagents that are still at work. */
  hasSubagents?: boolean;
  /** When the file last showed the end of a turn. */
  fileEndAt?: number;
  closing?: Closing;
  asks: HeldHook[];
  /** The request whose dialog is on the screen. */
  shownAsk?: string;
  /** When Muster last saw the composer empty and pasted into it. */
  pastedAt?: number;
  /** Muster pressed Esc, which puts a prompt that had no answer yet back into the composer. */
  hasInterrupted?: boolean;
  /** A command that Muster pasted has a dialog on the screen. */
  hasCommandDialog?: boolean;
  /** The tokens of the model's last answer, which the file repeats with each block. */
  counted?: Tokens & { messageId: string };
  applied: { model?: string; effort?: string; permissionMode?: string };
}

/** What holds for one launch of the chat view. */
export interface ChatMemory {
  /** By the id of each open control request. */
  wanted: Record<string, Wanted>;
  /** How the turn has gone so far. It ends only when Claude says that it is idle. */
  result?: Omit<Closing, 'at'>;
  failure?: Failure;
  /** In seconds. */
  limitEndsAt?: number;
  /** Claude's name for the message that was handed over last. */
  sentUuid?: string;
  backgroundTasks: number;
  applied: { model?: string; effort?: string };
}

export interface Memory {
  /** How far each session file has been read. */
  offsets: Record<string, number>;
  /** The last launch has ended with all of its file read. */
  isFileLeft?: boolean;
  /** Messages that were pasted and are not in the file yet. They have their rows already. */
  pasted: { id: string; gist: string; isCommand: boolean }[];
  /** The to-do list by id, and the key of its row in the open turn. */
  tasks?: Record<string, { content: string; status: string }>;
  tasksRow?: string;
  launch: LaunchMemory;
  chat: ChatMemory;
}

export type Context = DriverContext<Memory>;

export function recall({ memory }: Context): Memory {
  memory.offsets ??= {};
  memory.pasted ??= [];
  memory.launch ??= { configDir: '', asks: [], applied: {} };
  memory.chat ??= { wanted: {}, backgroundTasks: 0, applied: {} };
  return memory as Memory;
}
