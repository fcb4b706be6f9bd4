import { relative, sep } from 'node:path';
import { neverAsks } from '../../../shared/contract/agents/constants';
import { realPathOf } from '../../platform/real-paths';
import type { DriverContext } from '../provider';

/** The settings files that agents read from a project, other than hidden files. */
const SETTINGS_FILES = /^opencode\.jsonc?$/i;

/**
 * The agent asks for everything, and the mode says what Muster allows for the user. "Accepts edits" leaves out hidden
 * files and agents' own settings, through which an edit could run a command or widen permissions.
 */
export function isAllowedByMode(
  { settings, cwd }: Pick<DriverContext, 'settings' | 'cwd'>,
  editedFiles: string[] = [],
): boolean {
  if (neverAsks(settings.mode)) return true;
  const isOrdinary = (path: string): boolean =>
    [cwd, ...settings.addDirs].some((folder) =>
      relative(realPathOf(folder), realPathOf(path))
        .split(sep)
        .every((name) => !name.startsWith('.') && !SETTINGS_FILES.test(name)),
    );
  return settings.mode === 'edits' && editedFiles.length > 0 && editedFiles.every(isOrdinary);
}
