// The lines of pi's RPC mode, with the fields that Muster reads.

import { z } from 'zod';
import type { PipeProtocol } from '../kit/pipe';

const text = z.string().catch('');
const count = z.number().catch(0);

const partsSchema = z.array(z.object({ type: z.string(), text, thinking: text, data: text, mimeType: text })).catch([]);

const resultSchema = z.object({
  content: partsSchema,
  structuredContent: z.object({ exit_code: z.number() }).optional().catch(undefined),
  details: z.object({ patch: z.string() }).optional().catch(undefined),
});
export type ToolResult = z.output<typeof resultSchema>;

const messageSchema = z.object({
  role: z.string(),
  content: partsSchema,
  model: text,
  stopReason: text,
  errorMessage: text,
  usage: z
    .object({
      input: count,
      output: count,
      cacheRead: count,
      cacheWrite: count,
      cacheWrite1h: count,
      cost: z.object({ total: count }),
    })
    .optional()
    .catch(undefined),
});
export type PiMessage = z.output<typeof messageSchema>;

const inputSchema = z.record(z.string(), z.unknown()).catch({});
export const callSchema = z.object({ toolName: z.string(), input: inputSchema, toolCallId: z.string().optional() });
export type Call = z.output<typeof callSchema>;

const lineSchema = z.object({
  type: z.string(),
  id: text,
  success: z.boolean().catch(true),
  error: text,
  data: z.unknown().optional(),
  message: messageSchema.optional().catch(undefined),
  assistantMessageEvent: z.object({ type: z.string(), delta: text }).optional().catch(undefined),
  toolCallId: text,
  toolName: text,
  args: inputSchema,
  partialResult: resultSchema.optional().catch(undefined),
  result: resultSchema.optional().catch(undefined),
  isError: z.boolean().catch(false),
  aborted: z.boolean().catch(false),
  errorMessage: text,
  method: text,
  title: text,
  placeholder: text,
});
export type Line = z.output<typeof lineSchema>;

export const PROTOCOL: PipeProtocol<Line> = {
  lineSchema,
  callLine: (id, call) => ({ id, ...call }),
  replyId: ({ type, id }) => (type === 'response' ? id : undefined),
};

export const stateSchema = z.object({
  sessionId: z.string().regex(/^[\w-]{1,128}$/),
  isStreaming: z.boolean().catch(true),
  sessionFile: z.string().optional(),
  model: z.object({ id: z.string(), contextWindow: count }).optional().catch(undefined),
});
