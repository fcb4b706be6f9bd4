// Queries an app-server that runs only for these calls.
import { parseJson } from '../../platform/lines';
import type { RunCli } from '../kit/cli';
import { INITIALIZE } from './connection';

export const CONFIG_READ_MS = 20_000;

/** Takes each method's parameters, and returns its result if there was one. */
export async function queryAppServer<Method extends string>(
  run: RunCli,
  questions: Record<Method, object>,
  args: string[] = [],
): Promise<Partial<Record<Method, unknown>>> {
  const messages = [
    { id: 'hello', method: 'initialize', params: INITIALIZE },
    { method: 'initialized' },
    ...Object.entries(questions).map(([method, params]) => ({ id: method, method, params })),
  ];
  const repliesIn = (stdout: string): Partial<Record<Method, unknown>> =>
    Object.fromEntries(
      stdout.split('\n').map((line) => {
        const reply = parseJson(line) as { id?: unknown; result?: unknown } | null | undefined;
        return [reply?.id, reply?.result];
      }),
    );
  const { stdout } = await run(['app-server', ...args], {
    input: messages.map((message) => `${JSON.stringify(message)}\n`).join(''),
    isComplete: (output) => Object.keys(questions).every((method) => method in repliesIn(output)),
  });
  return repliesIn(stdout);
}
