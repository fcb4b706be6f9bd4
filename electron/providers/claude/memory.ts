import { z } from 'zod';
import { failureSchema, outcomeSchema, requestSchema } from '../../../shared/contract/agents/turns';
import { usedTokensSchema } from '../../store/charges';
import {
  listOrEmpty,
  objectOrDefaults,
  optional,
  optionalFlag,
  optionalNumber,
  optionalText,
  recordOrEmpty,
} from '../kit/schemas';
import type { DriverContext } from '../provider';
import { permissionSchema } from './permissions';

/** Claude writes its file about 100 ms late. Anything that has not shown up there after this long is taken as absent. */
export const FILE_LAG_MS = 450;

/** What Claude waits for: a permission, or an MCP server's form. */
const openRequestSchema = permissionSchema.extend({ form: optional(z.object({ schema: z.unknown().optional() })) });

/** A use of a tool, by the main agent or a subagent. */
const callSchema = z.object({
  tool: z.string(),
  /** A hash of each field of its input. */
  fields: z.array(z.string()),
  agentId: optionalText,
});
export type Call = z.infer<typeof callSchema>;

/** A hook that waits in the keeper. */
const heldHookSchema = openRequestSchema.extend({
  request: requestSchema.omit({ at: true }),
  isAnswerable: z.boolean(),
  at: optionalNumber,
  call: optional(callSchema),
  /** The id of that call, once the file has shown it. */
  callId: optionalText,
  /** The message that the TUI reported for its dialog. */
  dialog: optionalText,
});
export type HeldHook = z.infer<typeof heldHookSchema>;

/** A message that was pasted and is not in the file yet. It has its row already. */
const pastedSchema = z.object({
  id: z.string(),
  /** The start of its text without white space, by which it is recognised. */
  fingerprint: z.string(),
  isCommand: z.boolean(),
  /** It was pasted during a turn, and Claude has not queued it yet. */
  awaitsQueue: optionalFlag,
});
export type PastedMessage = z.infer<typeof pastedSchema>;

const turnResultSchema = z.object({ outcome: outcomeSchema, failure: optional(failureSchema), summary: optionalText });
const turnEndSchema = turnResultSchema.extend({ at: z.number() });
export type TurnEnd = z.infer<typeof turnEndSchema>;

/** The tokens so far of one answer of the model. */
const answerTokensSchema = usedTokensSchema.extend({ messageId: z.string(), model: optionalText });
export type AnswerTokens = z.infer<typeof answerTokensSchema>;

