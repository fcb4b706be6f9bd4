// What Linux needs besides sandbox-runtime's own mounts, which cannot show one path at another.
import { dirname } from 'node:path';
import { isInside, statOfTarget } from '../../platform/real-paths';
import { accessTo, type FilePolicy, type Replacement } from '../policy';

const isRoot = process.getuid?.() === 0;

/**
 * Reads paths from descriptor 5 and covers each socket, since a read-only mount does not stop a connection. Those before
 * the empty path are covered before the sandbox starts. Later ones reach every layer, because the mounts are shared.
 */
const COVER_SOCKETS = `cover() { [ ! -S "$path" ] || mount --no-mtab --bind /dev/null "$path"; }
cover_all() { while IFS= read -r -d '' -u 5 path && [ "$path" ]; do cover || cover || kill -KILL $$; done; }
mount --no-mtab --make-rshared / || exit
cover_all
cover_all 0<&- 1>&2 3>&- 4>&- &
exec "$@" 5<&-`;

/**
 * The start of a command that runs outside sandbox-runtime's sandbox. It is root in a namespace of its own in order to
 * mount, and then the user again. sandbox-runtime drops the capability that root needs to make a further sandbox, so
 * root passes through it as another user, and is root again in `innerLayer`.
 */
export function outerLayers(bwrap: string): string[] {
  const layer = (uid = 0, gid = 0, ...capabilities: string[]): string[] => [
    ...[bwrap, '--unshare-user', '--uid', `${uid}`, '--gid', `${gid}`, '--cap-drop', 'ALL'],
    ...capabilities.flatMap((name) => ['--cap-add', name]),
    ...['--die-with-parent', '--dev-bind', '/', '/', '--'],
  ];
  return [
    ...layer(0, 0, 'CAP_SYS_ADMIN', 'CAP_SETFCAP'),
    ...['/bin/bash', '--norc', '-c', COVER_SOCKETS, 'muster'],
    ...(isRoot ? layer(1, 1) : layer(process.getuid?.(), process.getgid?.())),
  ];
}

const isFolder = (path: string): boolean => statOfTarget(path)?.isDirectory() === true;

/**
 * In a hidden folder, sandbox-runtime mounts what is readable over what is writable in it. It mounts a writable folder
 * again if that is listed as hidden too.
 */
export const coveredFolders = ({ writable }: FilePolicy, shownAgain: string[]): string[] =>
  writable.filter((path) => isFolder(path) && shownAgain.some((folder) => folder !== path && isInside(folder, path)));

/** The start of a command that runs inside sandbox-runtime's sandbox. `temp` becomes /tmp. */
export function innerLayer(bwrap: string, files: FilePolicy, replacements: Replacement[], temp: string): string[] {
  const shown = [...files.readable, ...files.writable];
  const inTemp = new Set(shown.flatMap((path) => /^\/tmp\/[^/]+/.exec(path) ?? []));
  // sandbox-runtime hides a folder behind an empty one, in which a write would seem to work.
  const covers = files.hidden.filter(
    (path) => !isInside(path, '/tmp') && isFolder(path) && accessTo(files, dirname(path)) !== 'none',
  );
  return [
    ...[bwrap, '--unshare-user', '--dev-bind', '/', '/'],
    ...(isRoot ? ['--uid', '0', '--gid', '0', '--cap-add', 'CAP_SETFCAP'] : []),
    ...['--bind', temp, '/tmp'],
    ...[...inTemp].flatMap((path) => ['--dev-bind-try', path, path]),
    ...replacements.flatMap(({ from, to }) => ['--bind', from, to]),
    ...covers.flatMap((path) => ['--remount-ro', path]),
    '--',
  ];
}
