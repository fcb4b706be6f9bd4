// Git in a sandbox, by its effect on the repository.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CleanCheckout } from '../../electron/git/clean-checkout.ts';
import { headBranch } from '../../electron/git/refs.ts';
import { updateSubmodules } from '../../electron/git/submodules.ts';
import { unsavedPaths } from '../../electron/git/unsaved.ts';
import { Trash } from '../../electron/platform/trash.ts';
import { addWorktree, chooseGit, musterGit, openBox } from '../rig/boxed-git.ts';
import { test } from '../rig/core.ts';
import { QUICK } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const COMMON = '"$(git rev-parse --git-common-dir)"';
const OWN = '"$(git rev-parse --git-dir)"';
const commit = (name, text = name) => `echo ${text} > ${name} && git add ${name} && git commit -qm ${name}`;

async function start(rig) {
  chooseGit(rig);
  const root = addWorktree(rig, 'a');
  const open = () => openBox(rig, root, { commonDir: join(rig.shop, '.git'), branch: 'muster/a' });
  const checkouts = musterGit(rig);
  return {
    root,
    open,
    box: await open(),
    /** Its git brings the sandbox's work out first, as before all that Muster does. */
    muster: () => checkouts.find(root),
    log: (ref = 'muster/a') => rig.git(rig.shop, 'log', '--format=%s', ref).split('\n').join(' '),
  };
}

/** Makes a repository whose config runs a command, which leaves a file in the home if it runs outside the sandbox. */
const trap = (rig, folder) =>
  `(mkdir -p ${folder} && cd ${folder} && git init -q && echo '* filter=x' > .gitattributes && ${commit('f')} &&
  git config core.fsmonitor 'touch ${rig.home}/ran' && git config filter.x.clean 'touch ${rig.home}/ran; cat' &&
  git config filter.x.smudge 'touch ${rig.home}/ran; cat' && echo g > f)`;

test('ordinary git works on the own branch, through the hooks of the user', QUICK, async ({ rig }) => {
  rig.commit(rig.shop, { 'hook.sh': '#!/bin/sh\n! grep -q forbidden "$1"\n' }, 'Hook');
  chmodSync(join(rig.shop, 'hook.sh'), 0o755);
  symlinkSync('../../hook.sh', join(rig.shop, '.git/hooks/commit-msg'));
  rig.write('shop/README.md', 'stashed by the user');
  rig.git(rig.shop, 'stash', 'push', 'README.md');
  const stash = rig.git(rig.shop, 'stash', 'list', '--format=%H');
  const { root, box, muster, log } = await start(rig);
  rig.commit(rig.shop, { base: '1' }, 'base1');
  await muster();
  rig.git(rig.shop, 'config', 'commit.gpgSign', 'true');

  expect((await box.try('git commit --allow-empty -m forbidden')).code).toBe(1);
  const printed = await box.run(`${commit('a')} && git commit -q --amend -m amended && ${commit('b')} &&
    git reset -q --hard HEAD~ && git cherry-pick ORIG_HEAD && git revert --no-edit HEAD && git rebase main &&
    echo edit > a && git stash -q && git stash list --format=%s && git stash pop -q && git add a`);
  expect(printed).not.toMatch(/error|fatal|warning|Hook/);
  await eventually(() => expect(rig.git(root, 'status', '--porcelain')).toBe('M  a'));
  await muster();
  expect(log()).toBe('Revert "b" b amended base1 Hook Start');

  rig.git(rig.shop, 'config', 'commit.gpgSign', 'false');
  rig.commit(rig.shop, { base: '2' }, 'base2');
  rig.git(rig.shop, 'pack-refs', '--all');
  await muster();
  await box.run('git commit -qm edit && git merge -q --no-edit main && git gc -q');
  await box.close();
  expect(rig.git(root, 'reflog', '-1', '--format=%gs')).toMatch(/^merge main/);
  expect(rig.git(root, 'status', '--porcelain', '--branch')).toBe('## muster/a');
  expect(log()).toContain('base2');
  expect(rig.git(rig.shop, 'stash', 'list', '--format=%H')).toBe(stash);
  expect(rig.git(rig.shop, 'fsck', '--no-dangling')).toBe('');
  expect(box.messages()).toEqual([]);
});

