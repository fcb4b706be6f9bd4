// The pages that a newcomer reads first name only what is there.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout } from '../rig/rig.ts';

const read = (path) => readFileSync(join(checkout, path), 'utf8');

test.for(['docs/architecture.md', 'CONTRIBUTING.md'])('each path in %s exists', (page) => {
  const paths = [...read(page).matchAll(/`((?:electron|renderer|shared|test)\/[\w./-]*)`/g)].map(([, path]) => path);
  const isThere = (path) => globSync(path.replace('NAME', '*'), { cwd: checkout }).length > 0;
  expect(paths).not.toEqual([]);
  expect(paths.filter((path) => !isThere(path))).toEqual([]);
});

test('each central type is in the file that the architecture names', () => {
  const rows = [...read('docs/architecture.md').matchAll(/^\| `([A-Z]\w+)` +\| `(\S+\.ts)`/gm)];
  const isDeclared = ([, name, path]) => new RegExp(`^export (class|interface|type) ${name}\\b`, 'm').test(read(path));
  expect(rows).not.toEqual([]);
  expect(rows.filter((row) => !isDeclared(row)).map(([, name]) => name)).toEqual([]);
});
