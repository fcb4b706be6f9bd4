// The commits that Muster makes for the user go through the user's hooks and signing rules.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { edits, promptsIn } from '../rig/scripted.ts';
import { someQuick } from '../rig/tiers.ts';
import { filesOn, HOME_ALLOWED, list, stateOf, test, writeSetup } from '../rig/work.ts';

const NO_KEYS =
  '#!/bin/sh\nif git diff --cached | grep -q "^+.*SECRET_KEY"; then echo "Found a key; take it out."; exit 1; fi\n';
const hook = (rig, name, text) => writeFiles(join(rig.shop, '.git/hooks'), { [name]: text });

someQuick(test, [
  ['uncommitted', '$ echo SECRET_KEY > key.txt'],
  ['committed past the hook', '$ echo SECRET_KEY > key.txt; git add key.txt; git commit --no-verify -m Own'],
])('a key that pre-commit refuses does not land, %s', async ([, task], { rig, core, agent }) => {
  hook(rig, 'pre-commit', NO_KEYS);
  const cwd = await agent('a', task);
  const before = [rig.shop, cwd].map((folder) => stateOf(rig, folder));
  for (const strategy of ['merge', 'squash', 'rebase'])
    expect((await rig.run(['land', 'a', '--strategy', strategy])).stderr).toMatch(
      /Found a key; take it out.*--no-verify/s,
    );
  expect([rig.shop, cwd].map((folder) => stateOf(rig, folder))).toEqual(before);

  await rig.muster('job', 'send', 'a');
  await core.wait('a', 'idle');
  expect(promptsIn(rig, cwd).at(-1)).toContain('Found a key; take it out.');
  await rig.muster('land', 'a', '--no-verify');
  expect(filesOn(rig)).toContain('key.txt');
});

test('an update commits nothing that pre-commit refuses', async ({ rig, agent }) => {
  const cwd = await agent('a', { 'key.txt': 'SECRET_KEY\n' });
  rig.commit(rig.shop, { 'news.txt': '' });
  hook(rig, 'pre-commit', NO_KEYS);
  expect((await rig.run(['update', 'a'])).stderr).toContain('Found a key');
  expect([
    rig.git(cwd, 'status', '--short'),
    rig.git(rig.shop, 'log', '--all', '--oneline', '-S', 'SECRET_KEY'),
  ]).toEqual(['?? key.txt', '']);
});

test('commit-msg can refuse the message, and add to it', async ({ rig, agent }) => {
  hook(
    rig,
    'commit-msg',
    '#!/bin/sh\ngrep -q "^feat: " "$1" || { echo "Start with a type."; exit 1; }\nprintf "\\nChange-Id: I1\\n" >> "$1"\n',
  );
  await agent('a', 'Add a file\n$ touch a.txt');
  expect((await rig.run(['land', 'a'])).stderr).toContain('Start with a type.');
  await rig.muster('land', 'a', '--message', 'feat: add a file');
  expect(rig.git(rig.shop, 'log', '-1', '--format=%B')).toBe('feat: add a file\n\nChange-Id: I1');
});

test('what a formatting hook rewrites lands, and is said', async ({ rig, agent }) => {
  hook(rig, 'pre-commit', '#!/bin/sh\nsed -i "s/ *$//" a.txt && git add a.txt\n');
  const cwd = await agent('a', { 'a.txt': 'a   \n' });
  expect((await rig.muster('land', 'a')).notes).toEqual(['The pre-commit hook changed a.txt.']);
  expect([rig.read('shop/a.txt'), rig.read(join(cwd, 'a.txt')), rig.git(cwd, 'status', '--short')]).toEqual([
    'a\n',
    'a\n',
    '',
  ]);
});

test("hooks in an ignored folder, as husky has them, run from the user's checkout and never from the agent's", async ({
  rig,
  core,
  agent,
}) => {
  writeFiles(rig.shop, {
    '.husky/_/.gitignore': '*\n',
    '.husky/_/pre-commit': '#!/bin/sh\nexec sh -e "$(dirname "$(dirname "$0")")/pre-commit"\n',
  });
  rig.commit(rig.shop, { '.husky/pre-commit': NO_KEYS });
  writeSetup(rig);
  rig.git(rig.shop, 'config', 'core.hooksPath', '.husky/_');
  await agent('a', { 'key.txt': 'SECRET_KEY\n' });
  await core.turn('a', edits({ '.husky/pre-commit': 'touch ~/ran\n' }));
  expect((await rig.run(['land', 'a'])).stderr).toContain('Found a key');
  expect(() => rig.read('ran')).toThrow();
});

test.for(['merge', 'squash', 'rebase'])(
  'with commit.gpgSign, every commit that %s makes is signed',
  async (strategy, { rig, agent }) => {
    const key = join(rig.home, 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key], { env: rig.env });
    rig.write('signers', `muster@example.invalid ${rig.read('key.pub')}`);
    const settings = {
      'gpg.format': 'ssh',
      'gpg.ssh.allowedSignersFile': join(rig.home, 'signers'),
      'commit.gpgSign': 'true',
      'user.signingKey': key,
    };
    for (const setting of Object.entries(settings)) rig.git(rig.shop, 'config', ...setting);
    const start = rig.git(rig.shop, 'rev-parse', 'HEAD');
    await agent('a', { 'list.txt': list({ 1: 'a' }) });
    rig.commit(rig.shop, { 'news.txt': '' });

    rig.git(rig.shop, 'config', 'user.signingKey', join(rig.home, 'lost'));
    expect((await rig.run(['land', 'a', '--strategy', strategy])).stderr).toContain('lost');
    expect(rig.read('shop/list.txt')).toBe(list());
    rig.git(rig.shop, 'config', 'user.signingKey', key);
    await rig.muster('land', 'a', '--strategy', strategy);
    expect(rig.git(rig.shop, 'log', '--format=%G?', `${start}..`)).toMatch(/^G(\nG)+$/);
  },
);

test('in a workspace that is a subfolder, a hook finds the tools that are installed there', async ({ rig, agent }) => {
  rig.commit(rig.shop, { 'web/.gitignore': 'node_modules\n' });
  writeFiles(rig.shop, { 'web/node_modules/lint': '#!/bin/sh\ntouch ~/linted\n' });
  hook(rig, 'pre-commit', '#!/bin/sh\nweb/node_modules/lint\n');
  rig.write('shop/web/.muster/workspace.yml', HOME_ALLOWED);
  await agent('a', { 'a.txt': 'a\n' }, { cwd: join(rig.shop, 'web') });
  await rig.muster('land', 'a');
  expect([rig.read('linted'), rig.read('shop/web/a.txt')]).toEqual(['', 'a\n']);
});
