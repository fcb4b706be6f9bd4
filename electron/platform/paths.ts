import { createHash } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { MusterError } from '../../shared/contract/errors';

/** Socket paths end at 104 bytes on macOS, and our longest socket name needs 24 of them. */
const MAX_SOCKET_FOLDER_BYTES = 78;

const CAUSES: Record<string, string> = {
  EROFS: 'it is read-only',
  ENOSPC: 'the disk is full',
  EACCES: 'permission denied',
  EPERM: 'it belongs to someone else',
};

export function dataHome(env: NodeJS.ProcessEnv = process.env): string {
  if (env.MUSTER_HOME) return resolve(env.MUSTER_HOME);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Muster');
  if (process.platform === 'win32') return join(env.LOCALAPPDATA ?? homedir(), 'Muster');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'muster');
}

/** Where the user keeps agent files and team files for all workspaces. */
export function configHome(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), '.config'), 'muster');
}

/** Makes a folder that only its owner can enter, and returns its real path. */
export function privateFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    chmodSync(path, 0o700);
    return realpathSync(path);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    throw new MusterError('unreadable', `Muster cannot use the folder ${path}: ${CAUSES[code] ?? code}.`);
  }
}

export function socketFolder(home: string): string {
  const inHome = join(privateFolder(home), 'run');
  if (Buffer.byteLength(inHome) <= MAX_SOCKET_FOLDER_BYTES) return privateFolder(inHome);

  // Not os.tmpdir(): every process of this home must find the same folder, whatever its environment.
  const short = `/tmp/muster-${process.getuid?.()}-${createHash('sha256').update(inHome).digest('hex').slice(0, 16)}`;
  mkdirSync(short, { recursive: true, mode: 0o700 });
  const found = lstatSync(short);
  if (!found.isDirectory() || found.uid !== process.getuid?.()) {
    throw new MusterError('unreadable', `Muster needs ${short} for its sockets, but it belongs to someone else.`);
  }
  return privateFolder(short);
}

/** The path of an owner-only socket of this home. */
export function socketPath(home: string, name: string): string {
  return join(socketFolder(home), `${name}.sock`);
}
