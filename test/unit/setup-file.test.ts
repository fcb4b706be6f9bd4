import { createHash } from 'node:crypto';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyFiles, matchFiles } from '../../electron/workspaces/copy-files.ts';
import { digestOf, parseSetupLines, readSetupFile, setupFileText } from '../../electron/workspaces/setup-file.ts';
import { setupLines } from '../../shared/format/setup-lines.ts';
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

const ALLOWED = {
  hosts: ['api.example.com', '*.cdn.example.com', 'db.example.com:5432'],
  ports: [5432, 6379, 6380],
  read: ['~/test data'],
  write: ['/srv/out'],
  env: ['NPM_TOKEN'],
  docker: true,
};

test.for([
  `sandbox:
  hosts: [api.example.com, "*.cdn.example.com", "db.example.com:5432"]
  ports: [5432, 6379, 6380]
  read: [~/test data]
  write: [/srv/out]
  env: [NPM_TOKEN]
  docker: true
`,
  `\ufeffSandbox:\r
  Hosts:\r
  - https://API.example.com/v1\r
\r
  # Images\r
  - *.cdn.example.com\r
  - postgres://db.example.com:5432\r
  PORTS: localhost:5432, 6379 - 6380, 5432\r
  read: $HOME/test data/\r
  write: /srv/out/**\r
  env: $NPM_TOKEN\r
  docker: Yes\r
`,
  `sandbox: {hosts: api.example.com *.cdn.example.com db.example.com:5432, ports: 5432 6379-6380,
  read: ~/test data, write: /srv/out, env: NPM_TOKEN, docker: on}`,
])('the sandbox key reads as it is typed: %#', async (text) => {
  expect(await read(text)).toEqual({ copy: [], sandbox: ALLOWED });
});

test.for([
  ['sandbox: off', 'line 1: sandbox must list what it allows'],
  ['sandbox:\n  - docker', 'line 1: sandbox must list what it allows'],
  ['sandbox:\n  network: all', 'line 2: sandbox: there is no field "network"; the fields are hosts, ports'],
  ['sandbox:\n  hosts:\n    - a.example\n    - "*"', 'line 4: sandbox.hosts must have names such as'],
  ['sandbox:\n  hosts: "*.com"', 'not "*.com"'],
  ['sandbox:\n  hosts: localhost', 'a local service goes in ports'],
  ['sandbox:\n  hosts: 5432', 'a local service goes in ports'],
  ['sandbox:\n  ports: [70000]', 'line 2: sandbox.ports must have numbers from 1 to 65535'],
  ['sandbox:\n  ports: 1-9000', 'not "1-9000"'],
  ['sandbox:\n  read: ../data', 'sandbox.read must have paths that start with / or ~/'],
  ['sandbox:\n  write: ~/*.log', 'have no wildcard'],
  ['sandbox:\n  env: A=b', 'sandbox.env must have only the names of variables'],
  ['sandbox:\n  docker: maybe', 'sandbox.docker must have true or false'],
])('a mistake in the sandbox key is named: %j', async ([text, cause]) => {
  await expect(read(text)).rejects.toThrow(cause);
});

test('the sandbox key survives the form and the file, and only a key that allows something changes the digest', async () => {
  const file = { copy: [], check: 'true', sandbox: { ...ALLOWED, read: ['~/a, b: #c', '~'] } };
  expect(await parseSetupLines(setupLines(file))).toEqual(file);
  expect(await read(await setupFileText(file))).toEqual(file);

  const released = createHash('sha256').update('[[],["","","true",""]]').digest('hex');
  for (const key of ['', 'sandbox:', 'sandbox:\n  docker: no\n  hosts: []'])
    expect(digestOf(await read(`check: true\n${key}`))).toBe(released);
  const keys = ['read: /a', 'write: /a', 'docker: true'];
  const digests = await Promise.all(keys.map(async (key) => digestOf(await read(`sandbox:\n  ${key}`))));
  expect(new Set(['', ...digests]).size).toBe(4);
});