/** The state of one launch. The chat view uses only `configDir`. */
const launchSchema = objectOrDefaults({
  configDir: z.string().catch(''),
  /** The folder in which a sandboxed Claude registers its session. */
  ownRegistry: optionalText,
  startedAt: optionalNumber,
  isReady: optionalFlag,
  /** The TUI draws for a screen reader. */
  isFlat: optionalFlag,
  hasHooks: optionalFlag,
  /** When a hook last reported a prompt. A user's rule can block that hook and still let SessionStart run. */
  promptAt: optionalNumber,
  /** The last state reported over OSC 7501. Absent for a version that reports none. */
  reported: optional(z.object({ state: z.string(), message: optionalText, at: z.number() })),
  /** The turn's end, as the last Stop, StopFailure or Interrupt hook reported it. */
  stop: optional(turnEndSchema),
  /** That hook listed subagents that are still working. */
  hasSubagents: optionalFlag,
  /** The subagents that the TUI reports as working. */
  subagentIds: optional(z.array(z.string())),
  /** When the file last showed the end of a turn. */
  fileEndAt: optionalNumber,
  /** The file describes a failure more exactly than the hook does. */
  fileFailure: optional(failureSchema),
  /** The turn's end has been signalled, and its last rows may still be on their way to the file. */
  closing: optional(turnEndSchema),
  /** The open turn began with a message from Claude's queue, for which no signal comes. */
  isTurnFromQueue: optionalFlag,
  /** The TUI has reported an error since the last turn started. It may report `working` for a moment after that. */
  hasReportedError: optionalFlag,
  /** Muster has interrupted the open turn. */
  hasInterrupted: optionalFlag,
  /** The open turn's prompt, until the file has it. */
  opening: optional(z.object({ promptId: z.string(), text: z.string(), messageId: optionalText })),
  writtenPromptId: optionalText,
  /** The messages in Claude's own queue. */
  queued: optional(z.array(z.string())),
  /** Muster has pressed the key that moves them into the composer. */
  isPulling: optionalFlag,
  asks: listOrEmpty(heldHookSchema),
  /** The calls that have neither started nor been refused. */
  calls: optional(z.array(callSchema.extend({ id: z.string() }))),
  /** The message that the TUI has reported for the dialog that it shows. */
  dialog: optionalText,
  dialogChangedAt: optionalNumber,
  /** No hook has come for that dialog, and the user has not been notified of it yet. */
  isDialogUnexplained: optionalFlag,
  /** When Muster last saw the composer empty and typed into it. */
  emptyAt: optionalNumber,
  /** Claude has restored a prompt into the composer, and Muster has its own copy of that prompt. */
  isPutBack: optionalFlag,
  /** When Muster last pressed a key to clear the composer or close a menu. */
  clearedAt: optionalNumber,
  /** The composer held a draft, other than a command, when it was last on the screen. */
  hadDraft: optionalFlag,
  /** A command that Muster pasted has a dialog on the screen. */
  hasCommandDialog: optionalFlag,
  /** The model's last answer, whose tokens the file repeats with each block. */
  counted: optional(answerTokensSchema),
  /** When that answer was written. */
  countedAt: optionalNumber,
  /** When the last answer before a change of session was written. A branch starts with copies of those up to it. */
  copiedUntil: optionalNumber,
  /** By the name of each subagent's file, how far its tokens are counted. */
  subagentFiles: optional(
    z.record(z.string(), z.object({ offset: z.number(), counted: optional(answerTokensSchema) })),
  ),
  applied: objectOrDefaults({ model: optionalText, effort: optionalText, permissionMode: optionalText }),
});
export type LaunchMemory = z.infer<typeof launchSchema>;

/** The state of one launch of the chat view. */
export const chatSchema = objectOrDefaults({
  /** The open control requests, by id. */
  wanted: recordOrEmpty(openRequestSchema),
  /** How the turn has gone so far. It ends only when Claude says that it is idle. */
  result: optional(turnResultSchema),
  /** Why the model, or the user's hook, did not answer since the last result. */
  failure: optional(failureSchema),
  /** In seconds. */
  limitEndsAt: optionalNumber,
  /** Claude's id for the message that was sent last. */
  sentUuid: optionalText,
  /** Muster's id for that message while it waits in Claude's queue or for the user's hooks, and is not in the session. */
  unreadId: optionalText,
  /** Claude last said that it waits for an answer. */
  isWaiting: optionalFlag,
  /** Claude is being asked for its state, because a line could not be read. `known` are the requests that were read. */
  stateQuestion: optional(z.object({ id: z.string(), known: z.array(z.string()) })),
  /** Muster interrupted the turn, because it could not read what Claude asked. */
  hasUnreadableRequest: optionalFlag,
  /** The last answer of each subagent, by the call that started it. The main agent's key is empty. */
  counted: optional(z.record(z.string(), answerTokensSchema)),
  /** By model, the tokens that were counted and are in no result yet. */
  aheadByModel: optional(z.record(z.string(), usedTokensSchema)),
  backgroundTasks: z.number().catch(0),
  applied: objectOrDefaults({ model: optionalText, effort: optionalText }),
});
export type ChatMemory = z.infer<typeof chatSchema>;

export const memorySchema = z.object({
  /** How far each session file has been read. */
  offsets: recordOrEmpty(z.number()),
  /** The last launch read its whole file before it ended, so anything after the offset came from another process. */
  isFileLeft: optionalFlag,
  pasted: listOrEmpty(pastedSchema),
  /** The to-do list, by id. */
  tasks: optional(z.record(z.string(), z.object({ content: z.string(), status: z.string() }))),
  /** The key of the to-do list's row in the open turn. */
  tasksRow: optionalText,
  launch: launchSchema,
  chat: chatSchema,
});
export type Memory = z.infer<typeof memorySchema>;

export type Context = DriverContext<Memory>;

export const isBusy = ({ reported }: LaunchMemory): boolean =>
  reported?.state === 'working' || reported?.state === 'blocked';
