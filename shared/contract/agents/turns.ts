// What happens in a turn: messages, requests to the user, and how it ends.
import { z } from 'zod';

/** `unknown` is for a turn that is over, though Muster could not read how it ended. */
export const outcomeSchema = z.enum(['completed', 'interrupted', 'failed', 'unknown']);
export type Outcome = z.infer<typeof outcomeSchema>;

export const failureSchema = z.object({
  kind: z.enum(['auth', 'quota', 'capacity', 'context', 'guard', 'crash', 'other']),
  message: z.string(),
  retryAt: z.number().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

export const questionSchema = z.object({
  id: z.string(),
  text: z.string(),
  choices: z.array(z.object({ label: z.string(), description: z.string().optional() })),
  isMultiple: z.boolean().optional(),
  isOptional: z.boolean().optional(),
  /** It takes only one of its choices, and no free text. */
  isClosed: z.boolean().optional(),
});
export type Question = z.infer<typeof questionSchema>;

export const requestSchema = z.object({
  id: z.string(),
  kind: z.enum(['approval', 'question', 'plan']),
  /** The command, file or question itself. */
  summary: z.string(),
  /** What is asked, in a few words: "Wants to run a command". */
  title: z.string(),
  /** The whole command, diff, plan or list of choices, where the summary is not all of it. */
  detail: z.string().optional(),
  isDiff: z.boolean().optional(),
  questions: z.array(questionSchema).optional(),
  /** The exact command, if it can be allowed permanently in this workspace. */
  command: z.string().optional(),
  /** The folder that the command starts in, from a CLI whose shell may have left the agent's own. */
  cwd: z.string().optional(),
  /** The provider's reason why no pattern may allow that command. */
  onlyExactReason: z.string().optional(),
  /** The patterns that "Always allow here" proposes, one for each part of the command that is not allowed yet. */
  patterns: z.array(z.string()).optional(),
  /** Why none is proposed. */
  noPatternReason: z.string().optional(),
  /** What allowing it for the session would allow, if the provider can do that. */
  sessionScope: z.string().optional(),
  /** The provider does not wait for it. Its answer is a message, and it lasts until the next turn starts. */
  isAside: z.boolean().optional(),
  /** The user has allowed this beforehand, so Muster answers without asking. */
  isGranted: z.boolean().optional(),
  /** The workspace's patterns, or its exact command, by which it is granted. */
  allowedBy: z.array(z.string()).optional(),
  /** The key of the call or plan that it is about, whose row then shows the answer. */
  rowKey: z.string().optional(),
  at: z.number(),
});
export type Request = z.infer<typeof requestSchema>;

export const receiptSchema = z.object({
  id: z.string(),
  state: z.enum(['queued', 'sent', 'delivered', 'uncertain', 'failed', 'dropped']),
  reason: z.string().optional(),
});
export type Receipt = z.infer<typeof receiptSchema>;

export const endedTurnSchema = z.object({
  outcome: outcomeSchema,
  failure: failureSchema.optional(),
  /** The start of the last reply. */
  summary: z.string().optional(),
  /** The agent left its task with no result, which `summary` then says. */
  isUnfinished: z.boolean().optional(),
  /** Lines that the turn's edits added and removed. */
  added: z.number().optional(),
  removed: z.number().optional(),
  at: z.number(),
});
export type EndedTurn = z.infer<typeof endedTurnSchema>;
