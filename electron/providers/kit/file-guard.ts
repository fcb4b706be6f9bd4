import type { CommandLimits } from '../../sandbox/command-shell';

/**
 * A CLI's file tools run in its own process, which may read its login. This is the source of `refusalOf(use, path, cwd)`
 * for a plugin that holds them to the limits of its commands. `use` is `read`, `search` or `write`.
 */
export const fileGuard = ({ hidden, readOnly }: CommandLimits): string => `
import { readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

const limits = ${JSON.stringify({ hidden: [...hidden, '/proc'], readOnly })};
const attempt = (work) => { try { return work(); } catch {} };
const isInside = (folder, path) => (path + '/').startsWith(join(folder, '/'));

// A write follows a link to a file that does not exist yet.
function real(path, links = 0) {
  const found = attempt(() => realpathSync(path));
  if (found) return found;
  const folder = real(dirname(path), links);
  const target = links < 40 && attempt(() => readlinkSync(path));
  return target ? real(resolve(folder, target), links + 1) : join(folder, basename(path));
}

function refusalOf(use, given, cwd) {
  const written = String(given ?? '.');
  // The CLIs differ in which of these they expand.
  const expanded = written.replace(/^@/, '').replace(/^file:\\/\\//, '').replace(/^~(?=\\/|$)/, homedir());
  const paths = [written, expanded].flatMap((path) => [resolve(cwd, path), path.startsWith('/') ? path : cwd + '/' + path]);
  const refused = paths.map((path) => real(path)).find((path) =>
    limits.hidden.some((secret) => isInside(secret, path) || path.startsWith(secret + '.') || path.startsWith(secret + '-') || (use === 'search' && isInside(path, secret))) ||
    (use === 'write' && limits.readOnly.some((folder) => isInside(folder, path))));
  return refused && refused + (use === 'write' ? ': Read-only file system' : ': Permission denied');
}
`;
