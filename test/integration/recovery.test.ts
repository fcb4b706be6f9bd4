// A real host process is killed here, and the next command starts another.
// @module-tag full
import { once } from 'node:events';
import { existsSync, globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { ControlClient } from '../../electron/transports/socket/client.ts';
import { CHATS, CLIS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { isAlive, kill, processesOf, readProc, running } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

async function killed(pids) {
  expect(pids).not.toEqual([]);
  kill(pids);
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
}

const killHost = (rig) => killed(running(rig, 'host.js'));

async function start(rig, provider, ...more) {
  await rig.muster('add', rig.shop, '--trust');
  return rig.muster('start', 'a', '--provider', provider, '--cwd', rig.shop, ...more);
}

someQuick(test, CHATS)(
  '%s: a chat outlives its host while text streams and an approval waits',
  async (provider, { rig }) => {
    const [midway, last] = [gate(), gate()];
    const steps = [
      { text: 'Now midway through', midway, run: 'touch made', asks: true },
      { gate: last, text: 'Made.' },
    ];
    const { pid } = await start(rig, provider, '--view', 'chat', '--prompt', rig.model.script('Make it', steps));
    await midway.reached;
    await killHost(rig);
    midway.open();
    const { requests } = await rig.muster('wait', 'a', '--until', 'blocked');
    await rig.muster('send', 'a', 'Afterwards');
    await killHost(rig);

    expect(await rig.muster('status', 'a')).toMatchObject({ status: 'blocked', pid, requests, queued: 1 });
    await rig.muster('answer', 'a', 'allow');
    await last.reached;
    await killHost(rig);
    last.open();
    expect(await rig.muster('wait', 'a', '--until', 'idle')).toMatchObject({ pid });
    expect(existsSync(join(rig.shop, 'made'))).toBe(true);
    expect(outline(await rig.muster('log', 'a'))).toEqual([
      'message Make it',
      'said Now midway through',
      'run touch made: ok',
      ...['said Made.', 'turn completed', 'message Afterwards', 'said ok', 'turn completed'],
    ]);
  },
);

test('a reply that Claude finished with no host is there once after a reboot', async ({ rig }) => {
  const midway = gate();
  await start(
    rig,
    'claude',
    '--view',
    'chat',
    '--prompt',
    rig.model.script('Speak', [{ text: 'Up to midway and on', midway }]),
  );
  const client = await ControlClient.connect(rig.env.MUSTER_HOME);
  await expect.poll(() => client.call('transcript.page', { agent: 'a' })).toMatchObject({ live: [{ kind: 'said' }] });
  client.close();
  // Live text is stored with the agent's next commit.
  await rig.muster('send', 'a', 'Afterwards');
  await killHost(rig);
  midway.open();
  const sessions = () => globSync(join(rig.home, '.claude/projects/**/*.jsonl'));
  await expect.poll(() => sessions().map(rig.read).join()).toContain('Up to midway and on');
  await killed(processesOf(rig.home));

  const lines = outline(await rig.muster('log', 'a'));
  expect(lines.filter((line) => line.startsWith('said Up'))).toEqual(['said Up to midway and on']);
});

someQuick(describe, CLIS)('%s', (provider) => {
  test('a turn goes on and ends with no host, and the next host has each row once', async ({ rig }) => {
    const [first, last] = [gate(), gate()];
    const steps = [{ run: 'echo one' }, { gate: first, run: 'echo two' }, { gate: last, text: 'Both ran.' }];
    const { pid } = await start(rig, provider, '--prompt', rig.model.script('Count', steps));
    await first.reached;
    await killHost(rig);
    first.open();
    await last.reached;
    expect(await rig.muster('status', 'a')).toMatchObject({ status: 'working', pid });

    await killHost(rig);
    last.open();
    const sessions = () => globSync(join(rig.home, `.${provider}/{projects,sessions}/**/*.jsonl`));
    await expect.poll(() => sessions().map(rig.read).join()).toMatch(/turn_duration|task_complete/);
    expect(await rig.muster('wait', 'a')).toMatchObject({ status: 'idle', pid, unread: true });
    expect(outline(await rig.muster('log', 'a'))).toEqual([
      'message Count',
      'run echo one: ok',
      'run echo two: ok',
      'said Both ran.',
      'turn completed',
    ]);
    expect((await rig.muster('screen', 'a')).text).toContain('Both ran.');
  });

  test('a request and a queued message outlive the host', async ({ rig }) => {
    await start(rig, provider, '--prompt', rig.model.script('Make it', [{ run: 'touch made', asks: true }]));
    const { requests } = await rig.muster('wait', 'a');
    await rig.muster('send', 'a', 'Afterwards');
    await killHost(rig);

    expect(await rig.muster('status', 'a')).toMatchObject({ status: 'blocked', requests, queued: 1 });
    await rig.muster('answer', 'a', 'allow');
    await rig.muster('wait', 'a', '--until', 'idle');
    expect(existsSync(join(rig.shop, 'made'))).toBe(true);
    expect(
      rig.model.requests
        .at(-1)
        .prompts.join()
        .match(/Afterwards/g),
    ).toHaveLength(1);
  });

  test('after a reboot it is asleep, and a message resumes its session', async ({ rig }) => {
    await start(rig, provider, '--prompt', 'Remember the pear');
    const { sessionId } = await rig.muster('wait', 'a');
    await killHost(rig);
    await killed(processesOf(rig.home));

    expect(await rig.muster('status', 'a')).toMatchObject({ status: 'asleep', sessionId });
    await rig.muster('send', 'a', 'Which fruit?');
    expect(await rig.muster('wait', 'a')).toMatchObject({ status: 'idle', sessionId });
    expect(rig.model.requests.at(-1).prompts.join()).toContain('Remember the pear');
    expect(outline(await rig.muster('log', 'a'))).toEqual(
      ['Remember the pear', 'Which fruit?'].flatMap((text) => [`message ${text}`, 'said ok', 'turn completed']),
    );
  });

  test('when the keeper dies the turn fails, and nothing is left running unseen', async ({ rig }) => {
    const held = gate();
    const { pid } = await start(rig, provider, '--prompt', rig.model.script('Go on', [{ gate: held }]));
    await held.reached;
    await killed(running(rig, 'keeper.js'));
    const agent = await rig.muster('wait', 'a', '--until', 'asleep');
    expect(agent.lastTurn).toMatchObject({ outcome: 'failed', failure: { kind: 'crash' } });
    expect(isAlive(pid)).toBe(false);
    expect(processesOf(rig.home).filter((each) => readProc(each, 'environ').includes('MUSTER_RUNTIME='))).toEqual([]);
    // The host may still be running git for the turn's checkpoint.
    await expect.poll(() => processesOf(rig.home)).toEqual(running(rig, 'host.js'));
  });
});

test('when the keeper dies a shell says why it ended, and can run again', async ({ rig }) => {
  await start(rig, 'shell');
  await killed(running(rig, 'keeper.js'));
  const { problem } = await rig.muster('wait', 'a', '--until', 'exited');
  expect(problem.message).toContain('keeper');
  await rig.muster('resume', 'a');
  expect(await rig.muster('wait', 'a', '--until', 'idle')).not.toHaveProperty('problem');
});

test('quit leaves the agents running, and with --stop-agents leaves nothing', QUICK, async ({ rig }) => {
  const { pid } = await start(rig, 'shell');
  await rig.muster('quit');
  expect(await rig.muster('status', 'a')).toMatchObject({ status: 'idle', pid });
  await rig.muster('quit', '--stop-agents');
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});

test('a command that ends with no host keeps its exit code and its screen', QUICK, async ({ rig }) => {
  const { pid } = await start(rig, 'shell', '--', 'echo last words; until [ -e go ]; do sleep 0.05; done; exit 3');
  await killHost(rig);
  rig.write('shop/go', '');
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(await rig.muster('wait', 'a')).toMatchObject({ status: 'exited', exitCode: 3 });
  expect((await rig.muster('screen', 'a')).text).toContain('last words');
});

test('a process that the database does not know is shown, and can be stopped', async ({ rig }) => {
  const { pid } = await start(rig, 'shell');
  await rig.muster('quit');
  for (const file of globSync(join(rig.env.MUSTER_HOME, 'muster.db*'))) rmSync(file);
  const [found] = await rig.muster('ps');
  expect(found).toMatchObject({ name: 'recovered', pid });
  await rig.muster('stop', found.name);
  expect(isAlive(pid)).toBe(false);
});

test('`muster host` holds the home until it is signalled', async ({ rig }) => {
  const host = rig.spawn('host');
  expect(String((await once(host.stdout, 'data'))[0])).toMatch(/^ready/);
  expect(await rig.run(['host'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });
  const { pid } = await start(rig, 'shell');
  host.kill('SIGTERM');
  expect(await once(host, 'exit')).toEqual([0, null]);
  expect(isAlive(pid)).toBe(true);
});

test('commands that start at once share one host', QUICK, async ({ rig }) => {
  expect(await Promise.all([1, 2, 3, 4].map(() => rig.muster('ps')))).toEqual([[], [], [], []]);
  await expect.poll(() => running(rig, 'host.js')).toHaveLength(1);
});
