// An ACP agent that needs no model, for tests of what lies above the providers. It starts in a tenth of a CLI's time.
// In a prompt, a line `$ COMMAND` is run, and a line `write PATH JSON-TEXT` edits that file. Each prompt is logged in ~/heard.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

const send = (message) =>
  new Promise((done) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`, done));

async function answer({ sessionId, prompt }) {
  const update = (body) => send({ method: 'session/update', params: { sessionId, update: body } });
  const callTool = async (call, act) => {
    const toolCallId = randomUUID();
    await update({ sessionUpdate: 'tool_call', toolCallId, status: 'in_progress', ...call });
    await update({ sessionUpdate: 'tool_call_update', toolCallId, status: act() ? 'failed' : 'completed' });
  };
  const text = prompt.map((part) => part.text).join('\n');
  appendFileSync(join(process.env.HOME, 'heard'), `${JSON.stringify({ cwd: process.cwd(), text })}\n`);
  // What Muster quotes to it is not an order.
  for (const line of text.replace(/^(`{3,}).*?^\1/gms, '').split('\n')) {
    const [, command] = /^\$ (.+)/.exec(line) ?? [];
    const [, path, content] = /^write (\S+) (".*")$/.exec(line) ?? [];
    if (command)
      await callTool(
        { kind: 'execute', title: command },
        () => spawnSync('bash', ['-c', command], { stdio: 'ignore' }).status,
      );
    if (path)
      await callTool({ kind: 'edit', title: path, locations: [{ path: resolve(path) }] }, () =>
        writeFileSync(path, JSON.parse(content)),
      );
  }
  await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Done.' } });
  return { stopReason: 'end_turn' };
}

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': () => ({ sessionId: randomUUID() }),
  'session/prompt': answer,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) await send({ id, result: (await METHODS[method]?.(params)) ?? {} });
}
