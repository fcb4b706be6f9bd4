// Finds the call that a permission hook is about, which the hook does not name, and reads how it was answered.
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Answer } from '../provider';
import type { Call } from './memory';
import type { ToolInput } from './tools';

/** Claude asks about only one of these at a time, and adds to their input first. */
const ASKED_ALONE = ['AskUserQuestion', 'ExitPlanMode'];

const withSortedKeys = (_key: string, value: unknown): unknown =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** An input may be a whole file, so only a hash of each field is kept. */
export function describeCall(tool: string, input: ToolInput, cwd: string, agentId: string | undefined): Call {
  const fields = Object.entries(ASKED_ALONE.includes(tool) ? {} : input).map(([name, value]) => {
    const given = name.endsWith('path') && typeof value === 'string' ? resolve(cwd, value) : value;
    const json = JSON.stringify([name, given], withSortedKeys);
    return createHash('sha256').update(json).digest('base64').slice(0, 12);
  });
  return { tool, fields, agentId };
}

/** Claude adds the defaults of its own tools to what the model gave. */
export function isSameCall(made: Call, asked: Call): boolean {
  const mayHaveDefaults = !made.tool.startsWith('mcp__');
  return (
    made.tool === asked.tool &&
    made.agentId === asked.agentId &&
    (mayHaveDefaults || made.fields.length === asked.fields.length) &&
    made.fields.every((field) => asked.fields.includes(field))
  );
}

/** The user's denial, if this message to the model reports one. */
export function denialIn(message: unknown): Answer | undefined {
  if (typeof message !== 'string' || !message.includes('The tool use was rejected')) return undefined;
  return { decision: 'deny', text: /the user said:\n(.*?)(\n\nNote: .*)?$/s.exec(message)?.[1] };
}

const answersSchema = z.object({
  answers: z.record(
    z.string(),
    z.string().transform((chosen) => [chosen]),
  ),
});

/** What a call's result shows of the user's answer. A call that failed may or may not have been allowed. */
export function answerIn(block: { is_error: boolean; content?: unknown }, result: unknown): Answer | undefined {
  if (block.is_error) return denialIn(block.content);
  return { decision: 'allow', answers: answersSchema.safeParse(result).data?.answers };
}
