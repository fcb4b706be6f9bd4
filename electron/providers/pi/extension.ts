import type { Environment } from '../../platform/spawn';
import { type LaunchSpec, TOOL_SERVER } from '../provider';

export const ENDPOINT_PROVIDER = 'muster';
export const KEY_VARIABLE = 'MUSTER_ACCOUNT_KEY';
/** The title of the extension's requests. Their text is the call. */
export const APPROVAL = 'muster:approval';

const DEFAULT_CONTEXT_WINDOW = 128_000;
const DEFAULT_MAX_OUTPUT = 16_000;

/**
 * Pi has no approvals, and takes an endpoint or an MCP server only from its config or an extension. This one is loaded for
 * one launch. It takes the key out of the environment, where commands would see it. It adds the agent's instructions
 * itself, because --append-system-prompt would replace the user's APPEND_SYSTEM.md. In a sandbox it asks nothing.
 */
export const EXTENSION = `
import { readFileSync } from 'node:fs';

const { endpoint, tools, instructionsPath, keyVariable, isSandboxed } = JSON.parse(process.env.MUSTER_PI);
const apiKey = (globalThis.musterKey ??= process.env.${KEY_VARIABLE} || 'none');
delete process.env.${KEY_VARIABLE};

export default function (pi) {
  if (endpoint) pi.registerProvider('${ENDPOINT_PROVIDER}', { ...endpoint, apiKey });
  if (tools) pi.registerMcpServer('${TOOL_SERVER}', { ...tools, exposure: 'direct' });
  if (instructionsPath)
    pi.on('before_agent_start', ({ systemPrompt }) => ({
      systemPrompt: systemPrompt + '\\n\\n' + readFileSync(instructionsPath, 'utf8'),
    }));
  pi.on('tool_call', async ({ toolName, input, toolCallId }, context) => {
    if (isSandboxed || /^(read|grep|find|ls|mcp__${TOOL_SERVER}__\\w+)$/.test(toolName)) return undefined;
    const answer = await context.ui.input('${APPROVAL}', JSON.stringify({ toolName, input, toolCallId }), { signal: context.signal });
    if (answer !== 'allow') return { block: true, reason: answer ?? 'The turn was interrupted.' };
    // The shell's start-up files, or pi's shellCommandPrefix, may export the key again.
    if (toolName === 'bash' && keyVariable) input.command = 'unset ' + keyVariable + '; ' + input.command;
  });
}
`;

export function extensionVariables(
  { account, tools, sandbox }: LaunchSpec,
  wantedModel: string | undefined,
  instructionsPath: string | undefined,
): Environment {
  const { url, model, contextWindow = DEFAULT_CONTEXT_WINDOW, maxOutput = DEFAULT_MAX_OUTPUT } = account ?? {};
  const models = [...new Set([model, wantedModel ?? model])].map((id) => ({
    id,
    name: id,
    reasoning: false,
    input: ['text', 'image'],
    contextWindow,
    maxTokens: Math.min(maxOutput, contextWindow),
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  }));
  return {
    MUSTER_PI: JSON.stringify({
      endpoint: url && { baseUrl: url, api: 'openai-completions', models },
      tools,
      instructionsPath,
      keyVariable: account?.keyVariable,
      isSandboxed: sandbox !== undefined,
    }),
  };
}
