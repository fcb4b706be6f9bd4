// The lines of `claude -p` in stream-json, with the fields that Muster reads.
import { z } from 'zod';
import type { Offers } from '../../../shared/contract/providers/schemas';
import { suggestionsSchema } from './permissions';
import { usageSchema } from './records';

export const STREAM_ARGUMENTS = '-p --input-format stream-json --output-format stream-json --verbose'.split(' ');

/** It names a file. */
export const sessionIdSchema = z.string().regex(/^[\w-]{1,128}$/);
const text = z.string().optional().catch(undefined);
const number = z.number().optional().catch(undefined);
const count = z.number().catch(0);
const usedSchema = z
  .object({
    inputTokens: count,
    cacheReadInputTokens: count,
    cacheCreationInputTokens: count,
    outputTokens: count,
    costUSD: count,
    contextWindow: number,
  })
  .transform((used) => ({
    tokens: {
      input: used.inputTokens + used.cacheReadInputTokens + used.cacheCreationInputTokens,
      output: used.outputTokens,
    },
    costUsd: used.costUSD,
    contextWindow: used.contextWindow,
  }));
const modelUsageSchema = z.record(z.string(), usedSchema).catch({});
const windowSchema = z.object({ resetsAt: number, utilization: number });

const requestSchema = z.object({
  subtype: z.string(),
  tool_name: z.string().catch(''),
  tool_use_id: text,
  input: z.record(z.string(), z.unknown()).catch({}),
  permission_suggestions: suggestionsSchema,
  mcp_server_name: z.string().catch(''),
  message: z.string().catch(''),
  url: text,
  requested_schema: z.unknown().optional(),
});
export type ControlRequest = z.output<typeof requestSchema>;

const responseSchema = z.object({
  request_id: z.string(),
  error: text,
  response: z.unknown().optional(),
  pending_permission_requests: z.array(z.object({ request_id: z.string(), request: requestSchema })).catch([]),
});
export type ControlResponse = z.output<typeof responseSchema>;

export const lineSchema = z.looseObject({
  type: z.string(),
  subtype: text,
  uuid: text,
  session_id: sessionIdSchema.optional().catch(undefined),
  parent_tool_use_id: text,
  state: text,
  command_uuid: text,
  request_id: text,
  request: requestSchema.optional().catch(undefined),
  response: responseSchema.optional().catch(undefined),
  model: text,
  permissionMode: text,
  status: text,
  summary: text,
  tool_use_id: text,
  mcp_servers: z.array(z.object({ status: text })).catch([]),
  plugin_errors: z.array(z.object({ plugin: z.string(), message: z.string() })).catch([]),
  hook_name: text,
  hook_event: text,
  outcome: text,
  exit_code: number,
  stderr: text,
  output: text,
  key: text,
  text,
  event: z
    .object({ usage: usageSchema, message: z.object({ id: text, usage: usageSchema }).optional() })
    .optional()
    .catch(undefined),
  tasks: z.array(z.unknown()).catch([]),
  attempt: number,
  max_retries: number,
  error_status: number,
  error: text,
  result: text,
  errors: z.array(z.string()).catch([]),
  terminal_reason: text,
  usage: usageSchema,
  modelUsage: modelUsageSchema,
  model_usage_since_last_result: modelUsageSchema,
  rate_limit_info: windowSchema
    .extend({ status: text, rateLimitType: text, unifiedWindows: z.record(z.string(), windowSchema).catch({}) })
    .optional()
    .catch(undefined),
});
export type Line = z.output<typeof lineSchema>;

export const streamEventSchema = z.object({
  type: z.literal('stream_event'),
  event: z.object({
    type: z.string(),
    delta: z.object({ text, thinking: text }).optional().catch(undefined),
  }),
});

export const appliedSchema = z.object({ applied: z.object({ model: text, effort: text }) });

/** What the handshake tells of the session. It can be repeated at any time. */
export const standingSchema = z
  .object({ session_state: text, current_permission_mode: text, account: z.unknown().optional() })
  .catch({});

const handshakeSchema = z.object({
  models: z.array(
    z.object({
      value: z.string(),
      displayName: z.string(),
      resolvedModel: text,
      supportedEffortLevels: z.array(z.string()).default([]),
    }),
  ),
  commands: z.array(z.object({ name: z.string(), description: z.string().catch('') })).catch([]),
});

export function offersIn(handshake: unknown): Offers | undefined {
  const listed = handshakeSchema.safeParse(handshake).data;
  if (!listed) return undefined;
  return {
    models: listed.models.map(({ value, displayName, resolvedModel, supportedEffortLevels }) => ({
      id: value,
      label: displayName,
      efforts: supportedEffortLevels,
      isDefault: value === 'default',
      resolved: resolvedModel,
    })),
    commands: listed.commands.map(({ name, description }) => ({
      name: `/${name}`,
      description: description.slice(0, 200),
    })),
  };
}
