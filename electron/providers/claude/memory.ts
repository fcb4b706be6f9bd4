import type { Tokens } from '../../../shared/contract/agents/transcript';
import type { Failure, Outcome, Request } from '../../../shared/contract/agents/turns';
import type { DriverContext } from '../provider';
import type { Permission } from './permissions';

/** Claude writes its file about 100 ms late. What leaves no mark in it is taken as it is after this long. */
export const FILE_LAG_MS = 450;

/** What Claude waits for: a permission, or an MCP server's form. */
export interface Wanted extends Permission {
  form?: { schema: unknown };
}

/** A use of a tool, by the main agent or a subagent. */
export interface Call {
  tool: string;
  /** A hash of each field of its input. */
  fields: string[];
  agentId?: string;
}

/** A hook that waits in the keeper. */
export interface HeldHook extends Wanted {
  request: Omit<Request, 'at'>;
  isAnswerable: boolean;
  at?: number;
  call?: Call;
  /** The id of that call, once the file has shown it. */
  callId?: string;
  /** The words that the TUI reported for its dialog. */
  dialog?: string;
}

/** A message that was pasted and is not in the file yet. It has its row already. */
export interface Pasted {
  id: string;
  gist: string;
  isCommand: boolean;
  /** It was pasted during a turn, and Claude has not queued it yet. */
  awaitsQueue?: boolean;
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
  startedAt?: number;
  isReady?: boolean;
  /** The TUI draws for a screen reader. */
  isFlat?: boolean;
  hasHooks?: boolean;
  /** When a hook last reported a prompt. A rule can block that hook and still let the one of the session's start run. */
  promptAt?: number;
  /** The last state reported over OSC 7501. Absent for a version that reports none. */
  reported?: { state: string; message?: string; at: number };
  /** The last hook that spoke of the turn's end. */
  stop?: Closing;
  /** That hook listed subagents that are still at work. */
  hasSubagents?: boolean;
  /** The subagents that the TUI reports to be at work. */
  subagentIds?: string[];
  /** When the file last showed the end of a turn. */
  fileEndAt?: number;
  /** The file tells a failure more exactly than the hook does. */
  fileFailure?: Failure;
  closing?: Closing;
  /** The open turn began with a message from Claude's queue, for which no signal comes. */
  isTurnFromQueue?: boolean;
  /** Muster has interrupted the open turn. */
  hasInterrupted?: boolean;
  /** The open turn's prompt, until the file has it. */
  opening?: { promptId: string; text: string; messageId?: string };
  writtenPromptId?: string;
  /** The messages in Claude's own queue. */
  queued?: string[];
  /** Muster has pressed the key that moves them into the composer. */
  isPulling?: boolean;
  asks: HeldHook[];
  /** The calls that have neither started nor been refused. */
  calls?: (Call & { id: string })[];
  /** The words that the TUI has reported for the dialog that it shows. */
  dialog?: string;
  dialogChangedAt?: number;
  /** No hook has come for that dialog, and the user has not been told of it yet. */
  isDialogUnexplained?: boolean;
  /** When Muster last saw the composer empty and typed into it. */
  emptyAt?: number;
  /** Claude has put a message back into the composer, and Muster has that message. */
  isPutBack?: boolean;
  /** When Muster last pressed a key to clear the composer or close a menu. */
  clearedAt?: number;
  /** The composer held a draft, other than a command, when it was last on the screen. */
  hadDraft?: boolean;
  /** A command that Muster pasted has a dialog on the screen. */
  hasCommandDialog?: boolean;
  /** The tokens of the model's last answer, which the file repeats with each block. */
  counted?: Tokens & { messageId: string };
  applied: { model?: string; effort?: string; permissionMode?: string };
}

export interface Memory {
  /** How far each session file has been read. */
  offsets: Record<string, number>;
  /** The last launch has ended with all of its file read. */
  isFileLeft?: boolean;
  pasted: Pasted[];
  /** The to-do list by id, and the key of its row in the open turn. */
  tasks?: Record<string, { content: string; status: string }>;
  tasksRow?: string;
  launch: LaunchMemory;
}

export type Context = DriverContext<Memory>;

export const isBusy = ({ reported }: LaunchMemory): boolean =>
  reported?.state === 'working' || reported?.state === 'blocked';

export function recall({ memory }: Context): Memory {
  memory.offsets ??= {};
  memory.pasted ??= [];
  memory.launch ??= { configDir: '', asks: [], applied: {} };
  return memory as Memory;
}
