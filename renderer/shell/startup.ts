const tasks: (() => void)[] = [];

/** Runs a task once, when the store has the host's snapshot. It does not run while the host is halted. */
export const onStart = (task: () => void): void => void tasks.push(task);

export function runStartTasks(): void {
  for (const task of tasks.splice(0)) task();
}
