import { open } from 'node:fs/promises';
import { MusterError } from '../../../shared/contract/errors';
import type { Session } from '../provider';

export function sessionMissing({ id }: Pick<Session, 'id'>, where: string): MusterError {
  return new MusterError(
    'session-missing',
    `The session ${id} cannot be resumed, because ${where}; a fresh session can be started instead.`,
  );
}

/** Throws one error for a session that is gone, where only a fresh one helps, and another for one that a retry may open. */
export async function requireSessionFile(session: Session): Promise<void> {
  const path = session.transcriptPath;
  if (path === undefined) return;
  try {
    const file = await open(path);
    await file.read({ length: 1 }).finally(() => file.close());
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw sessionMissing(session, `its file ${path} is gone`);
    throw new MusterError(
      'session-unreadable',
      `The session's file ${path} is there but cannot be read (${code}); fix that and try again.`,
    );
  }
}
