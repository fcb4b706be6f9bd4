// Removing an agent archives it, and only the user confirms a loss.
// @module-tag full
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { edits, shellGate } from '../rig/scripted.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';
import { test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const found = async (rig, word) => (await rig.muster('search', word)).map(({ agent }) => agent);

someQuick(test, [
  ['in a worktree', {}],
  ['in place', undefined],
])(
  '%s, a removed agent is still found, and comes back with its transcript, session and checkpoints',
  async ([, worktree], { rig, core }) => {
    const prompt = rig.model.script('Count the marmalade', [{ run: 'echo 3 > count.txt' }]);
    const { cwd } = await core.start('a', 'codex', { view: 'chat', mode: 'full', worktree, prompt });
    await core.wait('a', 'idle');
    const lines = await core.lines('a');
    await rig.muster('rm', 'a');
    expect([await rig.muster('ps'), await found(rig, 'marmalade')]).toEqual([[], ['a']]);
    expect((await rig.run(['export', 'a'])).stdout).toContain('Count the marmalade');

    await rig.muster('archive', 'restore', 'a');
    expect(await core.lines('a')).toEqual([...lines, 'note Restored from its archive.']);
    await core.turn('a', 'And now?');
    expect(rig.model.requests.at(-1).prompts.join()).toContain('Count the marmalade');
    await rig.muster('undo', 'a');
    expect(existsSync(join(cwd, 'count.txt'))).toBe(false);
  },
);

test('rm --erase and deleting an archive erase the transcript', async ({ rig, agent }) => {
  await agent('a', 'Count the marmalade', { worktree: undefined });
  await agent('b', 'Weigh the marmalade\n$ echo b > b.txt');
  await agent('c', 'Taste the marmalade\n$ echo c > c.txt');
  expect((await found(rig, 'marmalade')).sort()).toEqual(['a', 'b', 'c']);
  for (const name of 'ac') await rig.muster('rm', name, '--erase');
  await rig.muster('rm', 'b');
  await rig.muster('archive', 'rm', 'b');
  expect([await found(rig, 'marmalade'), (await rig.muster('archive')).map(({ name }) => name)]).toEqual([[], ['c']]);
  const { cwd } = await rig.muster('archive', 'restore', 'c');
  expect([rig.read(join(cwd, 'c.txt')), await found(rig, 'marmalade')]).toEqual(['c\n', []]);
});

test.for([
  ['a', 'shell'],
  ['shell', 'a'],
])(
  'with a shell in its worktree too, removing %s and then %s archives the work under its own name',
  async (order, { rig, core, agent }) => {
    const cwd = await agent('a', 'Count the marmalade\n$ echo a > a.txt');
    await core.call('agent.start', { name: 'shell', provider: 'shell', cwd });
    await rig.muster('rm', order[0], '--yes');
    expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
    await rig.muster('rm', order[1], '--yes');
    expect([existsSync(cwd), (await rig.muster('archive')).map(({ name }) => name)]).toEqual([false, ['a']]);
    await rig.muster('archive', 'restore', 'a');
    expect([rig.read(join(cwd, 'a.txt')), (await core.lines('a'))[0]]).toEqual([
      'a\n',
      expect.stringContaining('marmalade'),
    ]);
  },
);

test('a removal that is refused has torn nothing down, and stopped nothing', QUICK, async ({ rig, core, agent }) => {
  writeSetup(rig, 'teardown: touch ~/torn-down\n');
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  const editor = spawn('cat', { cwd, env: rig.env });
  await once(editor, 'spawn');
  expect((await rig.run(['rm', 'a', '--yes'])).stderr).toContain(`in use by pid ${editor.pid}`);
  expect([existsSync(join(rig.home, 'torn-down')), (await core.get('a')).status]).toEqual([false, 'idle']);
  editor.stdin.end();
  await once(editor, 'exit');
  await rig.muster('rm', 'a');
  expect(existsSync(join(rig.home, 'torn-down'))).toBe(true);
});

test('a file that appears after the losses were shown is not deleted', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { '.env': 'shown\n' });
  const { paths: losses } = await core.call('worktree.losses', { agent: 'a' });
  writeFiles(cwd, { 'build/result.txt': 'new\n' });
  await expect(core.call('agent.remove', { agent: 'a', confirmed: true, losses })).rejects.toThrow('build/');
  expect(rig.read(join(cwd, 'build/result.txt'))).toBe('new\n');
});