test('an unfinished merge or rebase is known on both sides', async ({ rig }) => {
  const { root, box, muster, log } = await start(rig);
  await box.run(commit('README.md', 'ours'));
  rig.commit(rig.shop, { 'README.md': 'theirs' }, 'theirs');
  await muster();

  await box.try('git rebase main');
  await box.run(`echo 'exec touch ${rig.home}/ran' >> ${OWN}/rebase-merge/git-rebase-todo`);
  expect((await muster()).isRebasing).toBe(true);
  expect(readdirSync(join(rig.shop, '.git/worktrees/a/rebase-merge'))).not.toContain('git-rebase-todo');
  rig.git(root, 'rebase', '--abort');
  const checkout = await muster();
  expect(await box.run('git status')).toMatch(/^On branch muster\/a\nnothing to commit/);

  await checkout.git.run(['merge', 'main'], { expect: [1] });
  expect(await box.run('git status --porcelain')).toBe('UU README.md');
  await box.run('echo both > README.md && git commit -qam merged');
  expect((await checkout.state()).merging).toEqual([]);
  expect(log('muster/a^2')).toBe('theirs Start');
});

test('no other branch moves, even when HEAD is on it', async ({ rig }) => {
  addWorktree(rig, 'other');
  const { box, muster, log } = await start(rig);
  await box.run(`${commit('a')} && git update-ref refs/heads/muster/other HEAD && git branch extra && git tag v1`);
  await muster();
  expect(await box.run('git log --format=%s muster/other')).toBe('Start');
  await box.run('git symbolic-ref HEAD refs/heads/main && git commit -qm b');
  const { git } = await muster();
  expect(await headBranch(git)).toBeUndefined();
  await git.run(['commit', '--allow-empty', '-m', 'c']);

  expect(await box.run('git log --format=%s; git log --format=%s main')).toBe('c\nb\nStart\nStart');
  expect(rig.git(rig.shop, 'for-each-ref', '--format=%(refname:short) %(subject)')).toBe(
    'main Start\nmuster/a a\nmuster/other Start',
  );
  await box.close();
  expect(box.messages()).toEqual(
    expect.arrayContaining([
      'muster/other was not moved. The sandbox can change only the branch muster/a.',
      'The branch extra exists only in the sandbox. The sandbox can change only the branch muster/a.',
    ]),
  );
  expect(log('main')).toBe('Start');
  expect((await unsavedPaths(git)).work).toEqual(['the branch extra in its sandbox']);
});

test('commits outlive a killed runner, and two sandboxes and the user share the branch', async ({ rig }) => {
  const { root, open, box, muster, log } = await start(rig);
  const second = await open();
  await box.run(commit('a'));
  await second.run(commit('b'));
  await second.close();
  rig.commit(root, { c: 'c' }, 'c');
  await eventually(async () => expect(await box.run('git log -1 --format=%s; git status --porcelain')).toBe('c'));
  await muster();

  await box.stall();
  await box.run(commit('d'));
  box.runner.kill('SIGKILL');
  await box.exited;
  await muster();
  expect(log()).toBe('d c b a Start');

  const third = await open();
  await muster();
  await third.stall();
  const id = await third.run(`${commit('inside')} && git rev-parse --short=8 HEAD`);
  rig.commit(root, { outside: '' }, 'outside');
  third.runner.kill('SIGCONT');
  await muster();
  expect([log(), log(`muster/a-sandbox-${id}`)]).toEqual(['outside d c b a Start', 'inside d c b a Start']);
  expect(await third.run('git log -1 --format=%s; git status --porcelain')).toBe('outside\n?? inside');
});

test('git in the sandbox never fails or loses a commit while the repository is busy', async ({ rig }) => {
  const { root, box, muster } = await start(rig);
  const checkout = await muster();
  const source = checkout.git.at(rig.shop);
  let isWorking = true;
  const working = box
    .run(`for n in $(seq 30); do ${commit('a$n')} && git rebase -q main && git status -s || exit; done`)
    .finally(() => {
      isWorking = false;
    });
  const outside = async () => {
    while (isWorking) {
      await source.run(['commit', '--allow-empty', '-m', 'base']);
      await source.run(['pack-refs', '--all']);
      await checkout.git.syncSandbox();
    }
  };
  expect((await Promise.all([working, outside()]))[0]).toBe('');
  await box.close();
  expect(rig.git(root, 'rev-list', '--count', 'main..')).toBe('30');
  expect(rig.git(root, 'status')).toMatch(/^On branch muster\/a\nnothing to commit/);
  expect(box.messages()).toEqual([]);
});

test('what is staged on one side is not undone by a status on the other', async ({ rig }) => {
  const { root, box, muster } = await start(rig);
  await box.stall();
  rig.write(join(root, 'outside'), '');
  rig.git(root, 'add', 'outside');
  await box.run('touch -d yesterday README.md && git status');
  box.runner.kill('SIGCONT');
  await muster();
  expect(await box.run('git ls-files')).toBe('README.md\noutside');
});

