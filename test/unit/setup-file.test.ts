import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyFiles, matchFiles } from '../../electron/workspaces/copy-files.ts';
import { readSetupFile } from '../../electron/workspaces/setup-file.ts';
import { writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

function read(text) {
  const folder = scratchFolder();
  writeFiles(folder, { '.muster/workspace.yml': text });
  return readSetupFile(folder);
}

test.for([
  'copy: [.env]\ncheck:\u00a0true\n',
  '\ufeffCopy: .env\r\n\r\nCHECK: "true"  \r\nrun:\r\n',
  '---\n# What a worktree needs\ncopy:\n  - .env\ncheck: |\n  true\n',
])('%j reads like a clean file', async (text) => {
  expect(await read(text)).toEqual({ copy: ['.env'], check: 'true' });
});

test.for([
  ['run: a\nsetpu: b\n', 'line 2: there is no field "setpu"'],
  ['run: a\nRun: b\n', 'line 2: run is given twice'],
  ['\ncopy: ../secrets\n', 'line 2: copy must name files inside the workspace'],
  ['check:\n  a: b\n', 'line 1: check must be a text or a list of texts'],
  ['copy: *.env\n', 'needs quotes'],
  ['npm ci\n', 'line 1: expected fields'],
  ['#'.repeat(65_000), 'at most 64 kB'],
])('a mistake is named: %#', async ([text, cause]) => {
  await expect(read(text)).rejects.toThrow(cause);
});

test('copying follows no link out of the worktree', async () => {
  const [from, to, outside] = [scratchFolder(), scratchFolder(), scratchFolder()];
  writeFiles(from, { 'a/.env': '', 'b/.env': '' });
  symlinkSync(outside, join(to, 'b'));
  await copyFiles(await matchFiles(['*/.env'], from), from, to);
  expect([existsSync(join(to, 'a/.env')), existsSync(join(outside, '.env'))]).toEqual([true, false]);
});

test('a timeout is a duration within its limits', async () => {
  expect((await read('Timeout: 45m\r\n')).timeoutMs).toBe(45 * 60_000);
  for (const text of ['0s', '25h', 'soon']) await expect(read(`timeout: ${text}\n`)).rejects.toThrow('line 1: timeout');
});
