// The Anthropic Messages API, as much of it as Claude Code needs.
import { randomUUID } from 'node:crypto';
import { tokensOf } from './usage.ts';

const ERROR_TYPES = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' };
const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 24)}`;
const textOf = ({ content }) =>
  typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('\n');

function toolOf({ run, read, write, edit, tool }) {
  if (run) return { name: 'Bash', input: { command: run } };
  if (read) return { name: 'Read', input: { file_path: read } };
  if (write) return { name: 'Write', input: { file_path: write.path, content: write.text } };
  if (edit) return { name: 'Edit', input: { file_path: edit.path, old_string: edit.from, new_string: edit.to } };
  return tool;
}

function* blockEvents(step) {
  if (step.thinking) {
    const deltas = [
      { type: 'thinking_delta', thinking: step.thinking },
      { type: 'signature_delta', signature: 'bW9jaw==' },
    ];
    yield [{ type: 'thinking', thinking: '', signature: '' }, deltas];
  }
  if (step.text)
    yield [{ type: 'text', text: '' }, step.text.split(/(?<= )/).map((text) => ({ type: 'text_delta', text }))];
  // A list of tools is several calls in one message.
  for (const { name, input } of [toolOf(step) ?? []].flat()) {
    const deltas = [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }];
    yield [{ type: 'tool_use', id: newId('toolu'), name, input: {} }, deltas];
  }
}

function usageOf({ input, output, cacheRead, cacheWrite, cacheWriteHour }) {
  return {
    input_tokens: input - cacheRead - cacheWrite,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    cache_creation: {
      ephemeral_5m_input_tokens: cacheWrite - cacheWriteHour,
      ephemeral_1h_input_tokens: cacheWriteHour,
    },
    output_tokens: output,
  };
}

export const anthropic = {
  path: '/v1/messages',

  /** The answer to a request that is the CLI's own, such as for a title. Those offer no tools. */
  backgroundReply: (body) =>
    body.tools?.length ? undefined : { text: body.output_config?.format ? '{"title":"A task"}' : 'ok' },

  /** What the user said, and the model's steps in between, oldest first. */
  history: (body) =>
    body.messages.flatMap((message) =>
      message.role === 'assistant' ? { isStep: true } : message.role === 'user' ? { text: textOf(message) } : [],
    ),

  error: ({ status, error }) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message: `scripted ${status}`, ...error },
  }),

  /** The answer to a request that does not stream. */
  whole: ({ text, tokens }, { model }) => ({
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model,
    stop_reason: 'end_turn',
    content: [{ type: 'text', text: text ?? 'ok' }],
    usage: usageOf(tokensOf({ tokens })),
  }),

  *events(step, body) {
    const message = { ...this.whole(step, body), content: [], stop_reason: null };
    yield { type: 'message_start', message };
    for (const [index, [content_block, deltas]] of [...blockEvents(step)].entries()) {
      yield { type: 'content_block_start', index, content_block };
      for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    yield {
      type: 'message_delta',
      delta: { stop_reason: toolOf(step) ? 'tool_use' : 'end_turn' },
      usage: message.usage,
    };
    yield { type: 'message_stop' };
  },

  textIn: (event) => event.delta?.text,
};