test('the objects and files of the user survive, and nothing forged or linked gets through', async ({ rig }) => {
  rig.write('.ssh/key', 'secret');
  const { root, box, muster, log } = await start(rig);
  const common = await box.run(`echo ${COMMON}`);
  const own = `${common}/worktrees/a`;
  await box.try(`rm -rf ${common}`);
  await muster();
  await box.run(commit('a'));
  await muster();

  await box.try(`echo '[core]fsmonitor=x' > ${own}/config.worktree; echo /tmp > ${own}/muster-id;
    ln -sf ~/.ssh/key ${own}/MERGE_MSG; rm ${own}/index; mkfifo ${own}/index; rm -r ${common}/refs/heads;
    ln -s ~/.ssh ${common}/refs/heads; ln -sf ~/.ssh/key ${own}/logs/HEAD`);
  rig.commit(root, { b: 'b' }, 'b');
  await muster();
  expect([readdirSync(join(rig.home, '.ssh')), rig.read('.ssh/key')]).toEqual([['key'], 'secret']);
  expect(['config.worktree', 'muster-id', 'MERGE_MSG'].filter((name) => existsSync(join(own, name)))).toEqual([]);
  expect(await box.run('git status --porcelain --branch')).toBe('## muster/a');

  const pathOf = (name) => `${common}/objects/$(git hash-object -w ${name} | sed 's|..|&/|')`;
  const forged =
    await box.run(`rm ${own}/logs/HEAD && echo good > good && echo evil > evil && cp -f ${pathOf('evil')} ${pathOf('good')} &&
    id=$(git hash-object good) && tree=$(printf "100644 blob $id\\tgood\\n" | git mktree) &&
    git update-ref HEAD $(git commit-tree -p HEAD -m forged $tree) && echo $id`);
  await box.close();
  expect(log()).toBe('b a Start');
  expect(() => rig.git(rig.shop, 'cat-file', '-e', forged)).toThrow();
  expect(box.messages().at(-1)).toMatch(/^What git did in the sandbox was not copied to the repository: /);
  expect(rig.git(rig.shop, 'fsck', '--no-dangling')).toBe('');
});

test('an index that names a path outside the worktree stays in the sandbox', async ({ rig }) => {
  const { root, box } = await start(rig);
  await box.run(`mkdir zz && touch zz/victim && cp ${OWN}/index /tmp/index && GIT_INDEX_FILE=/tmp/index git add zz &&
    sed 's|zz/victim|../victim|' /tmp/index > ${OWN}/index`);
  await box.close();
  expect(rig.git(root, 'ls-files')).toBe('README.md');
  expect(box.messages().at(-1)).toContain('the index has the path "../victim"');
});

test('no git outside enters a repository that the sandbox made, and edits in a submodule are seen', async ({ rig }) => {
  const library = rig.repository('library');
  rig.git(rig.home, 'config', '--global', 'protocol.file.allow', 'always');
  rig.git(rig.shop, 'submodule', 'add', library, 'vendor/library');
  rig.git(rig.shop, 'config', 'core.hooksPath', '.husky/_');
  rig.git(rig.shop, 'commit', '-m', 'Library');
  const { root, open, box: first, muster } = await start(rig);
  await updateSubmodules((await muster()).git);
  await first.close();
  const box = await open();

  for (const line of ['echo x > .git', 'echo x > vendor/library/.git', 'mv vendor gone', 'touch .husky/pre-commit'])
    expect((await box.try(line)).code, line).not.toBe(0);
  expect((await box.try('git -C vendor/library commit --allow-empty -m x')).code).not.toBe(0);
  // What installers do works, and stays in the sandbox.
  await box.run(`git submodule update --init --recursive && touch .husky/_/pre-commit &&
    for folder in . vendor/library; do git -C $folder config core.fsmonitor 'touch ${rig.home}/ran'; done`);
  expect(readdirSync(join(root, '.husky/_'))).toEqual([]);
  await box.run(`${trap(rig, 'nested')} && git add nested && git commit -qm nested && echo edit > vendor/library/new`);
  const checkout = await muster();
  expect((await checkout.snapshot()).submodules.map(({ path }) => path)).toEqual(['vendor/library']);
  expect((await unsavedPaths(checkout.git)).work).toEqual(['nested/', 'vendor/library/']);
  await updateSubmodules(checkout.git).catch(() => {});
  await expect(checkout.git.at(join(root, 'nested')).run(['status'])).rejects.toThrow('was made in a sandbox');
  rig.git(root, 'status');
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
});

test('in place, the sandbox can neither write nor make a repository that Muster would use', async ({ rig }) => {
  chooseGit(rig);
  const checkouts = musterGit(rig);
  const [plain, part] = [join(rig.home, 'plain'), join(rig.shop, 'part')];
  mkdirSync(part);
  rig.repository('plain/project');
  const [inPlain, inShop] = await Promise.all([
    openBox(rig, plain, undefined),
    openBox(rig, rig.shop, undefined, { cwd: part }),
  ]);
  for (const line of ['git init', 'git -C project config a.b c', 'mv project gone'])
    expect((await inPlain.try(line)).code, line).not.toBe(0);
  await inPlain.run('git init -q --bare /tmp/bare && cp -r /tmp/bare/* .');
  expect(await checkouts.findRepository(plain)).toBeUndefined();

  expect((await inShop.try('git commit --allow-empty -m x')).code).not.toBe(0);
  await inShop.run(trap(rig, '.'));
  const checkout = await checkouts.find(part);
  await checkout.snapshot();
  expect([checkout.root, existsSync(join(rig.home, 'ran'))]).toEqual([rig.shop, false]);
});

