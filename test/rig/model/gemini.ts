// The Gemini API, as much of it as the Gemini CLI needs for text and tool calls.
import { tokensOf } from './usage.ts';

function toolOf({ run, read, write, tool }) {
  if (run) return { name: 'run_shell_command', input: { command: run } };
  if (read) return { name: 'read_file', input: { file_path: read } };
  if (write) return { name: 'write_file', input: { file_path: write.path, content: write.text } };
  return tool;
}

const answerOf = (parts, finishReason, { input, output, cacheRead } = tokensOf({})) => ({
  candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
  usageMetadata: {
    promptTokenCount: input,
    cachedContentTokenCount: cacheRead,
    candidatesTokenCount: output,
    totalTokenCount: input + output,
  },
});

export const gemini = {
  /** The other APIs have these in the body. */
  fieldsIn(path) {
    const [, model, method] = /^\/v1beta\/models\/(.+):(generateContent|streamGenerateContent)$/.exec(path) ?? [];
    return model && { model, stream: method === 'streamGenerateContent' };
  },

  /** Its own checks, such as that for a loop, offer no tools. */
  backgroundReply: (body) => (body.tools ? undefined : { text: '{}' }),

  history: (body) =>
    body.contents.map(({ role, parts }) =>
      role === 'model' ? { isStep: true } : { text: parts.map(({ text = '' }) => text).join('\n') },
    ),

  error: ({ status, error }) => ({ error: { code: status, message: `scripted ${status}`, ...error } }),

  whole: ({ text }) => answerOf([{ text }], 'STOP'),

  *events(step) {
    const tool = toolOf(step);
    for (const text of step.text?.split(/(?<= )/) ?? []) yield answerOf([{ text }]);
    yield answerOf(
      [tool ? { functionCall: { name: tool.name, args: tool.input } } : { text: '' }],
      'STOP',
      tokensOf(step),
    );
  },

  textIn: (event) => event.candidates[0].content.parts[0].text,
};
