// The Chat Completions API, as much of it as OpenCode and pi need.
import { randomUUID } from 'node:crypto';
import { tokensOf } from './usage.ts';

function piToolOf({ run, read, write, edit, tool }) {
  if (run) return { name: 'bash', input: { command: run } };
  if (read) return { name: 'read', input: { path: read } };
  if (write) return { name: 'write', input: { path: write.path, content: write.text } };
  if (edit) return { name: 'edit', input: { path: edit.path, edits: [{ oldText: edit.from, newText: edit.to }] } };
  return tool;
}

function toolOf({ run, read, write, edit, tool }) {
  if (run) return { name: 'bash', input: { command: run, description: 'A command' } };
  if (read) return { name: 'read', input: { filePath: read } };
  if (write) return { name: 'write', input: { filePath: write.path, content: write.text } };
  if (edit) return { name: 'edit', input: { filePath: edit.path, oldString: edit.from, newString: edit.to } };
  return tool;
}

export const chat = {
  path: '/v1/chat/completions',

  /** The request for a title offers no tools. */
  backgroundReply: (body) => (body.tools ? undefined : { text: 'A task' }),

  history: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role !== 'user') return role === 'assistant' ? { isStep: true } : [];
      return { text: typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('\n') };
    }),

  error: ({ status, error }) => ({ error: { message: `scripted ${status}`, ...error } }),

  *events(step, { model, tools = [] }) {
    const id = `chatcmpl-${randomUUID()}`;
    const chunk = (delta, finish_reason = null) => ({
      id,
      model,
      created: 1,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const isPi = tools.some((offered) => offered.function.parameters?.properties?.edits);
    const tool = (isPi ? piToolOf : toolOf)(step);
    yield chunk({ role: 'assistant' });
    if (step.thinking) yield chunk({ reasoning_content: step.thinking });
    for (const content of step.text?.split(/(?<= )/) ?? []) yield chunk({ content });
    if (tool) {
      const call = { name: tool.name, arguments: JSON.stringify(tool.input) };
      yield chunk({ tool_calls: [{ index: 0, id: `call_${randomUUID()}`, type: 'function', function: call }] });
    }
    const { input, output, cacheRead } = tokensOf(step);
    yield {
      ...chunk({}, tool ? 'tool_calls' : 'stop'),
      usage: {
        prompt_tokens: input,
        prompt_tokens_details: { cached_tokens: cacheRead },
        completion_tokens: output,
        total_tokens: input + output,
      },
    };
  },

  textIn: (event) => event.choices[0].delta.content,
};
