// Finds the files of the Unix sockets that other programs listen on. Linux lists each only by the name that it was opened with.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { readProc } from '../platform/processes';
import { isInside, realPathOf, statOfTarget } from '../platform/real-paths';

/** A row of `net/unix` for a listener or a datagram socket, with its number and its name. `@` starts a name with no file. */
const LISTENER = /^\S+ \S+ \S+ (?:00010000 \S+|\S+ 0002) \S+ +(\d+) ([^@\n].*)$/gm;

export interface ListedSocket {
  id: string;
  name: string;
}

/** Those in the network of the process. */
export const listedSockets = (pid: number | 'self'): ListedSocket[] =>
  [...readProc(`${pid}/net/unix`).matchAll(LISTENER)].map(([, id = '', name = '']) => ({ id, name }));

const isSocket = (path: string): boolean => statOfTarget(path)?.isSocket() === true;

export const networkOf = (pid: number | 'self'): number | undefined => statOfTarget(`/proc/${pid}/net/unix`)?.ino;

function socketsIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isSocket() ? join(folder, entry.name) : [],
    );
  } catch {
    return [];
  }
}

function mountsIn(table: string): { device: string; root: string; at: string }[] {
  const decode = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  return table.split('\n').flatMap((line) => {
    const [, , device, root, at] = line.split(' ').map(decode);
    return device && root && at ? { device, root, at } : [];
  });
}

/** The folders from which these processes may have named a socket: where they work, and what their containers mount. */
export function foldersOf(pids: number[]): string[] {
  const own = mountsIn(readProc('self/mountinfo'));
  const tables = new Set(pids.map((pid) => readProc(`${pid}/mountinfo`)));
  const mounted = [...tables]
    .flatMap(mountsIn)
    .flatMap(({ device, root }) =>
      own
        .filter((mount) => mount.device === device && mount.root !== root && isInside(mount.root, root))
        .map((mount) => join(mount.at, relative(mount.root, root))),
    );
  const working = pids.map((pid) => `/proc/${pid}/cwd`).filter(existsSync);
  return [...new Set([...working.map(realPathOf), ...mounted])];
}

/** The real paths that a socket of this name may have. `folders` gives those of `foldersOf`, which takes a while. */
export function locate(name: string, folders: () => string[]): string[] {
  if (isAbsolute(name) && isSocket(name)) return [realPathOf(name)];
  const endings = isAbsolute(name) ? name.split('/').map((_, index, parts) => parts.slice(index).join('/')) : [name];
  const elsewhere = folders().flatMap((folder) => endings.map((ending) => join(folder, ending)));
  // ssh opens a socket under one name, and then gives it another.
  const renamed = isAbsolute(name) ? socketsIn(dirname(name)) : [];
  return [...elsewhere.filter(isSocket), ...renamed].map(realPathOf);
}
