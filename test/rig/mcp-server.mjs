// An MCP server over stdio. Its tool `ask` puts a form to the user and returns their answer; `env` returns $TICKET.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const returnText = (id, text) => send({ id, result: { content: [{ type: 'text', text }] } });
const tools = ['ask', 'env'].map((name) => ({
  name,
  description: name,
  inputSchema: { type: 'object', properties: {} },
  // Claude calls only such tools side by side.
  ...(process.env.READ_ONLY && { annotations: { readOnlyHint: true } }),
}));
const form = {
  message: 'Where should it go?',
  requestedSchema: {
    type: 'object',
    properties: { count: { type: 'integer' }, region: { type: 'string', enum: ['north', 'south'] } },
    required: ['region', 'count'],
  },
};

let asking;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (id === undefined) continue;
  if (id === 'form') returnText(asking, JSON.stringify(result));
  else if (method === 'initialize') {
    const serverInfo = { name: 'depot', version: '1' };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') send({ id, result: { tools } });
  else if (method !== 'tools/call') send({ id, error: { code: -32601, message: 'No such method' } });
  else if (params.name === 'env') returnText(id, `ticket ${process.env.TICKET}`);
  else {
    asking = id;
    send({ id: 'form', method: 'elicitation/create', params: form });
  }
}
