// The OpenAI Responses API, as much of it as Codex needs with the tools of gpt-5.5.
import { randomUUID } from 'node:crypto';
import { tokensOf } from './usage.ts';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 16)}`;
const signed = (sign, text) => text.replace(/\n$/, '').replace(/^/gm, sign);
const patch = (body) => ({
  type: 'custom_tool_call',
  name: 'apply_patch',
  input: `*** Begin Patch\n${body}\n*** End Patch`,
});
const called = (name, input) => ({ type: 'function_call', name, arguments: JSON.stringify(input) });

function callOf({ run, asks, read, write, edit, tool }) {
  const escalation = asks && {
    sandbox_permissions: 'require_escalated',
    justification: 'It needs more than the sandbox allows',
  };
  if (run) return called('exec_command', { cmd: run, yield_time_ms: 30_000, ...escalation });
  if (read) return called('exec_command', { cmd: `cat ${read}` });
  if (write) return patch(`*** Add File: ${write.path}\n${signed('+', write.text)}`);
  if (edit) return patch(`*** Update File: ${edit.path}\n@@\n${signed('-', edit.from)}\n${signed('+', edit.to)}`);
  return tool && { ...called(tool.name, tool.input), namespace: tool.namespace };
}

export const openai = {
  path: '/v1/responses',

  /** The TUI asks for a title, with a schema for the answer. */
  backgroundReply: (body) => (body.text?.format ? { text: '{"title":"A task"}' } : undefined),

  history: (body) =>
    body.input.flatMap((item) => {
      if (item.role === 'user') return { text: item.content.map(({ text = '' }) => text).join('\n') };
      return item.type?.endsWith('_output') ? { isStep: true } : [];
    }),

  error: ({ status, error }) => ({ error: { message: `scripted ${status}`, ...error } }),

  *events(step) {
    const response = { id: newId('resp') };
    yield { type: 'response.created', response };
    if (step.thinking) {
      const item = { type: 'reasoning', id: newId('rs'), summary: [] };
      yield { type: 'response.output_item.added', item };
      yield {
        type: 'response.output_item.done',
        item: { ...item, summary: [{ type: 'summary_text', text: step.thinking }] },
      };
    }
    if (step.text) {
      const item = { type: 'message', role: 'assistant', id: newId('msg'), content: [] };
      yield { type: 'response.output_item.added', item };
      for (const delta of step.text.split(/(?<= )/))
        yield { type: 'response.output_text.delta', item_id: item.id, delta };
      yield {
        type: 'response.output_item.done',
        item: { ...item, content: [{ type: 'output_text', text: step.text }] },
      };
    }
    const call = callOf(step);
    if (call) yield { type: 'response.output_item.done', item: { id: newId('fc'), call_id: newId('call'), ...call } };
    const { input, output, cacheRead, cacheWrite } = tokensOf(step);
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
      output_tokens: output,
      total_tokens: input + output,
    };
    yield { type: 'response.completed', response: { ...response, usage } };
  },

  textIn: (event) => event.delta,
};
