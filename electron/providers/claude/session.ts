import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { namesIn, sizeOf } from '../../platform/file-tail';
import type { Environment } from '../../platform/spawn';
import { requireSessionFile, sessionMissing } from '../kit/resume';
import { readExternalTurns } from './external-turns';
import { findLiveSession } from './live-sessions';
import type { Context } from './memory';

export const configDirOf = (env: Environment): string =>
  env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), '.claude');

export const pluginsDirOf = (env: Environment): string =>
  env.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(configDirOf(env), 'plugins');

export const globalConfigOf = (env: Environment): string =>
  join(env.CLAUDE_CONFIG_DIR || env.HOME || homedir(), '.claude.json');

/** Only a hook reports the file's path, but its name is the session's id. */
export function findSessionFile(configDir: string, id: string): string | undefined {
  const projects = join(configDir, 'projects');
  return namesIn(projects)
    .map((project) => join(projects, project, `${id}.jsonl`))
    .find((candidate) => sizeOf(candidate) !== undefined);
}

/** The arguments that start, resume or fork the agent's session. */
export async function sessionArguments(context: Context, configDir: string): Promise<string[]> {
  const { session, cwd, forkOf } = context;
  const id = session?.id ?? randomUUID();
  const writer = findLiveSession(configDir, { sessionId: id });
  if (writer)
    throw new MusterError(
      'launch-failed',
      `The session ${id} is open in another process (pid ${writer.pid}); close it there first.`,
    );
  if (session?.hasHistory) await requireSessionFile(session);
  context.atomically(() => readExternalTurns(context));
  if (!session) context.emit({ type: 'session', session: { id, cwd, hasHistory: false } });
  // A session with no file cannot be resumed, and one with a file cannot be started.
  if (session?.hasHistory || findSessionFile(configDir, id)) return ['--resume', id];
  if (!forkOf) return ['--session-id', id];
  if (!findSessionFile(configDir, forkOf.sessionId)) throw sessionMissing({ id: forkOf.sessionId }, 'its file is gone');
  return ['--resume', forkOf.sessionId, '--fork-session', '--resume-session-at', forkOf.id, '--session-id', id];
}
