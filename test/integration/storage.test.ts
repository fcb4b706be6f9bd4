// Faults of the disk and the database, against a real host process.
// @module-tag full
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, globSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { checkout, isAlive, running } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';
import { holdDatabase, limitFiles } from '../rig/storage-faults.ts';
import { QUICK } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const inData = (rig, pattern) => globSync(join(rig.env.MUSTER_HOME, pattern));
const refusal = async (rig, ...args) => JSON.parse((await rig.run(['--json', ...args])).stdout).error;

async function start(rig, name, provider, ...more) {
  await rig.muster('add', rig.shop, '--trust');
  return rig.muster('start', name, '--provider', provider, '--cwd', rig.shop, ...more);
}

test(
  'on a full disk nothing is acknowledged, the turn goes on, and all of it is there afterwards',
  QUICK,
  async ({ rig }) => {
    const held = gate();
    const steps = [{ gate: held, run: 'echo one' }, { text: 'Counted.' }];
    const { pid } = await start(rig, 'a', 'claude', '--view', 'chat', '--prompt', rig.model.script('Count', steps));
    await held.reached;
    const pids = [...running(rig, 'host.js'), ...running(rig, 'keeper.js')];
    limitFiles(pids, 0);
    held.open();
    await expect.poll(() => rig.model.requests).toHaveLength(2);
    expect(await refusal(rig, 'send', 'a', 'Refused')).toEqual({
      code: 'unwritable',
      message: expect.stringContaining('disk is full'),
    });

    limitFiles(pids, 'unlimited');
    expect(await eventually(() => rig.muster('wait', 'a', '--until', 'idle'))).toMatchObject({ pid, queued: 0 });
    expect(outline(await rig.muster('log', 'a'))).toEqual([
      'message Count',
      'run echo one: ok',
      'said Counted.',
      'turn completed',
    ]);
    expect(running(rig, 'host.js')).toEqual([pids[0]]);
  },
);

test.for(['a moment', 'longer than a write waits'])(
  'a database that another program holds for %s loses no row',
  async (length, { rig }) => {
    const held = gate();
    const steps = [{ gate: held, run: 'echo one' }, { text: 'Counted.' }];
    await start(rig, 'a', 'claude', '--view', 'chat', '--prompt', rig.model.script('Count', steps));
    await held.reached;
    const release = holdDatabase(rig);
    held.open();
    await expect.poll(() => rig.model.requests).toHaveLength(2);
    if (length !== 'a moment') await expect.poll(rig.logs).toContain('another program holds it');
    release();

    await eventually(() => rig.muster('wait', 'a', '--until', 'idle'));
    const rows = ['message Count', 'run echo one: ok', 'said Counted.', 'turn completed'];
    expect(outline(await rig.muster('log', 'a'))).toEqual(rows);
    expect(rig.takeLogs()).toMatch(/^(.*another program holds it\.\n)?$/);
  },
);

test('a read-only data folder is named as the cause', QUICK, async ({ rig }) => {
  await rig.muster('ps');
  await rig.muster('quit');
  const script =
    'mount --bind "$MUSTER_HOME" "$MUSTER_HOME" && mount -o remount,bind,ro "$MUSTER_HOME" && exec "$0" ps';
  const run = promisify(execFile)(
    'unshare',
    ['--user', '--map-root-user', '--mount', 'sh', '-c', script, rig.command],
    { env: rig.env },
  );
  await expect(run).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/cannot use the folder .*data: it is read-only/),
  });
});

test('a damaged database is kept aside, and the backup brings back the agents that still run', async ({ rig }) => {
  const { pid } = await start(rig, 'a', 'claude', '--view', 'chat', '--prompt', 'Hello');
  const inBackup = () => {
    const db = new DatabaseSync(inData(rig, 'backups/*.db')[0], { readOnly: true });
    return [db.prepare('SELECT name FROM agents').all(), db.close()][0];
  };
  await rig.muster('wait', 'a');
  await rig.muster('quit');
  // The next host's first write then makes a backup that has the agent.
  for (const backup of inData(rig, 'backups/*')) rmSync(backup);
  await rig.muster('send', 'a', 'Again');
  await rig.muster('wait', 'a');
  expect(await eventually(inBackup)).toEqual([{ name: 'a' }]);
  await rig.muster('quit');

  const [path] = inData(rig, 'muster.db');
  for (const damage of [() => writeFileSync(path, readFileSync(path).fill(0xff, 4096)), () => truncateSync(path)]) {
    damage();
    const bytes = readFileSync(path);
    expect(await refusal(rig, 'ps')).toEqual({ code: 'damaged', message: expect.stringContaining('muster recover') });
    const { keptAt } = await rig.muster('recover');
    expect(readFileSync(keptAt).equals(bytes)).toBe(true);
    expect(await rig.muster('ps')).toMatchObject([{ name: 'a', pid }]);
    await rig.muster('quit');
  }
  expect(await refusal(rig, 'recover')).toMatchObject({ code: 'nothing-to-do' });

  await rig.muster('quit');
  for (const file of [path, ...inData(rig, 'backups/*.db')]) writeFileSync(file, readFileSync(file).fill(0xff, 4096));
  expect((await refusal(rig, 'recover')).message).toContain('The backup is damaged too');
  await rig.muster('recover', '--empty');
  expect(await rig.run(['ps'])).toMatchObject({ code: 0 });
  expect(rig.takeLogs()).toContain('is damaged');
});

test('after an upgrade to a new keeper protocol, the old keeper has its agents until they stop', async ({ rig }) => {
  const held = gate();
  const { pid } = await start(
    rig,
    'old',
    'claude',
    '--prompt',
    rig.model.script('Go', [{ gate: held, text: 'Went.' }]),
  );
  await held.reached;
  await rig.muster('quit');
  const [oldKeeper] = running(rig, 'keeper.js');

  // The next release: this build, with one more protocol in front.
  const next = join(rig.root, 'next');
  for (const part of ['out/main', 'out/runtimes.json', 'package.json'])
    cpSync(join(checkout, part), join(next, part), { recursive: true });
  symlinkSync(join(checkout, 'node_modules'), join(next, 'node_modules'));
  for (const file of globSync(join(next, 'out/main/*.js')))
    writeFileSync(file, rig.read(file).replace('KEEPER_SOCKETS = [', 'KEEPER_SOCKETS = ["keeper-next", '));
  rig.write('bin/muster', rig.read('bin/muster').replace(join(checkout, 'out'), join(next, 'out')));

  await start(rig, 'new', 'shell');
  expect(running(rig, 'keeper.js')).toHaveLength(2);
  held.open();
  expect(await rig.muster('wait', 'old')).toMatchObject({ pid, lastTurn: { summary: 'Went.' } });
  await rig.muster('stop', 'old');
  await expect.poll(() => isAlive(oldKeeper)).toBe(false);
  await rig.muster('send', 'old', 'Again');
  expect(
    (await Promise.all(['old', 'new'].map((name) => rig.muster('wait', name)))).map(({ status }) => status),
  ).toEqual(['idle', 'idle']);
});

test('of hosts that start at the same instant, one holds the home and the others say so', async ({ rig }) => {
  const outcomes = [1, 2, 3]
    .map(() => rig.spawn('host'))
    .map(({ stdout, stderr }) => Promise.race([once(stdout, 'data'), once(stderr, 'data')]));
  const said = (await Promise.all(outcomes)).map((text) => /^ready|already running/.exec(text)?.[0]);
  expect(said.sort()).toEqual(['already running', 'already running', 'ready']);
});
