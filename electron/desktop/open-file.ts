import { shell } from 'electron';
import { errorData } from '../../shared/contract/errors';
import { imageType } from '../../shared/util/files';
import { type Host, USER } from '../core/api';

/** The system would run some kinds of file rather than show them, and an agent chooses the name. */
const isSafeToOpen = (path: string): boolean => imageType(path) !== undefined || /\.(txt|md|pdf|csv|log)$/i.test(path);

export async function openFile(host: Host, path: string, line?: number): Promise<void> {
  try {
    await host.call('file.edit', { path, line }, USER);
  } catch (error) {
    if (errorData(error).code !== 'unsupported') throw error;
    if (isSafeToOpen(path)) void shell.openPath(path);
    else shell.showItemInFolder(path);
  }
}
