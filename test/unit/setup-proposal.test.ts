import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { Git } from '../../electron/git/run.ts';
import { matchFiles } from '../../electron/workspaces/copy-files.ts';
import { proposeSetup } from '../../electron/workspaces/proposal/propose.ts';
import { writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

/** The proposal for a repository with these files, all committed unless ignored. Only git and `tools` are on the PATH. */
async function propose(files, { tools = [], within = '.' } = {}) {
  const root = scratchFolder();
  const [folder, bin] = [join(root, 'shop'), join(root, 'bin')];
  writeFiles(folder, files);
  mkdirSync(bin);
  writeFiles(bin, Object.fromEntries(tools.map((tool) => [tool, '#!/bin/sh\n'])));
  symlinkSync(which.sync('git'), join(bin, 'git'));
  const env = { HOME: root, PATH: bin };
  const commit = 'git init -q && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm Start';
  execFileSync('/bin/sh', ['-c', commit], { cwd: folder, env, stdio: 'pipe' });
  const git = new Git(join(folder, within), env, { scratch: root, closed: new AbortController().signal });
  return { folder, ...(await proposeSetup(git)) };
}

const manifest = (more = {}) =>
  JSON.stringify({ scripts: { test: 'x', start: 'y' }, dependencies: { left: '1' }, ...more });
const scripts = (program) => ({ check: `${program} run test`, run: `${program} run start` });
const PNPM = 'install --frozen-lockfile --package-import-method=copy';
const VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install";

test.for([
  [
    'npm',
    { 'package.json': `\ufeff${manifest()}\r\n`, 'package-lock.json': '' },
    { setup: 'npm ci', ...scripts('npm') },
  ],
  [
    'an ignored lockfile',
    { 'package.json': manifest(), 'package-lock.json': '', '.gitignore': 'package-lock.json' },
    { setup: 'npm install --no-package-lock', ...scripts('npm') },
  ],
  [
    "npm's placeholder test, and nothing to install",
    { 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1","dev":"x"}}' },
    { run: 'npm run dev' },
  ],
  ['a broken manifest', { 'package.json': '{', 'package-lock.json': '' }, { setup: 'npm ci' }],
  [
    'yarn 1',
    { 'package.json': manifest(), 'yarn.lock': '# yarn lockfile v1\n' },
    { setup: 'yarn install --frozen-lockfile', ...scripts('yarn') },
  ],
  [
    'a later yarn',
    { 'package.json': manifest(), 'yarn.lock': '__metadata:\r\n  version: 8\r\n' },
    { setup: 'yarn install --immutable', ...scripts('yarn') },
  ],
  [
    'a later yarn where yarn 1 is installed',
    { 'package.json': manifest({ packageManager: 'yarn@4.5.0+sha512.ab' }), 'yarn.lock': '' },
    { setup: 'npx --yes @yarnpkg/cli-dist@4.5.0 install --immutable', ...scripts('npx --yes @yarnpkg/cli-dist@4.5.0') },
  ],
  [
    'packageManager against a stray lockfile',
    { 'package.json': manifest({ packageManager: 'pnpm@9.1.0' }), 'pnpm-lock.yaml': '', 'yarn.lock': '' },
    { setup: `npx --yes pnpm@9.1.0 ${PNPM}`, ...scripts('npx --yes pnpm@9.1.0') },
  ],
  [
    'bun with its own test runner',
    { 'package.json': '{}', 'bun.lock': '', 'a.test.ts': '' },
    { setup: 'bun install --frozen-lockfile --backend=copyfile', check: 'bun test' },
  ],
  [
    'a monorepo',
    { 'package.json': '{"workspaces":["apps/*"]}', 'package-lock.json': '', 'apps/web/package.json': manifest() },
    { setup: 'npm ci', check: 'npm run test --workspaces --if-present' },
  ],
  [
    'a Makefile',
    { Makefile: 'test := 1\r\n.PHONY: check\r\ninstall:\r\n\techo test: x\r\nlint check: all\r\nserve::\r\n' },
    { check: 'make check', run: 'make serve' },
  ],
  [
    'Python with no dependencies',
    { 'pyproject.toml': '[project]\nname = "a"', 'src/a.py': '', 'tests/test_a.py': 'import unittest' },
    { check: 'PYTHONPATH=src python3 -m unittest discover -s tests' },
  ],
  [
    'a pyproject with an extra',
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest"]' },
    { setup: `${VENV} -e '.[test]' pytest`, check: '.venv/bin/python -m pytest' },
  ],
  [
    'Django',
    { 'requirements.txt': 'django', 'manage.py': '', 'shop/tests.py': '' },
    {
      setup: `${VENV} -r requirements.txt`,
      check: '.venv/bin/python manage.py test',
      run: '.venv/bin/python manage.py runserver $PORT',
    },
  ],
  [
    'uv',
    { 'pyproject.toml': '[', 'uv.lock': '', 'test_a.py': 'def test_a(): pass' },
    { setup: 'uv sync --locked --link-mode=copy', check: 'uv run pytest' },
  ],
  [
    'Cargo with no lockfile',
    { 'Cargo.toml': '[workspace]', 'part/Cargo.toml': '' },
    { check: 'cargo test --workspace' },
  ],
  [
    'Go',
    { 'go.mod': '', 'go.sum': '', 'cmd/shop/main.go': '' },
    { setup: 'go mod download', check: 'go test ./...', run: 'go run ./cmd/shop' },
  ],
  [
    'several kinds',
    {
      'Cargo.toml': '',
      'Cargo.lock': '',
      'my web/package.json': manifest(),
      'my web/package-lock.json': '',
      'examples/one/package.json': manifest(),
    },
    {
      setup: "(cd 'my web' && npm ci) && cargo fetch --locked",
      check: "(cd 'my web' && npm run test) && cargo test",
      run: "(cd 'my web' && npm run start)",
    },
  ],
  [
    'a Makefile above its projects',
    { Makefile: 'test:\n', 'api/go.mod': '', 'api/go.sum': '' },
    { setup: '(cd api && go mod download)', check: 'make test' },
  ],
])('the proposal for %s', async ([_, files, expected]) => {
  expect((await propose(files, { tools: ['yarn'] })).file).toEqual({ copy: [], ...expected });
});

test('a repository with nothing to set up gets no proposal, and a missing tool is named', async () => {
  expect((await propose({ 'README.md': '', Makefile: 'install:\n' })).file).toBeUndefined();
  expect((await propose({ 'go.mod': '', 'Cargo.toml': '' }, { tools: ['go'] })).missingTools).toEqual(['cargo']);
});

test('the env files that git ignores are copied, wherever they are', async () => {
  const wanted = ['.env', 'apps/[id], x/.env.local', 'config/dev.env'];
  const others = ['.env.test', '.env.example', '.env.production', 'node_modules/a/.env', 'py/.env/pyvenv.cfg'];
  const { folder, file } = await propose({
    ...Object.fromEntries([...wanted, ...others, 'apps/[id], x/a.js'].map((path) => [path, ''])),
    '.gitignore': 'node_modules\n.env*\n*.env\n!.env.test\n',
  });
  expect((await matchFiles(file.copy, folder)).sort()).toEqual(wanted);
});

test('a workspace that is a subfolder gets its own commands and files', async () => {
  const files = { 'go.mod': '', '.env': '', '.gitignore': '.env', 'web/.env': '', 'web/package.json': manifest() };
  expect((await propose(files, { within: 'web' })).file).toEqual({
    copy: ['.env'],
    setup: 'npm install --no-package-lock',
    ...scripts('npm'),
  });
});
