// The lines of `claude -p` in stream-json, with the fields that Muster reads.

import { z } from 'zod';
import type { Offers } from '../../../shared/contract/providers/schemas';
import type { PipeProtocol } from '../kit/pipe';
import { optionalNumber, optionalText } from '../kit/schemas';
import { suggestionsSchema } from './permissions';
import { usageSchema } from './records';

export const STREAM_ARGUMENTS = '-p --input-format stream-json --output-format stream-json --verbose'.split(' ');

/** A session's id is used as a file name. */
export const sessionIdSchema = z.string().regex(/^[\w-]{1,128}$/);
const count = z.number().catch(0);
const usedSchema = z
  .object({
    inputTokens: count,
    cacheReadInputTokens: count,
    cacheCreationInputTokens: count,
    cacheCreationEphemeral1hInputTokens: count,
    outputTokens: count,
    costUSD: count,
    costBasis: optionalText,
    contextWindow: optionalNumber,
  })
  .transform((used) => ({
    tokens: {
      input: used.inputTokens + used.cacheReadInputTokens + used.cacheCreationInputTokens,
      output: used.outputTokens,
      cacheRead: used.cacheReadInputTokens,
      cacheWrite: used.cacheCreationInputTokens,
      cacheWriteHour: used.cacheCreationEphemeral1hInputTokens,
    },
    costUsd: used.costUSD,
    /** Claude has no price for the model, and has used another model's. */
    isCostGuessed: used.costBasis === 'unknown',
    contextWindow: used.contextWindow,
  }));
const modelUsageSchema = z.record(z.string(), usedSchema).catch({});
const windowSchema = z.object({ resetsAt: optionalNumber, utilization: optionalNumber });

const requestSchema = z.object({
  subtype: z.string(),
  tool_name: z.string().catch(''),
  tool_use_id: optionalText,
  input: z.record(z.string(), z.unknown()).catch({}),
  permission_suggestions: suggestionsSchema,
  mcp_server_name: z.string().catch(''),
  message: z.string().catch(''),
  url: optionalText,
  requested_schema: z.unknown().optional(),
});
export type ControlRequest = z.output<typeof requestSchema>;

const responseSchema = z.object({
  request_id: z.string(),
  error: optionalText,
  response: z.unknown().optional(),
  pending_permission_requests: z.array(z.object({ request_id: z.string(), request: requestSchema })).catch([]),
});
export type ControlResponse = z.output<typeof responseSchema>;

export const lineSchema = z.looseObject({
  type: z.string(),
  subtype: optionalText,
  uuid: optionalText,
  session_id: sessionIdSchema.optional().catch(undefined),
  parent_tool_use_id: optionalText,
  state: optionalText,
  command_uuid: optionalText,
  request_id: optionalText,
  request: requestSchema.optional().catch(undefined),
  response: responseSchema.optional().catch(undefined),
  model: optionalText,
  permissionMode: optionalText,
  status: optionalText,
  summary: optionalText,
  tool_use_id: optionalText,
  mcp_servers: z.array(z.object({ status: optionalText })).catch([]),
  plugin_errors: z.array(z.object({ plugin: z.string(), message: z.string() })).catch([]),
  hook_name: optionalText,
  hook_event: optionalText,
  outcome: optionalText,
  exit_code: optionalNumber,
  stderr: optionalText,
  output: optionalText,
  key: optionalText,
  text: optionalText,
  event: z
    .object({
      usage: usageSchema,
      message: z.object({ id: optionalText, model: optionalText, usage: usageSchema }).optional(),
    })
    .optional()
    .catch(undefined),
  tasks: z.array(z.unknown()).catch([]),
  attempt: optionalNumber,
  max_retries: optionalNumber,
  error_status: optionalNumber,
  error: optionalText,
  result: optionalText,
  errors: z.array(z.string()).catch([]),
  terminal_reason: optionalText,
  usage: usageSchema,
  modelUsage: modelUsageSchema,
  model_usage_since_last_result: modelUsageSchema,
  rate_limit_info: windowSchema
    .extend({
      status: optionalText,
      rateLimitType: optionalText,
      unifiedWindows: z.record(z.string(), windowSchema).catch({}),
    })
    .optional()
    .catch(undefined),
});
export type Line = z.output<typeof lineSchema>;

export const PROTOCOL: PipeProtocol<Line> = {
  lineSchema,
  callLine: (id, request) => ({ type: 'control_request', request_id: id, request }),
  replyId: ({ type, response }) => (type === 'control_response' ? response?.request_id : undefined),
};

export const streamEventSchema = z.object({
  type: z.literal('stream_event'),
  event: z.object({
    type: z.string(),
    delta: z.object({ text: optionalText, thinking: optionalText }).optional().catch(undefined),
  }),
});

export const appliedSchema = z.object({ applied: z.object({ model: optionalText, effort: optionalText }) });

/** The session's state in the handshake's reply. The handshake can be repeated at any time. */
export const sessionStateSchema = z
  .object({ session_state: optionalText, current_permission_mode: optionalText, account: z.unknown().optional() })
  .catch({});

const handshakeSchema = z.object({
  models: z.array(
    z.object({
      value: z.string(),
      displayName: z.string(),
      resolvedModel: optionalText,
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