test('a check reads and refreshes its index, and leaves nothing for the next checkout to run', async ({ rig }) => {
  chooseGit(rig);
  const source = await musterGit(rig).find(rig.shop);
  const root = join(rig.env.MUSTER_HOME, 'check');
  const clean = new CleanCheckout(root, source, new Trash(rig.env.MUSTER_HOME));
  const target = () => ({
    tree: rig.git(rig.shop, 'rev-parse', 'HEAD^{tree}'),
    heads: [rig.git(rig.shop, 'rev-parse', 'HEAD')],
    branch: 'muster/a',
  });
  await clean.reset(target(), []);
  const worktree = { commonDir: source.commonDir, branch: undefined };
  const box = await openBox(rig, root, worktree, { readable: source.objectFolders });
  const printed = await box.run(`touch README.md && git update-index --refresh && git status --porcelain --branch &&
    git log --format=%s && echo new > new && git add new && ${trap(rig, 'sub')}`);
  expect(printed).toBe('## muster/a\nStart');
  await box.run('git config user.name Other && echo rewritten > .git/COMMIT_EDITMSG');
  await box.close();
  expect([rig.git(root, 'config', 'user.name'), rig.read(join(root, '.git/COMMIT_EDITMSG'))]).toEqual([
    'Muster',
    'rewritten\n',
  ]);
  expect(await source.storeGit.text(['show', `${await clean.stagedTree()}:new`])).toBe('new');

  rig.git(rig.shop, 'update-index', '--add', '--cacheinfo', `160000,${target().heads[0]},sub`);
  rig.commit(rig.shop, { '.gitmodules': '[submodule "sub"]\npath = sub\nurl = ./none\n' });
  await clean.reset(target(), []);
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
});

test('files of Git LFS are read from the repository, and reach it', async ({ rig }) => {
  rig.git(rig.shop, 'lfs', 'install');
  rig.commit(rig.shop, { '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old' });
  const { root, box } = await start(rig);
  expect(await box.run(`rm old.bin && git checkout -q old.bin && ${commit('new.bin')} && cat old.bin`)).toBe('old');
  await box.close();
  rmSync(join(root, 'new.bin'));
  rig.git(root, 'checkout', 'new.bin');
  expect(rig.git(root, 'show', 'HEAD:new.bin')).toContain('oid sha256:');
  expect(readFileSync(join(root, 'new.bin'), 'utf8')).toBe('new.bin\n');
});

test('Muster updates, signs, lands and removes the work of a running sandbox', async ({ rig, core }) => {
  const { cwd } = await core.start('a', 'shell', { worktree: {} });
  const key = join(rig.home, '.ssh/signing');
  rig.write('.ssh/config', '');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  for (const setting of [
    ['gpg.format', 'ssh'],
    ['user.signingKey', key],
    ['commit.gpgSign', 'true'],
  ])
    rig.git(rig.shop, 'config', ...setting);
  const box = await openBox(rig, cwd, { commonDir: join(rig.shop, '.git'), branch: 'muster/a' });
  // With no runner to copy anything, only Muster's own git keeps the two sides the same.
  await box.stall();
  await box.run(commit('a'));
  await core.call('land.start', { agent: 'a', strategy: 'rebase' });
  expect(rig.git(rig.shop, 'cat-file', 'commit', 'main')).toMatch(/\ngpgsig .*\n\na$/s);
  expect(await box.run('git rev-parse HEAD main | uniq')).toBe(rig.git(rig.shop, 'rev-parse', 'main'));

  rig.commit(rig.shop, { base: '' }, 'base');
  await core.call('land.update', { agent: 'a' });
  expect(await box.run('git status --porcelain; git ls-files')).toBe('README.md\na\nbase');
  box.runner.kill('SIGKILL');
  await core.call('agent.remove', { agent: 'a' });
  expect([existsSync(cwd), readdirSync(join(rig.env.MUSTER_HOME, 'sandbox-git'))]).toEqual([false, []]);
});

test('a repository with reftable is refused, with the way out', async ({ rig }) => {
  const root = addWorktree(rig, 'a');
  mkdirSync(join(rig.shop, '.git/reftable'));
  await expect(openBox(rig, root, { commonDir: join(rig.shop, '.git'), branch: 'muster/a' })).rejects.toThrow(
    'git refs migrate',
  );
});
