// Claude's to-do list, which its task tools change one entry at a time.
import { z } from 'zod';
import type { RowBody } from '../../../shared/contract/agents/transcript';
import { todoList } from '../kit/todos';
import type { Memory } from './memory';

export type TaskMemory = Pick<Memory, 'tasks' | 'tasksRow'>;

export const TASK_TOOLS = ['TaskCreate', 'TaskUpdate'];

const resultSchema = z.object({
  task: z.object({ id: z.string(), subject: z.string() }).optional(),
  taskId: z.string().optional(),
  statusChange: z.object({ to: z.string() }).optional(),
});

/** The list after a tool's result. Each turn that changes the list has one row for it. */
export function tasksAfter(
  result: unknown,
  callKey: string,
  memory: TaskMemory,
): { key: string; body: RowBody } | undefined {
  const { task, taskId = '', statusChange } = resultSchema.safeParse(result).data ?? {};
  const tasks = { ...memory.tasks };
  const changed = tasks[taskId];
  if (task) tasks[task.id] = { content: task.subject, status: 'pending' };
  else if (changed && statusChange) tasks[taskId] = { ...changed, status: statusChange.to };
  else return undefined;
  const kept = Object.values(tasks).filter(({ status }) => status !== 'deleted');
  const body = todoList(kept);
  const key = memory.tasksRow ?? `todos:${callKey}`;
  // Claude itself starts afresh once all are done.
  const isOver = kept.every(({ status }) => status === 'completed');
  Object.assign(memory, isOver ? { tasks: undefined, tasksRow: undefined } : { tasks, tasksRow: key });
  return body && { key, body };
}
