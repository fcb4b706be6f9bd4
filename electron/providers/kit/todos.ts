import { z } from 'zod';
import type { RowBody, Todo } from '../../../shared/contract/agents/transcript';

const listSchema = z.array(
  z.object({ content: z.string().optional(), step: z.string().optional(), status: z.string() }),
);

const stateOf = (status: string): Todo['state'] =>
  status === 'completed' ? 'done' : /^in_?progress$/i.test(status) ? 'active' : 'open';

/** The row for a to-do list, which every provider sends in nearly the same shape. */
export function todoList(entries: unknown): RowBody | undefined {
  const todos = listSchema
    .safeParse(entries)
    .data?.map(({ content, step, status }) => ({ text: content ?? step ?? '', state: stateOf(status) }));
  const text = todos?.map((todo) => `[${todo.state === 'done' ? 'x' : ' '}] ${todo.text}`).join('\n');
  return text ? { kind: 'note', text, todos } : undefined;
}
