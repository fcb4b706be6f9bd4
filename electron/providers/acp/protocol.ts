// The Agent Client Protocol, with the fields that Muster reads. Agents differ, so nearly all of it may be missing.

import { z } from 'zod';
import type { PipeProtocol } from '../kit/pipe';
import { optionalNumber, optionalText } from '../kit/schemas';

const flag = z.boolean().catch(false);
const each = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<z.ZodArray<Schema>>> =>
  z.array(schema).optional().catch(undefined);

export const messageSchema = z.object({
  id: z.union([z.string(), z.number()]).optional().catch(undefined),
  method: optionalText,
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: optionalNumber, message: z.string(), data: z.unknown().optional() }).optional(),
});
export type RpcMessage = z.output<typeof messageSchema>;

export const rpc = (message: object): object => ({ jsonrpc: '2.0', ...message });

export const PROTOCOL: PipeProtocol<RpcMessage> = {
  lineSchema: messageSchema,
  callLine: (id, call) => rpc({ id, ...call }),
  replyId: ({ id, method }) => (id === undefined || method ? undefined : String(id)),
};

export const capabilitiesSchema = z.object({
  agentCapabilities: z
    .object({
      loadSession: flag,
      mcpCapabilities: z.object({ http: flag }).catch({ http: false }),
      promptCapabilities: z.object({ image: flag }).catch({ image: false }),
      sessionCapabilities: z.object({ resume: z.unknown().optional() }).catch({}),
    })
    .optional()
    .catch(undefined),
});

const choiceSchema = z.object({ value: z.string(), name: z.string() });
export const optionSchema = z.object({
  id: z.string(),
  category: optionalText,
  currentValue: optionalText,
  // They may come in groups.
  options: z
    .array(z.union([choiceSchema, z.object({ options: z.array(choiceSchema) }).transform(({ options }) => options)]))
    .transform((choices) => choices.flat())
    .catch([]),
});
export type ConfigOption = z.output<typeof optionSchema>;

export const sessionSchema = z
  .object({
    sessionId: optionalText,
    configOptions: each(optionSchema),
    /** The older way to offer modes. */
    modes: z
      .object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string() })) })
      .optional()
      .catch(undefined),
  })
  .catch({});

export const contentSchema = z.object({
  type: optionalText,
  text: optionalText,
  data: optionalText,
  mimeType: optionalText,
});

export const toolCallSchema = z.object({
  toolCallId: z.string(),
  title: optionalText,
  kind: optionalText,
  status: optionalText,
  rawInput: z.record(z.string(), z.unknown()).optional().catch(undefined),
  rawOutput: z
    .object({ metadata: z.object({ exit: optionalNumber }) })
    .optional()
    .catch(undefined),
  locations: each(z.object({ path: z.string() })),
  content: each(
    z.object({
      type: z.string(),
      content: contentSchema.optional(),
      path: optionalText,
      oldText: optionalText,
      newText: optionalText,
    }),
  ),
});
export type ToolCall = z.output<typeof toolCallSchema>;

export const updateSchema = z.object({
  sessionId: optionalText,
  update: z.looseObject({
    sessionUpdate: z.string(),
    messageId: optionalText,
    used: optionalNumber,
    size: optionalNumber,
    cost: z.object({ amount: z.number(), currency: z.string() }).optional().catch(undefined),
    availableCommands: each(z.object({ name: z.string(), description: z.string().catch('') })),
    configOptions: each(optionSchema),
    currentModeId: optionalText,
    title: optionalText,
  }),
});
export type Update = z.output<typeof updateSchema>['update'];

export const permissionSchema = z.object({
  toolCall: toolCallSchema,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});

const modelUsageSchema = z.object({
  model: z.string(),
  token_count: z.object({ input_tokens: z.number(), output_tokens: z.number() }),
});

export const promptResultSchema = z
  .object({
    stopReason: optionalText,
    usage: z
      .object({
        inputTokens: z.number(),
        outputTokens: z.number(),
        cachedReadTokens: optionalNumber,
        cachedWriteTokens: optionalNumber,
        thoughtTokens: optionalNumber,
        totalTokens: optionalNumber,
      })
      .optional()
      .catch(undefined),
    /** Gemini says here which models it chose. */
    _meta: z
      .object({ quota: z.object({ model_usage: z.array(modelUsageSchema) }) })
      .optional()
      .catch(undefined),
  })
  .catch({});
export type PromptResult = z.output<typeof promptResultSchema>;
