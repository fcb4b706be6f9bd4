// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { CLIS, startCore, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { kill, running } from '../rig/rig.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const runner =
  (rig, provider) =>
  (text, ...flags) =>
    rig.run(['run', '--provider', provider, '--cwd', rig.shop, ...flags, text]);

someQuick(test, CLIS)(
  'a run of %s prints its answer, refuses what needs an approval, and leaves no agent',
  async (provider, { rig, core }) => {
    await core.call('workspace.add', { path: rig.shop, trust: true });
    const ran = await runner(
      rig,
      provider,
    )(rig.model.script('Tidy up', [{ run: 'touch made', asks: true }, { text: 'I could not' }]));
    expect(ran).toMatchObject({ code: 0, stdout: 'I could not\n', stderr: expect.stringContaining('touch made') });
    expect([existsSync(join(rig.shop, 'made')), await core.call('agent.list'), core.notices()]).toEqual([
      false,
      [],
      [],
    ]);
    expect(await core.call('history.list', { provider, complete: true })).toMatchObject([{ title: 'Tidy up' }]);
  },
);

test('a run is held to its schema, its time-out and its guards, and a failed turn fails it', async ({ rig, core }) => {
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const run = runner(rig, 'claude');
  const says = (text, ...steps) => rig.model.script(text, steps);
  rig.write(
    'schema.json',
    `\ufeff${JSON.stringify({ type: 'object', required: ['count'], properties: { count: { type: 'integer' } } })}\r\n`,
  );
  rig.write('broken.json', '{"type": "nothing"}');
  const read = { read: join(rig.shop, 'README.md') };
  const results = await Promise.all([
    run(says('Count well', { text: 'Here:\n```json\n{ "count": 3 }\n```' }), '--schema', 'schema.json'),
    run(says('Count badly', { text: '{"count": "many"}' }), '--schema', 'schema.json'),
    run('Anything', '--schema', 'broken.json'),
    run(says('Hang', { gate: gate() }), '--timeout', '2'),
    run(says('Read on', read, read, read, { gate: gate() }), '--limit', 'tool-calls=2'),
    run(says('Locked out', { status: 401 })),
  ]);
  expect(results).toMatchObject([
    { code: 0, stdout: '{"count":3}\n' },
    { code: 1, stdout: '', stderr: expect.stringContaining('answer/count must be integer') },
    { code: 1, stderr: expect.stringContaining('The schema cannot be used') },
    { code: 124 },
    { code: 1, stderr: expect.stringMatching(/tool calls/) },
    { code: 1, stderr: expect.stringContaining('401') },
  ]);
  expect(await core.call('agent.list')).toEqual([]);
});

/** Puts the command's clock forward by a second less than an hour, once ~/later is there. */
const CLOCK = `
  const now = performance.now.bind(performance);
  const isLater = () => process.argv[1].endsWith('cli.js') && require('node:fs').existsSync(__dirname + '/later');
  performance.now = () => now() + (isLater() ? 3_599_000 : 0);
`;

test('a run that has lost its host still times out, and one that has lost its command too is ended', async ({
  rig,
}) => {
  await rig.muster('add', rig.shop, '--trust');
  const [first, second] = [gate(), gate()];
  rig.write('clock.cjs', CLOCK);
  const args = ['run', '--provider', 'codex', '--cwd', rig.shop];
  const timed = rig.run([...args, '--timeout', '3600', rig.model.script('Hang on', [{ gate: first }])], {
    env: { NODE_OPTIONS: `--require ${rig.home}/clock.cjs` },
  });
  const left = rig.spawn(...args, rig.model.script('Hang too', [{ gate: second }]));
  await Promise.all([first.reached, second.reached]);
  rig.write('later', '');
  kill([...running(rig, 'host.js'), left.pid]);
  expect(await timed).toMatchObject({ code: 124 });
  await expect.poll(() => rig.muster('ps')).toEqual([]);
});

test(
  'a schedule starts its file in a fresh worktree, never overlaps, and reports what it missed',
  QUICK,
  async ({ rig }) => {
    const core = await startCore(rig);
    const held = gate();
    rig.commit(rig.shop, { '.muster/agents/triage.md': '---\nprovider: codex\n---\nSort the issues.\n' });
    rig.model.script('scheduled run', [{ gate: held }]);
    await core.call('workspace.add', { path: rig.shop, trust: true });
    const add = (more) =>
      core.call('schedule.add', { name: 'often', cwd: rig.shop, file: 'triage', cron: '* * * * * *', ...more });
    await expect(add({ cron: 'at nine' })).rejects.toThrow('not a cron expression');
    await expect(add({ timezone: 'Mars/Olympus' })).rejects.toThrow('no time zone');
    await add();
    await held.reached;
    const runs = async (host) => (await host.call('schedule.list')).at(-1).runs.map(({ state }) => state);
    await expect.poll(() => runs(core)).toContain('skipped');
    await rig.muster('schedule', 'rm', 'often');
    const [agent, ...others] = await core.call('agent.list');
    expect([agent.git.worktree !== undefined, agent.cwd === rig.shop, others]).toEqual([true, false, []]);
    expect(rig.model.lastRequest()).toContain('Sort the issues.');
    held.open();

    const flags = [
      '--cron',
      '0 9 1 1 *',
      '--timezone',
      'Asia/Tokyo',
      '--provider',
      'codex',
      '--cwd',
      rig.shop,
      '--prompt',
      'Happy new year',
    ];
    const { nextAt } = await rig.muster('schedule', 'add', 'yearly', ...flags);
    expect(new Date(nextAt).toISOString()).toMatch(/-01-01T00:00:00/);
    await core.close();
    vi.useFakeTimers({ toFake: ['Date'], now: nextAt + 3_600_000, shouldAdvanceTime: true });
    const later = await startCore(rig);
    await expect.poll(() => runs(later)).toEqual(['missed']);
    vi.useRealTimers();
    expect((await later.call('host.snapshot')).lapses).toEqual([expect.stringMatching(/^yearly, .*missed/)]);
    expect(await later.call('agent.list')).toHaveLength(1);
    await later.close();
  },
);
