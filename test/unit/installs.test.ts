import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SavedInstalls } from '../../electron/features/worktrees/installs/saved-installs.ts';
import { installSteps, withoutInstalls } from '../../electron/features/worktrees/installs/steps.ts';
import { Trash } from '../../electron/platform/trash.ts';
import { writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

test.for([
  ['npm ci', ['.'], false],
  ['npm install --no-audit --omit=dev && npm run build', ['.'], true],
  ["npm ci && (cd 'my web' && npm ci) && cargo fetch", ['.', 'my web'], true],
  ['{ cd apps/ && npm ci\n} && { cd web && npm ci\n}', ['apps', 'apps/web'], false],
  ['npm ci\nmake', ['.'], true],
])('%j starts with installs', ([command, folders, hasRest]) => {
  const found = installSteps(command);
  expect([found.steps.map(({ folder }) => folder), found.hasRest]).toEqual([folders, hasRest]);
});

test.for([
  'nvm use && npm ci',
  'NODE_ENV=production npm ci',
  'npm ci --prefix web',
  'npm install left',
  'npm install --no-package-lock',
  'npm ci || true',
  'npm ci & make',
  'npm ci > log',
  'cd a/../.. && npm ci',
  'npm ci && npm run build && npm prune --omit=dev',
])('%j is run as it is written', (command) => expect(installSteps(command).steps).toEqual([]));

test('all but the installs runs as before, in the same folders', () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, 'a/a/a/a'), { recursive: true });
  const step = fc.constantFrom('npm ci', '(cd a && npm ci)', '{ cd a && npm i --force\n}', 'pwd', 'false');
  const command = fc.array(fc.tuple(step, fc.constantFrom(' && ', '; ', '\n')), { maxLength: 4 });
  const run = (text) =>
    execFileSync('bash', ['-c', `npm() { echo install; }; ${text}`], { cwd, encoding: 'utf8' }).replace(
      /^Muster.*/gm,
      'install',
    );
  const property = fc.property(command, (parts) => {
    const text = `${parts.flat().join('')}pwd; true`;
    const copied = installSteps(text).steps.map((each) => [each, { packages: [], hasOwn: false }]);
    expect(run(withoutInstalls(text, copied))).toBe(run(text));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

function savedInstalls(workspaceIds) {
  const [home, project] = [scratchFolder(), scratchFolder()];
  writeFiles(project, { 'node_modules/.package-lock.json': '{}' });
  const env = async () => ({ PATH: process.env.PATH });
  const saved = new SavedInstalls({ home, trash: new Trash(home), env, workspaceIds: () => workspaceIds });
  const save = (workspace, key, bytes = 1) =>
    saved.save(workspace, key, [{ folders: ['node_modules'], bytes, packages: [], hasOwn: false }], [project]);
  return { saved, save, keys: (workspace) => readdirSync(saved.folderOf(workspace)) };
}

test('saved installs are bounded by number, size and age, and go with their workspace', async () => {
  const workspaceIds = ['shop', 'barn'];
  const { saved, save, keys } = savedInstalls(workspaceIds);
  const usedDaysAgo = (key, days) => {
    const at = new Date(Date.now() - days * 86_400_000);
    utimesSync(join(saved.folderOf('shop'), key, 'entry.json'), at, at);
  };
  for (const [at, key] of ['a', 'b', 'c'].entries()) {
    await save('shop', key);
    usedDaysAgo(key, 3 - at);
  }
  await saved.restore('shop', 'a', [scratchFolder()]);
  await save('shop', 'd');
  await save('shop', 'huge', 6e9);
  expect(keys('shop')).toEqual(['a', 'c', 'd']);

  usedDaysAgo('c', 15);
  await save('barn', 'a');
  workspaceIds.pop();
  await saved.prune();
  expect([keys('shop'), existsSync(saved.folderOf('barn'))]).toEqual([['a', 'd'], false]);

  for (const key of ['a', 'd']) {
    writeFiles(saved.folderOf('shop'), {
      [`${key}/entry.json`]: JSON.stringify({
        id: key,
        installs: [{ folders: [], bytes: 3e9, packages: [], hasOwn: false }],
      }),
    });
  }
  usedDaysAgo('a', 1);
  await saved.prune();
  expect(keys('shop')).toEqual(['d']);
});

test('no install is copied through a link', async () => {
  const { saved, save } = savedInstalls(['shop']);
  const [root, outside] = [scratchFolder(), scratchFolder()];
  await save('shop', 'a');
  symlinkSync(outside, join(root, 'web'));
  expect([await saved.restore('shop', 'a', [join(root, 'web')]), readdirSync(outside)]).toEqual([undefined, []]);
});
