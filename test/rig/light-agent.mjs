// An ACP agent that follows the scripted model, for tests of logic that is the same for every provider.
// It streams text, calls Muster's tools, and can be interrupted and resumed. It has no tools of its own and never asks.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { serve, updatesFor } from './acp-agent.mjs';

// An import of this module, like `fetch`, would double the time that the agent takes to start.
const { request } = process.getBuiltinModule('node:http');

const COST_PER_REQUEST_USD = 0.001;

let toolServer;
let session;
let turn;

const sessionFile = (sessionId) => join(process.env.HOME, `light-session-${sessionId}.json`);

function remember(message) {
  session.messages.push(message);
  writeFileSync(sessionFile(session.id), JSON.stringify(session));
}

async function post(url, body, headers = {}) {
  const sent = request(url, { method: 'POST', headers, signal: turn.signal }).end(JSON.stringify(body));
  // An abort after the response has begun also ends the response, which is where it is noticed.
  sent.on('error', () => {});
  return (await once(sent, 'response'))[0];
}

/** Streams the model's next step to the user, and returns its tool call if it has one. */
async function askModel({ say, update }) {
  const body = { model: 'light', stream: true, tools: [], messages: session.messages };
  const response = await post(`${process.env.ANTHROPIC_BASE_URL}/v1/chat/completions`, body);
  if (response.statusCode !== 200) throw new Error('The light agent cannot follow a step that fails.');
  let [content, call] = ['', undefined];
  for await (const line of createInterface({ input: response, signal: turn.signal })) {
    const { delta = {} } = line ? JSON.parse(line.slice('data: '.length)).choices[0] : {};
    if (delta.content) await say(delta.content);
    content += delta.content ?? '';
    call ??= delta.tool_calls?.[0].function;
  }
  turn.signal.throwIfAborted();
  session.costUsd += COST_PER_REQUEST_USD;
  remember({ role: 'assistant', content });
  await update({ sessionUpdate: 'usage_update', cost: { amount: session.costUsd, currency: 'USD' } });
  return call;
}

/** Resolves to whether the call failed. */
async function callMuster(call) {
  if (!call.name.startsWith('muster_')) throw new Error(`The light agent has no tool ${call.name}.`);
  const params = { name: call.name.slice('muster_'.length), arguments: JSON.parse(call.arguments) };
  const headers = Object.fromEntries(toolServer.headers.map(({ name, value }) => [name, value]));
  const { result } = await json(
    await post(toolServer.url, { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, headers),
  );
  remember({ role: 'tool', content: result.content[0].text });
  return result.isError;
}

async function answer({ sessionId, prompt }) {
  const updates = updatesFor(sessionId);
  turn = new AbortController();
  remember({ role: 'user', content: prompt.map(({ text }) => text).join('\n') });
  // Muster takes a turn's first update as the receipt for its message.
  await updates.update({ sessionUpdate: 'session_info_update' });
  try {
    for (let call = await askModel(updates); call; call = await askModel(updates))
      await updates.callTool({ kind: 'other', title: call.name }, () => callMuster(call));
    return { stopReason: 'end_turn' };
  } catch (error) {
    if (turn.signal.aborted) return { stopReason: 'cancelled' };
    throw error;
  }
}

function openSession({ sessionId, mcpServers }) {
  [toolServer] = mcpServers;
  session = sessionId
    ? JSON.parse(readFileSync(sessionFile(sessionId), 'utf8'))
    : { id: randomUUID(), messages: [], costUsd: 0 };
  return { sessionId: session.id };
}

serve({
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true, mcpCapabilities: { http: true } } }),
  'session/new': openSession,
  'session/load': openSession,
  'session/prompt': answer,
  'session/cancel': () => turn?.abort(),
});
