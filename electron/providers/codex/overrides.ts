// The configuration that Muster adds to the user's for one launch: its tools, the agent's instructions and the account.
// It is given to the server and not to its thread, so that it survives `/new`. It is passed as arguments, so it has no secret.
import { join } from 'node:path';
import { CALLBACK_TOKEN_HEADER } from '../../keeper/protocol';
import { capture } from '../../platform/spawn';
import type { RunCli } from '../kit/cli';
import type { Table } from '../kit/tables';
import { type LaunchSpec, TOOL_SERVER } from '../provider';
import { hideKey, KEY_VARIABLE } from './hidden-key';
import type { Context } from './memory';
import { CONFIG_READ_MS, queryAppServer } from './query';
import { splitExtraArguments, trustArguments } from './settings';
import { userConfig } from './user-config';

/** With `isBridged` Codex reaches the tools through a process of Muster's, which ignores proxies. */
export function toolOverrides({ tools, entriesDir }: LaunchSpec, isBridged: boolean): Table {
  if (!tools) return {};
  const transport = isBridged
    ? {
        command: process.execPath,
        args: [join(entriesDir, 'tool-bridge.js'), tools.url],
        env: { ELECTRON_RUN_AS_NODE: '1' },
        env_vars: ['MUSTER_AGENT_TOKEN'],
      }
    : { url: tools.url, env_http_headers: { [CALLBACK_TOKEN_HEADER]: 'MUSTER_AGENT_TOKEN' } };
  return { [`mcp_servers.${TOOL_SERVER}`]: { ...transport, default_tools_approval_mode: 'approve' } };
}

/** Codex has one setting for these, so the agent's instructions follow the user's in it. */
export async function instructionOverrides(context: Context, { probe, env }: LaunchSpec): Promise<Table> {
  const { settings, cwd } = context;
  if (!settings.instructions) return {};
  const run: RunCli = (args, options) => capture(probe.path, args, { env, cwd, timeoutMs: CONFIG_READ_MS, ...options });
  const args = [...trustArguments(cwd), ...splitExtraArguments(settings.args).forServer];
  const replies = await queryAppServer(run, { 'config/read': { cwd } }, args);
  const config = await userConfig(replies['config/read'], context.memory.launch);
  return {
    developer_instructions: [config.developer_instructions, settings.instructions].filter(Boolean).join('\n\n'),
  };
}

export function accountOverrides({ runtime }: Context, { account, env }: LaunchSpec): Table {
  if (!account || account.kind === 'folder') return {};
  const { name, url = 'https://api.openai.com/v1', model, keyVariable } = account;
  return {
    model_provider: 'muster',
    'model_providers.muster': { name, base_url: url, ...(env[KEY_VARIABLE] && { env_key: KEY_VARIABLE }) },
    ...hideKey(runtime, env, keyVariable),
    ...(model && { model }),
  };
}
