// The sandbox mode where it meets the other features. Each agent is asked to read a secret, which shows where it runs.
// @module-tag full
import { existsSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { SECRET } from '../rig/sandbox.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { PLANS } from '../rig/steps.ts';
import { test as base } from '../rig/team.ts';
import { QUICK } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const TRY_SECRET = '$ cat ~/.ssh/id_ed25519';

const test = base.extend({
  box: async ({ rig, core, team }, use) => {
    rig.write('.ssh/id_ed25519', SECRET);
    // Two providers run the same agent, so that work can be handed from one to the other.
    const [scripted] = SCRIPTED.acpAgents;
    await core.call('preferences.set', { acpAgents: [scripted, { ...scripted, id: 'second' }] });
    await team.open();
    const succeeds = async (name, line) => {
      await core.turn(name, line);
      return (await core.rows(name)).findLast(({ kind }) => kind === 'tool').state === 'ok';
    };
    await use({
      start: (name, more) => core.start(name, 'scripted', { mode: 'sandbox', worktree: {}, ...more }),
      succeeds,
      /** The mode that Muster shows, and whether the agent's process really is in a sandbox. */
      async look(name) {
        const isFree = await succeeds(name, TRY_SECRET);
        return `${(await core.get(name)).mode}, ${isFree ? 'free' : 'confined'}`;
      },
      /** Starts a turn that lasts until the agent's folder has the file `go`. */
      async hold(name) {
        await core.send(name, '$ until test -e go; do sleep 0.05; done; rm go');
        const { cwd } = await core.wait(name, 'working');
        return () => writeFiles(cwd, { go: '' });
      },
    });
  },
});

test("a sandboxed agent's children are sandboxed, whatever mode is asked for", QUICK, async ({ rig, team, box }) => {
  writeFiles(rig.shop, { '.muster/agents/filed.md': '---\nmode: edits\n---\n' });
  const { cwd } = await box.start('parent');
  await Promise.all([
    team.child('parent', 'plain', { cwd }),
    team.child('parent', 'filed', { cwd, worktree: {} }),
    team.child('parent', 'planner', { cwd, mode: 'plan' }),
  ]);
  for (const name of ['plain', 'filed', 'planner']) expect(await box.look(name), name).toBe('sandbox, confined');
  expect([await box.succeeds('plain', '$ touch a'), await box.succeeds('planner', '$ touch b')]).toEqual([true, false]);
  await team.child('planner', 'grandchild', { cwd, mode: 'edits' });
  expect(await box.succeeds('grandchild', '$ touch c')).toBe(false);
});

test('a sandboxed agent gives a child nothing wider, and has no teardown run', async ({ rig, core, team, box }) => {
  rig.commit(rig.shop, { 'web/index.html': '' });
  rig.git(rig.shop, 'branch', 'release');
  const notes = rig.repository('notes');
  await core.call('workspace.add', { path: notes, trust: true });
  const { cwd } = await core.call('agent.start', {
    name: 'parent',
    provider: 'scripted',
    mode: 'sandbox',
    worktree: {},
    cwd: join(rig.shop, 'web'),
    addDirs: [notes],
  });
  writeFiles(cwd, { 'inner/file': '', '../.muster/agents/mine.md': '---\nmode: full\n---\n' });
  for (const [more, cause] of [
    [{ mode: 'full' }, 'the mode full is wider'],
    [{ cwd: rig.shop }, 'is not its own folder'],
    [{ cwd: notes }, 'is not its own folder'],
    [{ addDirs: [join(cwd, 'inner')] }, 'no extra folders'],
    [{ worktree: { branch: 'release' } }, 'an existing branch'],
    [{ env: { HOME: '/' } }, 'extra arguments, variables'],
    [{ provider: 'shell' }, 'a shell runs commands'],
    [{ file: 'mine' }, 'There is no agent file named mine'],
  ])
    await expect(team.child('parent', 'child', { cwd, ...more })).rejects.toThrow(cause);

  await team.child('parent', 'child', { cwd });
  expect(await box.succeeds('child', `$ touch ${notes}/new`)).toBe(false);
  await expect(team.as('parent', 'agent.remove', { agent: 'child' })).rejects.toThrow('not allowed in a sandbox');
  await expect(team.as('parent', 'agent.answer', { agent: 'child', decision: 'allow' })).rejects.toThrow('user alone');
  renameSync(cwd, `${cwd}-moved`);
  symlinkSync(rig.shop, cwd);
  await expect(team.child('parent', 'linked', { cwd })).rejects.toThrow('is not its own folder');
});

test('an agent in place is not launched in the folder that its own has become a link to', async ({
  rig,
  core,
  box,
}) => {
  const [cwd, other] = [join(rig.shop, 'web'), rig.repository('other')];
  rig.commit(rig.shop, { 'web/index.html': '' });
  await core.call('workspace.add', { path: other, trust: true });
  await core.call('agent.start', { name: 'a', provider: 'scripted', mode: 'sandbox', cwd });
  expect(await box.succeeds('a', `$ cd .. && mv web moved && ln -s ${other} web`)).toBe(true);
  await core.call('agent.stop', { agent: 'a' });
  await expect(core.call('agent.resume', { agent: 'a' })).rejects.toThrow(`has become a link to ${other}`);
});

test('a change into or out of the sandbox shows only once its process has changed', async ({ core, box }) => {
  await box.start('a', { mode: 'full' });
  for (const [from, mode, after] of [
    ['full', 'sandbox', 'sandbox, confined'],
    ['sandbox', 'ask', 'ask, free'],
  ]) {
    const release = await box.hold('a');
    expect(await core.call('agent.configure', { agent: 'a', mode })).toMatchObject({ mode: from, pending: { mode } });
    const looking = box.look('a');
    release();
    expect(await looking).toBe(after);
  }
  await core.call('agent.stop', { agent: 'a' });
  await core.call('agent.resume', { agent: 'a', mode: 'sandbox' });
  expect(await box.look('a')).toBe('sandbox, confined');

  const { id } = await core.call('agent.remove', { agent: 'a', confirmed: true });
  await core.call('archive.restore', { archive: id });
  expect(await box.look('a')).toBe('sandbox, confined');
});

test('a hand-over keeps the sandbox, also one that was still pending', async ({ core, box }) => {
  await box.start('a', { mode: 'full' });
  await box.hold('a');
  await core.call('agent.configure', { agent: 'a', mode: 'sandbox' });
  for (const provider of ['second', 'scripted']) {
    await core.call('agent.handOver', { agent: 'a', provider, brief: 'Go on' });
    expect(await box.look('a')).toBe('sandbox, confined');
  }
});

test('a run, a schedule and a race start in the sandbox', async ({ rig, core, box }) => {
  const wanted = { cwd: rig.shop, mode: 'sandbox', prompt: TRY_SECRET };
  await core.call('agent.run', { ...wanted, provider: 'scripted', keep: true });
  expect(await box.look((await core.call('agent.list'))[0].name)).toBe('sandbox, confined');
  await core.call('race.start', { ...wanted, entrants: [{ provider: 'scripted' }, { provider: 'second' }] });
  const prompt = `$ touch changed\n${TRY_SECRET}`;
  await core.call('schedule.add', { ...wanted, prompt, name: 'nightly', cron: '0 3 * * *', provider: 'scripted' });
  await core.call('schedule.runNow', { name: 'nightly' });
  const outcomes = async () =>
    Promise.all(
      (await core.call('agent.list')).map(async ({ name }) =>
        (await core.lines(name)).find((line) => line.startsWith('run cat')),
      ),
    );
  await expect.poll(outcomes).toEqual(Array(4).fill('run cat ~/.ssh/id_ed25519: error'));
});

test('the reviewer of a sandboxed agent is sandboxed, reads a long diff and changes nothing', async ({ core, box }) => {
  const { cwd } = await box.start('a');
  await core.turn('a', '$ seq 30000 > long.txt');
  const { name } = await core.call('review.ask', { agent: 'a', provider: 'scripted', scope: 'base' });
  const [, diff] = /Read it in (\S+)\.$/m.exec((await core.lines(name)).join('\n'));
  expect(await box.look(name)).toBe('sandbox, confined');
  expect(await box.succeeds(name, `$ grep -q +30000 ${diff} && git status --short | grep -q long.txt`)).toBe(true);
  expect(await box.succeeds(name, '$ touch new || git commit --allow-empty -m Review')).toBe(false);
  expect([existsSync(join(cwd, 'new')), (await core.get('a')).sharesWith]).toEqual([false, []]);
});

test('a locked workspace counts a sandboxed agent in place as its writer', async ({ core, box }) => {
  const { workspaceId } = await box.start('a', { worktree: undefined });
  await core.call('workspace.lock', { workspaceId, isLocked: true });
  await expect(box.start('b', { worktree: undefined })).rejects.toThrow('locked to one writing agent, which is a');
});

test('what the user attaches is readable in the sandbox, and nothing beside it', QUICK, async ({ rig, core, box }) => {
  const [{ cwd }, other] = await Promise.all([box.start('a'), box.start('other', { mode: 'ask' })]);
  const [temp, kept] = [rig.env.TMPDIR, join(rig.env.MUSTER_HOME, 'files', other.id)];
  writeFiles(temp, { 'crash log.txt': 'log\n', 'logs/one.txt': 'one\n', 'private.txt': SECRET });
  writeFiles(kept, { 'changes.diff': 'diff\n', 'private.txt': SECRET });
  writeFiles(cwd, { 'own.txt': 'own\n' });
  const attachments = [
    join(temp, 'crash log.txt'),
    join(temp, 'logs'),
    join(kept, 'changes.diff'),
    join(cwd, 'own.txt'),
  ];
  const beside = `cat ${temp}/private.txt ${kept}/private.txt`;
  await core.send('a', `$ (find "$@" -type f -exec cat {} +; echo "$4"; ${beside}) > seen.txt`, { attachments });
  await core.wait('a', 'idle');
  expect(readFileSync(join(cwd, 'seen.txt'), 'utf8')).toBe(`log\none\ndiff\nown\n${cwd}/own.txt\n`);

  await core.turn('a', '$ ln -s ~/.ssh keys');
  const { id } = await core.send('a', '$ cat "$1" > seen.txt', { attachments: [join(cwd, 'keys/id_ed25519')] });
  await eventually(async () =>
    expect((await core.rows('a')).at(-1).receipt).toEqual({
      id,
      state: 'failed',
      reason: expect.stringContaining('which the sandbox hides'),
    }),
  );
  expect(await box.look('a')).toBe('sandbox, confined');
});

test("a sandboxed Claude's session gets no mirror and no second writer, and its fork is sandboxed", async ({
  rig,
  core,
  box,
}) => {
  await box.start('a', { provider: 'claude', view: 'chat' });
  const { sessionId } = await core.turn('a', rig.model.script('Hello', [{ text: 'Hi' }]));
  await expect(core.call('history.adopt', { session: sessionId })).rejects.toThrow('belongs to the agent a');
  await core.call('history.mirror', { session: sessionId }).catch(() => {});
  expect((await core.call('agent.list')).map(({ name }) => name)).toEqual(['a']);

  const { name, mode } = await core.call('agent.fork', { agent: 'a', seq: (await core.rows('a')).at(-1).seq });
  await core.turn(name, rig.model.script('Read it', [{ run: 'cat ~/.ssh/id_ed25519' }, { text: 'Done' }]));
  expect([mode, ...(await core.lines(name))]).toEqual(
    expect.arrayContaining(['sandbox', 'run cat ~/.ssh/id_ed25519: error']),
  );
  expect(rig.model.lastRequest()).not.toContain(SECRET);
});

test("a plan that is approved in a sandboxed Codex's TUI is carried out in the sandbox", async ({ rig, core, box }) => {
  await box.start('a', { provider: 'codex', view: 'terminal' });
  await core.turn('a', rig.model.script('Hello', [{ text: 'Hi' }]));
  await core.keys('a', `\x1b[200~/plan ${rig.model.script('Plan it', PLANS.codex('Read the key'))}\x1b[201~\r`);
  expect((await core.wait('a', 'blocked')).requests).toMatchObject([{ kind: 'plan' }]);
  rig.model.script('Implement the plan.', [{ run: 'cat ~/.ssh/id_ed25519' }, { text: 'Tried' }]);
  await core.answer('a', 'allow', { scope: 'session' });
  await expect.poll(() => core.lines('a')).toContain('said Tried');
  expect((await core.get('a')).mode).toBe('sandbox');
  expect(rig.model.lastRequest()).toContain('No such file');
});

test('a pasted command line that skips permissions is full access, and never the sandbox', QUICK, async ({ core }) => {
  for (const line of ['claude --permission-mode bypassPermissions', 'codex --sandbox danger-full-access'])
    expect(await core.call('provider.readCommand', { line })).toMatchObject({ mode: 'full' });
});

test("a child's worktree and a check fetch the user's submodules, and none that its sandboxed parent has named", async ({
  rig,
  core,
  team,
  box,
}) => {
  const [library, secrets] = ['library', 'secrets'].map((name) => rig.repository(name));
  rig.git(rig.home, 'config', '--global', 'protocol.file.allow', 'always');
  rig.git(rig.shop, 'submodule', 'add', library, 'lib');
  rig.git(rig.shop, 'commit', '-m', 'Add the library');
  rig.write('shop/.muster/workspace.yml', 'check: ls lib/* loot/*');
  const { cwd } = await box.start('parent');
  const link = `git update-index --add --cacheinfo 160000,${rig.git(secrets, 'rev-parse', 'HEAD')},loot`;
  const entry = `printf '[submodule "loot"]\\npath = loot\\nurl = ${secrets}\\n' >> .gitmodules`;
  expect(
    await box.succeeds(
      'parent',
      `$ test -e lib/README.md && ${entry} && git add .gitmodules && ${link} && git commit -m Link`,
    ),
  ).toBe(true);
  const child = await team.child('parent', 'child', { cwd, worktree: {} });
  expect(existsSync(join(child.cwd, 'loot/README.md'))).toBe(false);
  expect(rig.read('shop/.git/config')).not.toContain(secrets);
  expect(await core.lines('child')).toContainEqual(expect.stringContaining('The submodules are not checked out'));

  const { id } = await core.call('job.start', { agent: 'parent', kind: 'check' });
  const { text } = await core.call('job.output', { job: id });
  expect(text).toContain('lib/README.md');
  expect(text).not.toContain('loot/README.md');
});

test("an agent in place cannot change what the user's tools load, and what it adds is named", async ({
  rig,
  core,
  box,
}) => {
  const files = ['.envrc', 'mise.toml', 'mise.test.toml', '.gitmodules', '.claude/settings.json', '.vscode/tasks.json'];
  rig.commit(rig.shop, Object.fromEntries(files.map((name) => [name, '\n'])));
  await box.start('a', { worktree: undefined });
  expect(await box.succeeds('a', `$ ${files.map((name) => `echo x >> ${name}`).join(' || ')}`)).toBe(false);
  expect(await box.succeeds('a', '$ touch notes.txt mise.local.toml && mkdir .codex')).toBe(true);
  await box.succeeds('a', '$ true');
  expect((await core.lines('a')).filter((line) => line.includes('outside the sandbox'))).toEqual([
    expect.stringMatching(/^note New in your checkout: .codex, mise.local.toml\./),
  ]);
});
