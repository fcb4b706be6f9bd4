import { relative, sep } from 'node:path';
import { realPathOf } from '../../platform/real-paths';
import { SETTINGS_FILES } from '../acp/settings-files';
import type { DriverContext } from '../provider';

/**
 * The agent asks for everything, and the mode says what Muster allows for the user. "Accepts edits" leaves out hidden
 * files and agents' own settings, through which an edit could run a command or widen permissions.
 */
export function isAllowedByMode(
  { settings, cwd }: Pick<DriverContext, 'settings' | 'cwd'>,
  editedFiles: string[] = [],
): boolean {
  if (settings.mode === 'full') return true;
  const isOrdinary = (path: string): boolean =>
    [cwd, ...settings.addDirs].some((folder) =>
      relative(realPathOf(folder), realPathOf(path))
        .split(sep)
        .every((name) => !name.startsWith('.') && !SETTINGS_FILES.test(name)),
    );
  return settings.mode === 'edits' && editedFiles.length > 0 && editedFiles.every(isOrdinary);
}
