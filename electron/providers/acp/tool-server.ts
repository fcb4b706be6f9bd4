import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type LaunchSpec, TOOL_SERVER } from '../provider';
import type { Context } from './memory';

const FILE = 'tools.json';

/** The token is kept in a file, so that the next host can finish a handshake. */
export function saveToolServer(context: Context, { tools, entriesDir }: LaunchSpec): void {
  if (!tools) return;
  context.runtime.writeFile(FILE, JSON.stringify(tools));
  context.memory.launch.toolBridge = join(entriesDir, 'tool-bridge.js');
}

/** A session's `mcpServers`. */
export function toolServers(context: Context, takesHttp: boolean | undefined): object[] {
  const { toolBridge } = context.memory.launch;
  if (!toolBridge) return [];
  const path = context.runtime.pathOf(FILE);
  const env = [{ name: 'ELECTRON_RUN_AS_NODE', value: '1' }];
  if (!takesHttp) return [{ name: TOOL_SERVER, command: process.execPath, args: [toolBridge, path], env }];
  const { url, headers } = JSON.parse(readFileSync(path, 'utf8')) as NonNullable<LaunchSpec['tools']>;
  return [
    {
      type: 'http',
      name: TOOL_SERVER,
      url,
      headers: Object.entries(headers).map(([name, value]) => ({ name, value })),
    },
  ];
}
