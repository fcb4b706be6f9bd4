// Set-up commands as jobs, and the one way to check.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isAlive, running, writeFiles } from '../rig/rig.ts';
import { edits, killHost, promptsIn, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { checkOnlyWhenAsked, filesOn, list, stateOf, test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const check = (core, agent, fresh = false) => core.call('job.start', { agent, kind: 'check', fresh });
const confirm = (rig, text) => {
  writeSetup(rig, text);
  return rig.muster('setup', rig.shop, '--confirm');
};

test('a job has no terminal and CI=true, is no agent, and its processes end with it', async ({ rig, core, agent }) => {
  rig.write(
    WORKSPACE_FILE,
    'setup: (setsid sleep 600 & echo $! > ~/stray); test -t 0 -o -t 1 || echo "no terminal, CI=$CI" > /dev/stderr\nrun: test -t 1 && echo a terminal; cat\n',
  );
  const cwd = await agent('a');
  const [job] = await rig.muster('job', 'ls', 'a');
  expect(job).toMatchObject({
    kind: 'setup',
    cwd,
    state: 'passed',
    exitCode: 0,
    limitMs: 30 * 60_000,
    tree: rig.git(cwd, 'rev-parse', 'HEAD^{tree}'),
  });
  expect((await rig.run(['job', 'log', job.id.slice(0, 8)])).stdout).toBe('no terminal, CI=true\n');
  expect(isAlive(Number(rig.read('stray')))).toBe(false);

  const server = await rig.muster('job', 'start', 'a', 'run');
  expect(server.limitMs).toBeUndefined();
  await expect.poll(async () => (await core.call('job.output', { job: server.id })).text).toBe('a terminal');
  expect((await rig.muster('ps')).map(({ name }) => name)).toEqual(['a']);
  expect(await rig.muster('job', 'stop', server.id)).toMatchObject({ state: 'stopped' });
  expect((await rig.muster('job', 'log', server.id)).text).toBe('a terminal');
});

test('a check that never ends is stopped at its time limit, and nothing lands', async ({ rig, agent }) => {
  rig.write(WORKSPACE_FILE, 'timeout: 5s\ncheck: exec sleep 600\n');
  await agent('a', { 'a.txt': 'a\n' });
  expect((await rig.run(['land', 'a'])).stderr).toContain('was stopped at its time limit of 5');
  expect([running(rig, 'sleep'), filesOn(rig).includes('a.txt')]).toEqual([[], false]);
});

test('a failure of node --test names the test, and shows its lines', async ({ rig, agent }) => {
  rig.write(WORKSPACE_FILE, 'check: node --test\n');
  const cwd = await agent('a', {
    'sum.test.js': "require('node:test')('adds up', () => require('node:assert').strictEqual(1 + 1, 3));\n",
  });
  const { code, stderr } = await rig.run(['land', 'a']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('exited with code 1: 1 test failed: "adds up"')]);
  expect(stderr).toContain('2 !== 3');
  await rig.muster('job', 'send', 'a');
  await expect.poll(() => promptsIn(rig, cwd).at(-1)).toContain('2 !== 3');
});

test('a check runs on exactly its tree, and what it writes stays out of the files of the agent', async ({
  rig,
  core,
  agent,
}) => {
  await checkOnlyWhenAsked(core);
  writeSetup(
    rig,
    'check: ls -A | xargs >> ~/saw; head -1 list.txt >> ~/saw; echo mangled > list.txt; touch litter; false\n',
  );
  const cwd = await agent('a', { 'a.txt': 'a\n', '.env': 'ignored' });
  const before = [cwd, rig.shop].map((folder) => stateOf(rig, folder));
  for (const command of [
    ['land', 'a'],
    ['job', 'start', 'a', 'check'],
  ]) {
    expect((await rig.run(command)).stderr).toContain('The check command exited with code 1');
    expect([cwd, rig.shop].map((folder) => stateOf(rig, folder))).toEqual(before);
  }
  expect(rig.read('saw')).toBe('.git .gitignore README.md a.txt list.txt\nline 1\n'.repeat(2));
});

test('a pass is shared by tree and command, and setup runs again only for another lockfile or command', async ({
  rig,
  core,
  agent,
}) => {
  const file = (setup) =>
    `setup: mkdir -p build; case $PWD in */checks/*) echo ${setup} >> ~/ran;; esac\ncheck: test -d build && test -e a.txt && echo check >> ~/ran\n`;
  const ran = () => rig.read('ran').trim().split('\n');
  await checkOnlyWhenAsked(core);
  writeSetup(rig, file('setup'));
  await agent('a', { 'a.txt': 'a\n' });
  await Promise.all([check(core, 'a'), check(core, 'a')]);
  await rig.muster('land', 'a');
  expect(ran()).toEqual(['setup', 'check']);
  await core.turn('a', edits({ 'b.txt': 'b\n' }));
  await check(core, 'a');
  await core.turn('a', edits({ 'package-lock.json': '{}\n' }));
  await check(core, 'a');
  await confirm(rig, file('other'));
  await check(core, 'a');
  expect(ran().slice(2)).toEqual(['check', 'setup', 'check', 'other', 'check']);
});

test('checks that are asked for together do not end each other', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  await checkOnlyWhenAsked(core);
  writeSetup(rig, `check: ${gate.command}; ls *.new >> ~/checked\n`);
  for (const name of 'ab') await agent(name, { [`${name}.new`]: '' });
  const checking = check(core, 'b');
  await gate.reached();
  const landing = core.call('land.start', { agent: 'a' });
  await expect.poll(async () => (await core.get('a')).operation?.state).toBe('running');
  gate.open();
  expect([(await checking).state, (await landing).files]).toEqual(['passed', ['a.new']]);
  expect(rig.read('checked').split('\n').sort()).toEqual(['', 'a.new', 'b.new']);
});

