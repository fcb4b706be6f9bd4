// An ACP agent with no model, light enough to run fifty of. "Send N to A B…" sends N numbered messages through Muster's
// tools. It appends each message that it gets to the file of its first argument.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let server;

async function use(name, input) {
  const headers = Object.fromEntries(server.headers.map((header) => [header.name, header.value]));
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } });
  const { result } = await (await fetch(server.url, { method: 'POST', headers, body })).json();
  if (result.isError) throw new Error(result.content[0].text);
}

async function work(text) {
  const [, count, names] = /^Send (\d+) to (.*)/.exec(text) ?? [];
  const others = names?.split(' ');
  for (let number = 0; number < Number(count); number++)
    await use('send_message', { to: others[number % others.length], text: `${number}` });
  if (count) return;
  appendFileSync(process.argv[2], `${text.split('\n')[0]}\n`);
  await use('no_reply', {});
}

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize')
    send({ id, result: { protocolVersion: 1, agentCapabilities: { mcpCapabilities: { http: true } } } });
  if (method === 'session/new') {
    [server] = params.mcpServers;
    send({ id, result: { sessionId: `${process.pid}` } });
  }
  if (method === 'session/prompt') {
    await work(params.prompt[0].text);
    send({ id, result: { stopReason: 'end_turn' } });
  }
});
