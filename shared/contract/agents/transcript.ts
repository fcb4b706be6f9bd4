import { z } from 'zod';
import { turnCheckpointSchema } from '../checkpoints/schemas';
import { shownRefusalSchema } from '../sandbox/schemas';
import { viaSchema } from '../teams/schemas';
import { failureSchema, outcomeSchema, receiptSchema } from './turns';

export const toolKindSchema = z.enum(['run', 'read', 'search', 'edit', 'agent', 'other']);
export type ToolKind = z.infer<typeof toolKindSchema>;

export const toolStateSchema = z.enum(['active', 'ok', 'error', 'unsettled']);
export type ToolState = z.infer<typeof toolStateSchema>;

export const todoSchema = z.object({ text: z.string(), state: z.enum(['open', 'active', 'done']) });
export type Todo = z.infer<typeof todoSchema>;

export const tokensSchema = z.object({
  /** Cached ones included. */
  input: z.number(),
  output: z.number(),
});
export type Tokens = z.infer<typeof tokensSchema>;

/** The point in a provider's session from which a fork continues. */
export const forkPointSchema = z.object({ sessionId: z.string(), id: z.string() });
export type ForkPoint = z.infer<typeof forkPointSchema>;

export const turnCostSchema = z.object({
  tokens: tokensSchema.optional(),
  /** The part of its cost that is known. */
  costUsd: z.number().optional(),
  /** Muster has priced some of its tokens, because the provider reported no cost for them. */
  isCostEstimated: z.boolean().optional(),
  /** It used a model that has no price, or reported nothing. */
  hasUnknownCost: z.boolean().optional(),
});
export type TurnCost = z.infer<typeof turnCostSchema>;

/** The total of an agent's ended turns. */
export const spentSchema = z.object({
  tokens: z.number(),
  costUsd: z.number().optional(),
  isCostEstimated: z.boolean().optional(),
  /** The turns whose cost is missing from `costUsd`, in whole or in part. */
  unknownCostTurns: z.number().optional(),
});
export type Spent = z.infer<typeof spentSchema>;

export const turnFactsSchema = turnCostSchema.extend({
  /** The files that its edits changed. */
  files: z.array(z.string()).optional(),
  forkPoint: forkPointSchema.optional(),
});
export type TurnFacts = z.infer<typeof turnFactsSchema>;

export const approvalSchema = z.object({
  state: z.enum(['waiting', 'allowed', 'denied']),
  /** The user's reason for a denial, or their answer to a question. */
  text: z.string().optional(),
  /** The workspace's patterns, or its exact command, that allowed it without a question. */
  allowedBy: z.array(z.string()).optional(),
});
export type Approval = z.infer<typeof approvalSchema>;

const anyBody = z.object({
  /** The `seq` of the call that started the subagent whose row this is. */
  parent: z.number().optional(),
  /** For a call, a plan or a question that was put to the user. */
  approval: approvalSchema.optional(),
});

const messageBody = anyBody.extend({
  kind: z.literal('message'),
  text: z.string(),
  from: z.string(),
  via: viaSchema.optional(),
  receipt: receiptSchema,
  /** Absolute paths. */
  attachments: z.array(z.string()).optional(),
  /** It waited in the queue, and was delivered after the row with this `seq`. */
  after: z.number().optional(),
});

const textBody = anyBody.extend({
  kind: z.enum(['said', 'thought', 'note']),
  text: z.string(),
  isPlan: z.boolean().optional(),
  todos: z.array(todoSchema).optional(),
  /** For a note that says what the agent's sandbox refused. */
  refusal: shownRefusalSchema.optional(),
});

const toolBody = anyBody.extend({
  kind: z.literal('tool'),
  tool: toolKindSchema,
  /** The command, the path or the pattern, with no verb. */
  title: z.string(),
  state: toolStateSchema,
  added: z.number().optional(),
  removed: z.number().optional(),
  exitCode: z.number().optional(),
  /** The absolute paths of the files that it wrote, and of the images that it returned. */
  files: z.array(z.string()).optional(),
  /** `transcript.detail` has a unified diff for an edit, and the output for anything else. */
  hasDetail: z.boolean().optional(),
  /** The row shows this job of Muster's, and not a call by the agent. */
  job: z.string().optional(),
});

const turnBody = anyBody.extend({
  kind: z.literal('turn'),
  outcome: outcomeSchema,
  failure: failureSchema.optional(),
  durationMs: z.number().optional(),
  checkpoint: turnCheckpointSchema.optional(),
  ...turnFactsSchema.shape,
});

export const rowBodySchema = z.discriminatedUnion('kind', [messageBody, textBody, toolBody, turnBody]);
export type RowBody = z.infer<typeof rowBodySchema>;

/** A row's `seq` never changes. `rev` grows whenever the row does. */
export const rowPositionShape = { seq: z.number(), at: z.number(), rev: z.number() };

export const rowSchema = z.discriminatedUnion('kind', [
  messageBody.extend(rowPositionShape),
  textBody.extend(rowPositionShape),
  toolBody.extend(rowPositionShape),
  turnBody.extend(rowPositionShape),
]);
export type Row = z.infer<typeof rowSchema>;

/** Text that is still arriving. It is not a row: a row replaces it, or it is dropped. */
export const liveTextSchema = z.object({
  key: z.string(),
  kind: z.enum(['said', 'thought', 'output']),
  text: z.string(),
  /** For output, the `seq` of its call. */
  seq: z.number().optional(),
});
export type LiveText = z.infer<typeof liveTextSchema>;

export const rowPageSchema = z.object({
  /** Oldest first. */
  rows: z.array(rowSchema),
  hasEarlier: z.boolean(),
  /** Messages that were queued before these rows, and delivered among them. */
  late: z.array(rowSchema),
});
export type RowPage = z.infer<typeof rowPageSchema>;
