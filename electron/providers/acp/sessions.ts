import { homedir } from 'node:os';
import { z } from 'zod';
import { parseJson } from '../../platform/lines';
import { capture, type Environment } from '../../platform/spawn';
import type { ListedSession } from '../session-files';

const LIST_TIMEOUT_MS = 30_000;

const sessionSchema = z.object({
  sessionId: z.string(),
  cwd: z.string(),
  title: z.string().catch(''),
  updatedAt: z.string().catch(''),
});
const replySchema = z.object({
  id: z.number(),
  result: z.object({ sessions: z.array(sessionSchema) }).catch({ sessions: [] }),
});

const repliesIn = (stdout: string): z.output<typeof replySchema>[] =>
  stdout.split('\n').flatMap((line) => replySchema.safeParse(parseJson(line)).data ?? []);

/** The first page of each folder's sessions. An agent that cannot list them replies with an error, which counts as none. */
export async function listSessions(
  program: string,
  args: string[],
  env: Environment,
  folders: string[],
): Promise<ListedSession[]> {
  const calls = [
    { method: 'initialize', params: { protocolVersion: 1, clientCapabilities: {} } },
    ...folders.map((cwd) => ({ method: 'session/list', params: { cwd } })),
  ];
  const { stdout } = await capture(program, args, {
    env,
    cwd: env.HOME ?? homedir(),
    timeoutMs: LIST_TIMEOUT_MS,
    input: calls.map((call, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...call })}\n`).join(''),
    isComplete: (output) => repliesIn(output).length === calls.length,
    killsWhenComplete: true,
  });
  return repliesIn(stdout)
    .flatMap(({ result }) => result.sessions)
    .map(({ sessionId: id, cwd, title, updatedAt }) => ({ id, cwd, title, updatedAt: Date.parse(updatedAt) || 0 }));
}