/** Has an agent run the command, and returns what that printed. */
async function asAgent({ rig, core }, name, command) {
  await core.turn(name, `$ muster ${command} > ~/said 2>&1`);
  return rig.read('said');
}

test("a parent cannot confirm the loss of its child's ignored files, or erase it", async ({ rig, core, agent }) => {
  await agent('lead', undefined, { worktree: undefined });
  await rig.muster('policy', 'lead', '--starting', 'open');
  await asAgent({ rig, core }, 'lead', 'start child --provider scripted --worktree');
  const { cwd, parent } = await core.get('child');
  await core.turn('child', edits({ '.env': 'precious\n' }));
  expect([parent, await asAgent({ rig, core }, 'lead', 'rm child --yes')]).toEqual([
    'lead',
    expect.stringContaining('cannot hold .env'),
  ]);
  expect(await asAgent({ rig, core }, 'lead', 'rm child --erase')).toContain('only the user');
  expect(rig.read(join(cwd, '.env'))).toBe('precious\n');
});

test('the agent under review cannot stop its reviewer, which outlasts it', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  const { name, parent } = await core.call('review.ask', { agent: 'a', provider: 'codex' });
  await core.wait(name, 'idle');
  expect([parent, await asAgent({ rig, core }, 'a', `stop ${name}`)]).toEqual([
    undefined,
    expect.stringContaining('did not start'),
  ]);
  await rig.muster('rm', 'a');
  expect((await core.get(name)).status).toBe('idle');
  await rig.muster('rm', name);
  await rig.muster('archive', 'restore', 'a');
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
});

test('an ignored file that comes during the teardown is kept', async ({ rig, core, agent }) => {
  rig.write(WORKSPACE_FILE, 'teardown: echo late > .env\n');
  await agent('a', { 'a.txt': '' });
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  expect(rig.read(join(/A copy is in (.+)\.$/m.exec((await core.lines('a')).join('\n'))[1], '.env'))).toBe('late\n');
});

test('a message that is sent during a removal goes once that is cancelled', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\n`);
  const cwd = await agent('a', { 'a.txt': '' });
  const removing = rig.run(['rm', 'a']);
  await gate.reached();
  await core.send('a', edits({ 'b.txt': 'b\n' }));
  await rig.muster('cancel', 'a');
  expect((await removing).stderr).toContain('its teardown may have started');
  await core.wait('a', 'idle');
  expect(rig.read(join(cwd, 'b.txt'))).toBe('b\n');
});

test('an agent that had left commits behind comes back without them, and a base outlasts its own agent', async ({
  rig,
  core,
  agent,
}) => {
  const cwd = await agent('a', '$ touch dropped.txt; git add -A; git commit -m Dropped; git switch --detach HEAD~');
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  expect(existsSync(join(cwd, 'dropped.txt'))).toBe(false);

  await agent('boss');
  await agent('child', { 'c.txt': '' }, { worktree: { base: 'muster/boss' } });
  await rig.muster('rm', 'boss');
  expect((await core.call('land.start', { agent: 'child' })).base).toBe('muster/boss');
});

test("a removed agent's key starts a new agent, its id is refused, and its archive stays", async ({
  rig,
  core,
  agent,
}) => {
  await agent('first', { 'new.txt': 'kept\n' }, { key: 'k' });
  const { id } = await core.call('agent.remove', { agent: 'first' });
  await agent('second', undefined, { key: 'k' });
  await expect(agent('third', undefined, { id })).rejects.toMatchObject({ code: 'in-use' });
  expect(await core.rows('second')).toEqual([]);
  const { cwd } = await rig.muster('archive', 'restore', 'first');
  expect(readFileSync(join(cwd, 'new.txt'), 'utf8')).toBe('kept\n');
});

test('a refusal names every loss that a confirmation would cover', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  await agent('a', { '.env': 'precious\n' });
  await core.send('a', `$ ${gate.command}`);
  await gate.reached();
  expect((await rig.run(['rm', 'a'])).stderr).toMatch(/middle of its work.*cannot hold \.env/);
  gate.open();

  await rig.muster(
    'race',
    'r',
    '--cwd',
    rig.shop,
    '--providers',
    'scripted,scripted,scripted',
    '--prompt',
    '$ touch .env',
  );
  const [winner, ...others] = (await rig.muster('ps')).flatMap(({ name, race }) => (race ? name : []));
  for (const name of others) await core.wait(name, 'idle');
  const { stderr } = await rig.run(['keep', winner]);
  for (const name of others) expect(stderr).toContain(`The archive of ${name} cannot hold .env`);
});

test('nothing else starts for an agent that is being removed', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\nrun: cat\ncheck: touch ~/checked\n`);
  await agent('a', { 'a.txt': '' });
  const removing = core.call('agent.remove', { agent: 'a' });
  await gate.reached();
  for (const kind of ['run', 'check'])
    await expect(core.call('job.start', { agent: 'a', kind })).rejects.toThrow('a is being removed');
  await expect(core.call('land.start', { agent: 'a' })).rejects.toThrow('a is being removed');
  await expect(core.call('agent.remove', { agent: 'a', confirmed: true })).rejects.toThrow('a is being removed');
  gate.open();
  await removing;
  expect([await core.call('job.list', {}), existsSync(join(rig.home, 'checked'))]).toEqual([[], false]);
  expect((await rig.muster('archive')).map(({ problem }) => problem)).toEqual([undefined]);
});

