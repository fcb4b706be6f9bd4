import { globSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

/** The official client, connected as a running agent. A Claude agent must be running too: the port is read from its launch files. */
export async function mcpClient(rig, token) {
  const [file] = globSync(join(rig.env.MUSTER_HOME, 'launches/*/mcp.json'));
  const { url } = JSON.parse(rig.read(file)).mcpServers.muster;
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { 'x-muster-token': token } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return {
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return `${isError ? 'Error: ' : ''}${content[0].text}`;
    },
  };
}
