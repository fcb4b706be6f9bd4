// The Agent Client Protocol on stdin and stdout, for the rig's own agents.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';

const send = (message) =>
  new Promise((done) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`, done));

/** What an agent reports during a turn. */
export function updatesFor(sessionId) {
  const update = (body) => send({ method: 'session/update', params: { sessionId, update: body } });
  return {
    update,
    say: (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }),
    /** `act` returns whether the call failed. */
    async callTool(call, act) {
      const toolCallId = randomUUID();
      await update({ sessionUpdate: 'tool_call', toolCallId, status: 'in_progress', ...call });
      await update({ sessionUpdate: 'tool_call_update', toolCallId, status: (await act()) ? 'failed' : 'completed' });
    },
  };
}

/** Answers each request with the result of the method of its name. */
export function serve(methods) {
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = (await methods[method]?.(params)) ?? {};
    if (id !== undefined) await send({ id, result });
  });
}
