import { constants } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { MusterError } from '../../shared/contract/errors';

/** The real path of a folder that can be listed and entered, or an error that says why not. */
export async function usableFolder(path: string): Promise<string> {
  try {
    const real = await realpath(path);
    if (!(await stat(real)).isDirectory()) throw new MusterError('not-a-folder', `${path} is a file, not a folder.`);
    await access(real, constants.R_OK | constants.X_OK);
    return real;
  } catch (error) {
    if (error instanceof MusterError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') {
      throw new MusterError('not-found', `The folder ${path} does not exist; it may have been moved or deleted.`);
    }
    throw new MusterError(
      'unreadable',
      `The folder ${path} cannot be read (${code === 'EACCES' ? 'permission denied' : code}).`,
    );
  }
}
