import { z } from 'zod';
import { optionalNumber, optionalText } from '../kit/schemas';

const text = z.string().catch('');

const changeSchema = z.object({ path: z.string(), kind: z.object({ type: z.string() }), diff: text });

/** The fields of every kind of item that Muster shows. Fields that an item's kind lacks come out empty. */
export const itemSchema = z.object({
  type: z.string(),
  id: z.string(),
  startedAtMs: optionalNumber,
  status: optionalText,
  clientId: optionalText,
  text,
  content: z.array(z.object({ type: z.string(), text })).catch([]),
  summary: z.array(z.string()).catch([]),
  command: text,
  commandActions: z
    .array(z.object({ type: z.string(), command: text, path: optionalText, query: optionalText }))
    .catch([]),
  aggregatedOutput: optionalText,
  changes: z.array(changeSchema).catch([]),
  server: optionalText,
  tool: text,
  result: z
    .object({ content: z.array(z.object({ text, data: optionalText, mimeType: optionalText })) })
    .optional()
    .catch(undefined),
  error: z.object({ message: z.string() }).optional().catch(undefined),
  prompt: optionalText,
  query: text,
  path: text,
  exitCode: optionalNumber,
  savedPath: optionalText,
  receiverThreadIds: z.array(z.string()).catch([]),
  agentThreadId: optionalText,
  agentPath: text,
  kind: optionalText,
  questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).catch([]) })).catch([]),
});
export type Item = z.output<typeof itemSchema>;

export const errorSchema = z.object({
  message: z.string(),
  codexErrorInfo: z.unknown().optional(),
  additionalDetails: optionalText,
});
export type TurnError = z.output<typeof errorSchema>;

export const turnSchema = z.object({
  id: z.string(),
  status: z.enum(['inProgress', 'completed', 'interrupted', 'failed', 'unknown']).catch('unknown'),
  items: z.array(itemSchema).catch([]),
  error: errorSchema.optional().catch(undefined),
  /** In seconds. */
  startedAt: optionalNumber,
  durationMs: optionalNumber,
});
export type Turn = z.output<typeof turnSchema>;

export const turnsPageSchema = z.object({ data: z.array(turnSchema), nextCursor: optionalText });

export const threadSchema = z.object({
  id: z.string(),
  path: optionalText,
  ephemeral: z.boolean().catch(false),
  parentThreadId: optionalText,
  source: z.unknown().optional(),
  updatedAt: z.number().catch(0),
  status: z.object({ type: z.string() }).catch({ type: 'idle' }),
});
export type Thread = z.output<typeof threadSchema>;

const sandboxSchema = z.object({ type: z.string() }).optional().catch(undefined);

/** A thread's settings, under the names of both the reply to a resume and the notification of a change. */
export const appliedSchema = z.object({
  model: optionalText,
  effort: optionalText,
  reasoningEffort: optionalText,
  approvalPolicy: optionalText,
  approvalsReviewer: optionalText,
  sandbox: sandboxSchema,
  sandboxPolicy: sandboxSchema,
  activePermissionProfile: z.object({ id: z.string() }).optional().catch(undefined),
  collaborationMode: z.object({ mode: z.string() }).optional().catch(undefined),
});
export type Applied = z.output<typeof appliedSchema>;

export const openedSchema = appliedSchema.extend({
  thread: threadSchema,
  modelProvider: optionalText,
  initialTurnsPage: turnsPageSchema.optional().catch(undefined),
});
export type Opened = z.output<typeof openedSchema>;

const tokensSchema = z.object({ inputTokens: z.number(), outputTokens: z.number() });
const tokenUsageSchema = z.object({ last: tokensSchema, modelContextWindow: optionalNumber });
export type TokenUsage = z.output<typeof tokenUsageSchema>;

const windowSchema = z
  .object({ usedPercent: z.number(), windowDurationMins: optionalNumber, resetsAt: optionalNumber })
  .optional()
  .catch(undefined);

const hookRunSchema = z.object({
  eventName: z.string(),
  status: z.string(),
  entries: z.array(z.object({ kind: z.string(), text })).catch([]),
});
export type HookRun = z.output<typeof hookRunSchema>;

/** The parameters of every notification that Muster follows. */
export const notificationSchema = z.object({
  threadId: optionalText,
  turnId: optionalText,
  thread: threadSchema.optional().catch(undefined),
  turn: turnSchema.optional().catch(undefined),
  item: itemSchema.optional().catch(undefined),
  status: z.object({ type: z.string() }).optional().catch(undefined),
  threadSettings: appliedSchema.optional().catch(undefined),
  /** An MCP server's error is a plain string. */
  error: z
    .preprocess((error) => (typeof error === 'string' ? { message: error } : error), errorSchema)
    .optional()
    .catch(undefined),
  itemId: text,
  delta: text,
  plan: z.unknown().optional(),
  tokenUsage: tokenUsageSchema.optional().catch(undefined),
  rateLimits: z
    .object({ limitId: optionalText, limitName: optionalText, primary: windowSchema, secondary: windowSchema })
    .optional()
    .catch(undefined),
  run: hookRunSchema.optional().catch(undefined),
  name: text,
  message: text,
  summary: text,
  details: text,
  fromModel: text,
  toModel: text,
  willRetry: z.boolean().catch(false),
  requestId: z.union([z.number(), z.string()]).optional().catch(undefined),
});
export type Notification = z.output<typeof notificationSchema>;

export const serverRequestSchema = z.object({
  threadId: optionalText,
  itemId: text,
  command: text,
  commandActions: itemSchema.shape.commandActions,
  reason: optionalText,
  cwd: optionalText,
  networkApprovalContext: z.unknown().optional(),
  additionalPermissions: z.unknown().optional(),
  serverName: text,
  requestedSchema: z.unknown().optional(),
  url: optionalText,
  _meta: z.object({ codex_approval_kind: optionalText, tool_params: z.unknown().optional() }).catch({}),
  message: text,
  permissions: z.unknown().optional(),
  questions: z
    .array(
      z.object({
        id: z.string(),
        question: z.string(),
        options: z.array(z.object({ label: z.string(), description: optionalText })).catch([]),
      }),
    )
    .catch([]),
});
export type ServerRequest = z.output<typeof serverRequestSchema>;

export const skillsSchema = z.object({
  data: z.array(
    z.object({ skills: z.array(z.object({ name: z.string(), description: text, enabled: z.boolean().catch(true) })) }),
  ),
});
