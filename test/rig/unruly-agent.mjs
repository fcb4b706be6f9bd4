// An ACP agent that misbehaves as no real one can be made to. Its prompt, or its argument, says how.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const print = (data) => new Promise((resolve) => process.stdout.write(data, resolve));
const send = (message) => print(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const say = (text) =>
  send({
    method: 'session/update',
    params: { sessionId: 's', update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } },
  });

const HABITS = {
  garbage: () =>
    print(Buffer.concat([randomBytes(200_000), Buffer.from('\nnull\n[]\n{"id":{}}\n{"method":7,"id":1}\n')])),
  long: () => say('x'.repeat(100_000_000)),
  half: () => print('{"jsonrpc":"2.0","method":"session/upd').then(() => process.exit(0)),
  stubborn() {
    for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT']) process.on(signal, () => {});
    setInterval(() => {}, 1000);
    spawn('sh', ['-c', `trap '' TERM HUP; sleep 600 & echo $! > detached`], { detached: true, stdio: 'ignore' });
  },
  listens() {
    const server = process.getBuiltinModule('net').createServer();
    server.listen(0, '127.0.0.1', () => writeFileSync('port', `${server.address().port}`));
    globalThis.ballast = Buffer.alloc(100_000_000, 1);
    setInterval(() => randomBytes(1_000_000));
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (process.argv[2] === 'mute') continue;
  if (method === 'initialize') await send({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') await send({ id, result: { sessionId: 's' } });
  if (method !== 'session/prompt') continue;
  await HABITS[params.prompt[0].text]?.();
  await say('Still here.');
  await send({ id, result: { stopReason: 'end_turn' } });
}
