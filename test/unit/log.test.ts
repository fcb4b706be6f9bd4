import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLog } from '../../electron/platform/log.ts';
import { scratchFolder } from './scratch.ts';

test('a log rotates, so that it keeps its latest lines and stays small', () => {
  const home = scratchFolder();
  const log = openLog(home, 'host');
  for (let line = 1; line <= 100; line++) log(`${'x'.repeat(100_000)} ${line}`);
  const files = readdirSync(join(home, 'logs')).map((name) => join(home, 'logs', name));
  expect(files.map((path) => statSync(path).size < 2_200_000)).toEqual([true, true]);
  expect(readFileSync(files[0], 'utf8')).toMatch(/ 100\n$/);
});
