// Whether a path that a sandboxed agent names leads to its CLI's login. The host decides this, from outside the sandbox.
import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { isInside } from '../../platform/real-paths';
import { isAtOrBeside } from '../../sandbox/agents-places';
import { sandboxFolderAt } from '../../sandbox/folder';
import { shownInTemp } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';
import type { ToolCall } from './protocol';

const MAX_LINKS = 40;
const PATH_FIELD = /path|file|dir|folder|uri|source|dest|target|include/i;

const paths = z.array(z.string());
/** `temp` is the sandbox's /tmp, in which it also sees the folders `inTemp`. */
export const closedSchema = z.object({
  hidden: paths,
  readOnly: paths,
  home: z.string(),
  temp: z.string(),
  inTemp: paths,
});
export type Closed = z.infer<typeof closedSchema>;

export function closedIn({ commandLimits: { hidden, readOnly }, places }: Sandbox, home: string): Closed {
  const { temp } = sandboxFolderAt(dirname(places.scripts));
  return { hidden: [...hidden, '/proc'], readOnly, home, temp, inTemp: shownInTemp(places) };
}

function linkAt(path: string, { temp, inTemp }: Closed): string | undefined {
  const isPrivate = isInside('/tmp', path) && !inTemp.some((folder) => isInside(folder, path));
  try {
    return readlinkSync(isPrivate ? temp + path.slice('/tmp'.length) : path);
  } catch {
    return undefined;
  }
}

/** The real path, as the sandbox has it. The links in /proc differ for each process, so it stops there. */
export function leadsTo(path: string, closed: Closed): string {
  const names = path.split('/');
  let [real, links] = ['/', 0];
  for (let name = names.shift(); name !== undefined && real !== '/proc'; name = names.shift()) {
    const target = links < MAX_LINKS ? linkAt(join(real, name), closed) : undefined;
    if (target) links += 1;
    names.unshift(...(target?.split('/') ?? []));
    real = target ? (target.startsWith('/') ? '/' : real) : join(real, name);
  }
  return real;
}

export const isLogin = (real: string, { hidden }: Closed): boolean =>
  hidden.some((secret) => isAtOrBeside(secret, real));

/** The error for a call that one of the CLI's own tools must not make. A command runs within its limits anyway. */
export function refusalOf(call: ToolCall, cwd: string, closed: Closed): string | undefined {
  const { kind = '', locations = [], content = [], rawInput = {} } = call;
  if (kind === 'execute') return undefined;
  const inInput = Object.entries(rawInput).flatMap(([field, value]) => (PATH_FIELD.test(field) ? value : []));
  const reals = [...inInput, ...[...locations, ...content].map(({ path }) => path)]
    .filter((path) => typeof path === 'string')
    .map((path) => path.replace(/^(@|file:\/\/)/, '').replace(/^~(?=\/|$)/, () => closed.home))
    .map((path) => (path.startsWith('/') ? path : `${cwd}/${path}`))
    // A CLI may take `..` before or after it follows a link.
    .flatMap((path) => [path, join(path)].map((each) => leadsTo(each, closed)));
  const isWrite = ['edit', 'delete', 'move'].includes(kind);
  const refused = reals.find(
    (real) =>
      isLogin(real, closed) ||
      (kind === 'search' && closed.hidden.some((secret) => isInside(real, secret))) ||
      (isWrite && closed.readOnly.some((folder) => isInside(folder, real))),
  );
  return refused && `${refused}: ${isWrite ? 'Read-only file system' : 'Permission denied'}`;
}
