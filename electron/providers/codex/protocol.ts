import { z } from 'zod';

const text = z.string().catch('');
const maybeText = z.string().optional().catch(undefined);
const maybeNumber = z.number().optional().catch(undefined);

const changeSchema = z.object({ path: z.string(), kind: z.object({ type: z.string() }), diff: text });

/** The fields of every kind of item that Muster shows. Those of another kind come out empty. */
export const itemSchema = z.object({
  type: z.string(),
  id: z.string(),
  startedAtMs: maybeNumber,
  status: maybeText,
  clientId: maybeText,
  text,
  content: z.array(z.object({ type: z.string(), text })).catch([]),
  summary: z.array(z.string()).catch([]),
  command: text,
  commandActions: z.array(z.object({ type: z.string(), command: text, path: maybeText, query: maybeText })).catch([]),
  aggregatedOutput: maybeText,
  changes: z.array(changeSchema).catch([]),
  server: maybeText,
  tool: text,
  result: z
    .object({ content: z.array(z.object({ text, data: maybeText, mimeType: maybeText })) })
    .optional()
    .catch(undefined),
  error: z.object({ message: z.string() }).optional().catch(undefined),
  prompt: maybeText,
  query: text,
  path: text,
  exitCode: maybeNumber,
  savedPath: maybeText,
  receiverThreadIds: z.array(z.string()).catch([]),
  agentThreadId: maybeText,
  agentPath: text,
  kind: maybeText,
  questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).catch([]) })).catch([]),
});
export type Item = z.output<typeof itemSchema>;

export const errorSchema = z.object({
  message: z.string(),
  codexErrorInfo: z.unknown().optional(),
  additionalDetails: maybeText,
});
export type TurnError = z.output<typeof errorSchema>;

export const turnSchema = z.object({
  id: z.string(),
  status: z.enum(['inProgress', 'completed', 'interrupted', 'failed', 'unknown']).catch('unknown'),
  items: z.array(itemSchema).catch([]),
  error: errorSchema.optional().catch(undefined),
  /** In seconds. */
  startedAt: maybeNumber,
  durationMs: maybeNumber,
});
export type Turn = z.output<typeof turnSchema>;

export const turnsPageSchema = z.object({ data: z.array(turnSchema), nextCursor: maybeText });

export const threadSchema = z.object({
  id: z.string(),
  path: maybeText,
  ephemeral: z.boolean().catch(false),
  parentThreadId: maybeText,
  source: z.unknown().optional(),
  updatedAt: z.number().catch(0),
  status: z.object({ type: z.string() }).catch({ type: 'idle' }),
});
export type Thread = z.output<typeof threadSchema>;

const sandboxSchema = z.object({ type: z.string() }).optional().catch(undefined);

/** A thread's settings, under the names of both the reply to a resume and the notification of a change. */
export const appliedSchema = z.object({
  model: maybeText,
  effort: maybeText,
  reasoningEffort: maybeText,
  approvalPolicy: maybeText,
  approvalsReviewer: maybeText,
  sandbox: sandboxSchema,
  sandboxPolicy: sandboxSchema,
  activePermissionProfile: z.object({ id: z.string() }).optional().catch(undefined),
  collaborationMode: z.object({ mode: z.string() }).optional().catch(undefined),
});
export type Applied = z.output<typeof appliedSchema>;

export const openedSchema = appliedSchema.extend({
  thread: threadSchema,
  modelProvider: maybeText,
  initialTurnsPage: turnsPageSchema.optional().catch(undefined),
});
export type Opened = z.output<typeof openedSchema>;

const tokensSchema = z.object({ inputTokens: z.number(), outputTokens: z.number() });
const tokenUsageSchema = z.object({ total: tokensSchema, last: tokensSchema, modelContextWindow: maybeNumber });
export type TokenUsage = z.output<typeof tokenUsageSchema>;

const windowSchema = z
  .object({ usedPercent: z.number(), windowDurationMins: maybeNumber, resetsAt: maybeNumber })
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
  threadId: maybeText,
  turnId: maybeText,
  thread: threadSchema.optional().catch(undefined),
  turn: turnSchema.optional().catch(undefined),
  item: itemSchema.optional().catch(undefined),
  status: z.object({ type: z.string() }).optional().catch(undefined),
  threadSettings: appliedSchema.optional().catch(undefined),
  /** That of an MCP server is only its words. */
  error: z
    .preprocess((error) => (typeof error === 'string' ? { message: error } : error), errorSchema)
    .optional()
    .catch(undefined),
  itemId: text,
  delta: text,
  plan: z.unknown().optional(),
  tokenUsage: tokenUsageSchema.optional().catch(undefined),
  rateLimits: z
    .object({ limitId: maybeText, limitName: maybeText, primary: windowSchema, secondary: windowSchema })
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
  threadId: maybeText,
  itemId: text,
  command: text,
  commandActions: itemSchema.shape.commandActions,
  reason: maybeText,
  cwd: maybeText,
  networkApprovalContext: z.unknown().optional(),
  additionalPermissions: z.unknown().optional(),
  serverName: text,
  requestedSchema: z.unknown().optional(),
  url: maybeText,
  _meta: z.object({ codex_approval_kind: maybeText, tool_params: z.unknown().optional() }).catch({}),
  message: text,
  permissions: z.unknown().optional(),
  questions: z
    .array(
      z.object({
        id: z.string(),
        question: z.string(),
        options: z.array(z.object({ label: z.string(), description: maybeText })).catch([]),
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