async function race(rig, core, command) {
  await core.call('preferences.set', SCRIPTED);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
  return core.call('race.start', {
    name: 'r',
    cwd: rig.shop,
    entrants,
    prompt: edits({ 'good.txt': '' }),
    check: command,
  });
}
const verdicts = async (core) => (await core.call('race.standings', { race: 'r' })).map((standing) => standing.check);

test('of two races that start under one name at once, one starts whole and the other not at all', async ({
  rig,
  core,
}) => {
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const results = await Promise.allSettled([race(rig, core, 'true'), race(rig, core, 'true')]);
  expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['name-taken', undefined]);
  expect(await core.call('agent.list')).toHaveLength(2);
  expect(rig.git(rig.shop, 'branch', '--list', 'muster/*').split('\n')).toHaveLength(2);
});

test('a race never calls files passed that changed while their check ran', async ({ rig, core }) => {
  const gate = shellGate(rig);
  writeSetup(rig);
  const [first] = await race(rig, core, `test ! -e bad.txt && { ${gate.command}; }`);
  await gate.reached();
  await core.wait(first.id, 'idle');
  writeFiles(first.cwd, { 'bad.txt': '' });
  gate.open();
  await expect.poll(() => verdicts(core)).toEqual(['passed', 'failed']);
  expect((await core.call('race.standings', { race: 'r' }))[1].agent).toBe(first.name);
  expect((await rig.run(['land', first.name])).code).toBe(1);
  expect(filesOn(rig)).toEqual(['README.md']);
});

test("the workspace's check runs for the winner of a race too", async ({ rig, core }) => {
  const [{ name }] = await race(rig, core, 'true');
  await expect.poll(() => verdicts(core)).toEqual(['passed', 'passed']);
  await rig.muster('land', name);
  await rig.muster('keep', name);
  await confirm(rig, 'check: echo not today; false\n');
  await core.turn(name, edits({ 'more.txt': '' }));
  expect((await rig.run(['land', name])).stderr).toContain('not today');
  expect(filesOn(rig)).toEqual(['README.md', 'good.txt']);
});

test('the failure that is handed back is the last one', async ({ rig, core, agent }) => {
  rig.write(WORKSPACE_FILE, 'check: echo the old failure; false\n');
  const cwd = await agent('a', { 'list.txt': list({ 1: 'a' }) });
  await rig.run(['land', 'a']);
  await confirm(rig, 'setup: echo the new failure; false\ncheck: "true"\n');
  await rig.run(['land', 'a']);
  await core.call('job.send', { agent: 'a' });
  await expect.poll(() => promptsIn(rig, cwd).at(-1)).toContain('the new failure');
  expect(promptsIn(rig, cwd).at(-1)).not.toContain('the old failure');
});

test.for([
  ['goes on', 'true'],
  ['says why not', 'echo no registry; false'],
])('after a kill of the host, a setup %s', async ([, ending], { rig, host }) => {
  const gate = shellGate(rig);
  rig.write(WORKSPACE_FILE, `setup: echo once >> ~/ran; ${gate.command}; ${ending}\n`);
  host.agent('a', undefined, { prompt: edits({ 'a.txt': 'a\n' }) }).catch(() => {});
  await gate.reached();
  await killHost(rig);
  const { cwd, status } = await host.get('a');
  expect(status).toBe('starting');
  gate.open();
  if (ending === 'true') await expect.poll(() => existsSync(join(cwd, 'a.txt'))).toBe(true);
  else await expect.poll(async () => (await host.get('a')).problem?.message).toContain('no registry');
  expect([rig.read('ran'), promptsIn(rig, cwd).length]).toEqual(['once\n', ending === 'true' ? 1 : 0]);
});

test("what a check leaves in setup's folders, or does to a copied file, is gone for the next", async ({
  rig,
  core,
  agent,
}) => {
  await checkOnlyWhenAsked(core);
  writeFiles(rig.shop, { '.env': 'KEY\n' });
  writeSetup(
    rig,
    'copy: .env\nsetup: mkdir -p build; touch build/tool\ncheck: test -e build/tool && cp -n a.txt build/out; cat .env build/out >> ~/saw; echo more >> .env\n',
  );
  await agent('a');
  for (const text of ['good\n', 'bad\n']) {
    await core.turn('a', edits({ 'a.txt': text }));
    await check(core, 'a');
  }
  expect(rig.read('saw')).toBe('KEY\ngood\nKEY\nbad\n');
});
