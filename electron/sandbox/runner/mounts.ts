// What Linux needs besides sandbox-runtime's own mounts, which cannot show one path at another.
import { dirname } from 'node:path';
import { isInside, statOfTarget } from '../../platform/real-paths';
import { accessTo, type FilePolicy, type Replacement, shownInTemp } from '../policy';

const isRoot = process.getuid?.() === 0;

/**
 * sandbox-runtime drops the capability that root needs to make a further sandbox. So root passes through it as another
 * user, and is root again in `innerLayer`.
 */
export const outerLayer = (bwrap: string): string[] =>
  isRoot ? [bwrap, ...'--unshare-user --uid 1 --gid 1 --die-with-parent --dev-bind / / --'.split(' ')] : [];

const isFolder = (path: string): boolean => statOfTarget(path)?.isDirectory() === true;

/**
 * In a hidden folder, sandbox-runtime mounts what is readable over what is writable in it. It mounts a writable folder
 * again if that is listed as hidden too.
 */
export const coveredFolders = ({ writable }: FilePolicy, shownAgain: string[]): string[] =>
  writable.filter((path) => isFolder(path) && shownAgain.some((folder) => folder !== path && isInside(folder, path)));

/** The start of a command that runs inside sandbox-runtime's sandbox. `temp` becomes /tmp. */
export function innerLayer(bwrap: string, files: FilePolicy, replacements: Replacement[], temp: string): string[] {
  // sandbox-runtime hides a folder behind an empty one, in which a write would seem to work.
  const covers = files.hidden.filter(
    (path) => !isInside(path, '/tmp') && isFolder(path) && accessTo(files, dirname(path)) !== 'none',
  );
  return [
    ...[bwrap, '--unshare-user', '--dev-bind', '/', '/'],
    ...(isRoot ? ['--uid', '0', '--gid', '0', '--cap-add', 'CAP_SETFCAP'] : []),
    ...['--bind', temp, '/tmp'],
    ...shownInTemp(files).flatMap((path) => ['--dev-bind-try', path, path]),
    ...replacements.flatMap(({ from, to }) => ['--bind', from, to]),
    ...covers.flatMap((path) => ['--remount-ro', path]),
    '--',
  ];
}
