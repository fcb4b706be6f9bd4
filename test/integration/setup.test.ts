import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { shellGate } from '../rig/scripted.ts';
import { WORKSPACE_FILE as FILE, test, writeSetup } from '../rig/work.ts';

test('a worktree gets its files, ports and setup before its agent starts, and its teardown at the end', async ({
  rig,
  core,
  worker,
}) => {
  rig.write('shop/.env', 'KEY=1\n');
  writeSetup(
    rig,
    `copy: .env
setup: cat .env && echo "ports $MUSTER_PORT-$MUSTER_PORT_END"
run: node -e 'http.createServer((_, answer) => answer.end(process.cwd())).listen(process.env.PORT, "127.0.0.1", () => console.log("at http://127.0.0.1:" + process.env.PORT))'
teardown: basename "$PWD" >> ~/torn-down
`,
  );
  const [cwd] = await Promise.all([worker('a'), worker('b')]);
  const [a, b] = await Promise.all(['a', 'b'].map(async (name) => (await core.get(name)).git.worktree.ports));
  expect(Math.abs(a[0] - b[0])).toBeGreaterThan(a[1] - a[0]);
  const [row] = await core.rows('a');
  expect((await core.call('transcript.detail', { agent: 'a', seq: row.seq })).text.trim()).toBe(
    `KEY=1\nports ${a.join('-')}`,
  );

  const { id } = await rig.muster('job', 'start', 'a', 'run');
  await expect.poll(async () => (await core.call('job.output', { job: id })).text).toContain('at http');
  const { url } = await core.call('job.address', { agent: 'a' });
  expect(await (await fetch(url)).text()).toBe(cwd);
  await rig.muster('rm', 'a', '--yes');
  await expect(fetch(url)).rejects.toThrow();
  expect([rig.read('torn-down'), (await rig.muster('ps')).map(({ name }) => name)]).toEqual(['a\n', ['b']]);
});

test('commands that have changed run only once they are confirmed, and never from a worktree', async ({
  rig,
  worker,
}) => {
  rig.write(FILE, 'check: "true"\n');
  await worker('a', { '.muster/workspace.yml': 'check: touch ~/ran\n', 'a.txt': '' });
  rig.write(FILE, 'setup: touch ~/ran\n');
  const start = ['start', 'b', '--provider', 'shell', '--cwd', rig.shop, '--worktree'];
  for (const args of [start, ['land', 'a']]) expect((await rig.run(args)).stderr).toContain('new or have changed');
  expect([existsSync(join(rig.home, 'ran')), (await rig.muster('ps')).length]).toEqual([false, 1]);
  await rig.muster('setup', rig.shop, '--confirm');
  await rig.muster(...start);
  expect(existsSync(join(rig.home, 'ran'))).toBe(true);
});

test('a setup that fails or is stopped keeps the task, and can be skipped', async ({ rig, core }) => {
  const gate = shellGate(rig);
  rig.write(FILE, `setup: echo no registry; if test -e ~/hang; then ${gate.command}; fi; exit 3\n`);
  await expect(core.start('a', 'codex', { view: 'chat', worktree: {}, prompt: 'Hello' })).rejects.toThrow(
    'exited with code 3: no registry',
  );
  rig.write('hang', '');
  const resuming = expect(core.call('agent.resume', { agent: 'a' })).rejects.toThrow('was stopped');
  await gate.reached();
  await rig.muster('stop', 'a');
  await resuming;
  await rig.muster('resume', 'a', '--skip-setup');
  await core.wait('a', 'idle');
  expect(await core.lines('a')).toContain('said ok');
});

test('with no file, one is suggested from the lockfile and written only when asked', async ({ rig }) => {
  rig.commit(rig.shop, { 'pnpm-lock.yaml': '', 'package.json': '{"scripts":{"dev":"x","test":"y"}}' });
  await rig.muster('add', rig.shop, '--trust');
  expect((await rig.muster('setup', rig.shop)).suggestion).toContain('setup: pnpm install');
  expect(rig.git(rig.shop, 'status', '--short')).toBe('');
  expect(await rig.muster('setup', rig.shop, '--write')).toMatchObject({
    isConfirmed: true,
    file: { run: 'pnpm run dev', check: 'pnpm run test' },
  });
});
