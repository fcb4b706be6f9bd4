import { z } from 'zod';
import { objectOrDefaults, optional, optionalFlag, optionalNumber, optionalText, recordOrEmpty } from '../kit/schemas';
import type { DriverContext } from '../provider';

/** The state of one launch. */
const launchSchema = objectOrDefaults({
  /** There is no app-server, and the TUI runs by itself. */
  isStandalone: optionalFlag,
  configPath: optionalText,
  profilePath: optionalText,
  /** Muster's `-c` settings. Stored only with a profile, whose thread config has to repeat them. */
  overrides: optional(z.record(z.string(), z.unknown())),
  /** The user's permission profile denies paths, which a change of sandbox in mid-session would open. */
  hasDenials: optionalFlag,
  /** In the sandbox mode: the paths that commands may only read, or not even that. */
  commandRules: optional(z.record(z.string(), z.string())),
  /** In the sandbox mode: the folders whose settings Codex must not load. */
  untrusted: optional(z.array(z.string())),
  /** In the sandbox mode: what the TUI, which runs outside, has in place of variables that lead to the agent's code. */
  viewVariables: optional(z.record(z.string(), z.string())),
  /** In the sandbox mode: when it was launched, and how far its thread's file has been searched for refused calls. */
  refusedSince: optionalNumber,
  refusedRead: optional(z.object({ path: z.string(), offset: z.number() })),
  /** The login's label, if a Muster account decides the login. */
  login: optionalText,
  /** The composer or its queue held something when it was last seen. */
  hasDraft: optionalFlag,
  /** The texts that were taken out of them and are not in Muster's composer yet. */
  taken: optional(z.array(z.string())),
  isReady: optionalFlag,
  /** The TUI's last state reported over OSC 7501. */
  reported: optionalText,
  /** The first error that the app-server printed. */
  complaint: optionalText,
});
export type LaunchMemory = z.infer<typeof launchSchema>;

/** How far the tokens in a thread's file are counted. */
const usageCursorSchema = z.object({
  offset: z.number(),
  /** The file's turns before this one ran elsewhere, or are counted already. */
  firstTurn: z.string(),
  /** The turn, the model and the thread's total input at the offset. */
  turn: optionalText,
  model: optionalText,
  total: optionalNumber,
  /** The file has a record for each request. */
  hasRecords: optionalFlag,
});
export type UsageCursor = z.infer<typeof usageCursorSchema>;

export const memorySchema = z.object({
  /** For each thread, the last turn whose rows are all stored. */
  finishedTurns: recordOrEmpty(z.string()),
  /** Codex's id of the agent's open turn. */
  openTurn: optionalText,
  /** The last turn that one of Muster's messages started as a command. */
  commandTurn: optionalText,
  /** The turn that took the message which was sent last. */
  sentTo: optional(z.object({ messageId: z.string(), turnId: z.string() })),
  /** Why the user's hook refused the last prompt of the open turn. */
  refusal: optionalText,
  /** The row of the last plan, until the next message. */
  lastPlan: optionalText,
  usage: optional(usageCursorSchema.extend({ path: z.string() })),
  /** By the thread of each subagent. */
  subagentUsage: optional(z.record(z.string(), usageCursorSchema)),
  /** The thread's total tokens, as far as a release that had no cursor counted them. */
  counted: optional(z.object({ threadId: z.string(), input: z.number(), output: z.number() })),
  launch: launchSchema,
});

export type Context = DriverContext<z.infer<typeof memorySchema>>;