test.for([
  ['archived', []],
  ['erased', ['--erase']],
])('a check that waits for its turn does not run once its agent is %s', async ([, flags], { rig, core, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: ls >> ~/checked; ${gate.command}\n`);
  await agent('a', { 'a.txt': '' });
  await agent('b', { 'b.txt': '' }, { worktree: undefined });
  const first = core.call('job.start', { agent: 'a', kind: 'check' });
  await gate.reached();
  const second = expect(core.call('job.start', { agent: 'b', kind: 'check' })).rejects.toThrow('removed');
  await rig.muster('rm', 'b', ...flags);
  gate.open();
  await Promise.all([first, second]);
  expect(rig.read('checked')).not.toContain('b.txt');
});

/** Leaves the shop with one archive, and a check worktree whose teardown waits at the gate. */
async function withSlowTeardown({ rig, core, agent }) {
  const gate = shellGate(rig);
  writeSetup(rig, `check: "true"\nteardown: case $PWD in */checks/*) echo down >> ~/log; ${gate.command};; esac\n`);
  await agent('a', { 'a.txt': 'a\n' });
  await core.call('job.start', { agent: 'a', kind: 'check' });
  const { workspaceId } = await core.call('agent.remove', { agent: 'a' });
  return { gate, remove: () => core.call('workspace.remove', { workspaceId, confirmed: true }) };
}

test('a workspace that is removed twice is torn down once', async ({ rig, core, agent }) => {
  const { gate, remove } = await withSlowTeardown({ rig, core, agent });
  const first = remove();
  await gate.reached();
  const second = remove();
  gate.open();
  await Promise.all([first, second]);
  expect([rig.read('log'), await rig.muster('archive')]).toEqual(['down\n', []]);
});

test.for([
  ['an agent', 'still has agents'],
  ['an archive', 'has a new archive'],
])(
  'a workspace that gets %s during its teardown stays, with its archives',
  async ([what, why], { rig, core, agent }) => {
    const { gate, remove } = await withSlowTeardown({ rig, core, agent });
    const refused = expect(remove()).rejects.toThrow(why);
    await gate.reached();
    await agent('b', { 'b.txt': '' });
    if (what === 'an archive') await rig.muster('rm', 'b');
    gate.open();
    await refused;
    const { cwd } = await rig.muster('archive', 'restore', 'a');
    expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
  },
);
