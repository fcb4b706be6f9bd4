import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Every file below a folder, with its mode and its bytes. */
export function contents(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const paths = entries
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
    .filter((path) => !/^\.git(\/|$)/.test(path));
  return Object.fromEntries(
    paths.map((path) => {
      const stats = lstatSync(join(folder, path));
      const held = stats.isSymbolicLink()
        ? readlinkSync(join(folder, path))
        : readFileSync(join(folder, path), 'latin1');
      return [path, `${stats.mode.toString(8)} ${held}`];
    }),
  );
}
