import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { running } from '../rig/rig.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { test, use } from '../rig/team.ts';

const guard = (words) => ({ outcome: 'failed', failure: { kind: 'guard', message: expect.stringContaining(words) } });
/** How many times the model has been given this text as a new message. */
const timesReceived = (rig, text) =>
  Math.max(0, ...rig.model.requests.map(({ prompts }) => prompts.filter((prompt) => prompt.includes(text)).length));
const tripped = async (core) => (await core.call('agent.list')).find(({ requests }) => requests.length > 0);

test('two agents that thank each other are stopped by the loop guard', async ({ rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('a', { provider: 'claude' }), core.start('b', 'codex', { view: 'chat' })]);
  rig.model.script('Thank you', [{ text: 'You are welcome.' }]);
  rig.model.script('You are welcome', [use('claude', 'send_message', { to: 'b', text: 'Thank you!' })]);
  await core.send('a', 'You are welcome');
  await expect
    .poll(() => tripped(core))
    .toMatchObject({ status: 'blocked', queued: 1, lastTurn: guard('replies with no work') });

  await core.answer((await tripped(core)).name, 'deny');
  for (const name of ['a', 'b']) expect(await core.wait(name, 'idle')).toMatchObject({ queued: 0 });
  expect((await Promise.all(['a', 'b'].map(team.mail))).flat()).toHaveLength(12);
  // The user's message and eleven of those twelve: no model got the one that the guard held.
  expect([timesReceived(rig, 'You are welcome'), timesReceived(rig, 'Thank you!')]).toEqual([6, 6]);
  expect(core.notices().filter(({ kind }) => kind !== 'done')).not.toContainEqual(
    expect.objectContaining({ kind: 'failed' }),
  );
});

test.for([
  [{ toolCalls: 2 }, 'tool calls (2)', 'terminal'],
  [{ repeats: 2 }, 'repeats of the same output', 'chat'],
  [{ tokens: 200 }, 'tokens (200)', 'chat'],
  [{ minutes: 0.02 }, 'minutes of work', 'chat'],
  [{ stalledMinutes: 0.02 }, 'no progress', 'chat'],
])(
  '%j ends the turn as a guard failure, and the user can let it go on',
  async ([limits, words, view], { rig, core }) => {
    const look = { read: `${rig.shop}/README.md` };
    rig.model.script('Carry on where you were', [{ text: 'Finished.' }]);
    const late = gate();
    const isOnTime = 'minutes' in limits || 'stalledMinutes' in limits;
    await core.start('a', 'codex', {
      view,
      mode: 'edits',
      limits: isOnTime ? {} : limits,
      prompt: rig.model.script('Go', [look, look, look, { gate: late, run: 'touch past-the-limit' }]),
    });
    // Set from the start, a limit on time could pass before the model has the task.
    if (isOnTime) await late.reached.then(() => core.call('agent.arrange', { agent: 'a', limits }));
    await expect.poll(() => core.get('a')).toMatchObject({ status: 'blocked', lastTurn: guard(words) });
    expect((await core.rows('a')).findLast(({ kind }) => kind === 'turn')).toMatchObject(guard(words));
    // The turn has really ended, so the rest of its script does nothing.
    late.open();
    expect(timesReceived(rig, 'Carry on where you were')).toBe(0);
    await core.call('agent.arrange', { agent: 'a', limits: { minutes: null, stalledMinutes: null } });
    await core.answer('a', 'allow');
    await expect.poll(() => core.get('a')).toMatchObject({ status: 'idle', lastTurn: { summary: 'Finished.' } });
    expect([timesReceived(rig, 'Carry on where you were'), rig.git(rig.shop, 'status', '--short')]).toEqual([1, '']);
  },
);

test('a limit of turns or cost holds the next message, and a family is held as one', async ({ rig, core, team }) => {
  await team.open();
  await team.start('lead', { familyLimits: { turns: 2 } });
  await team.child('lead', 'kid', { prompt: 'One' });
  await team.gets('lead', ['kid answer ok: delivered']);
  await core.wait('lead', 'idle');
  await core.send('kid', 'Two');
  expect(await core.get('kid')).toMatchObject({ queued: 1, lastTurn: guard('The family of kid') });
  expect(await core.send('lead', 'Three')).toMatchObject({ reason: expect.stringContaining('guard') });
  await team.as('lead', 'agent.resume', { agent: 'kid' });
  expect(await core.get('kid')).toMatchObject({ queued: 1 });
  const received = () => ['One', 'Two', 'Three', 'Four'].map((text) => timesReceived(rig, text));
  expect(received()).toEqual([1, 0, 0, 0]);
  await core.answer('kid', 'allow');
  for (const name of ['lead', 'kid']) await core.wait(name, 'idle');
  expect(received()).toEqual([1, 1, 1, 0]);

  await core.call('agent.arrange', { agent: 'lead', limits: { cost: 0.000001 }, familyLimits: { turns: null } });
  await core.send('lead', 'Four');
  expect(await core.get('lead')).toMatchObject({ queued: 1, lastTurn: guard('US dollars') });
  await core.call('agent.stop', { agent: 'lead' });
  expect(received()).toEqual([1, 1, 1, 0]);
});

test('the number and the depth of children are guarded', async ({ rig, core, team }) => {
  await team.open();
  await team.start('lead', { limits: { children: 1, depth: 1 } });
  const started = await Promise.allSettled(['one', 'two'].map((name) => team.child('lead', name)));
  expect(started.map(({ reason }) => reason?.code).sort()).toEqual(['guard', undefined]);
  const { name } = started.find(({ value }) => value).value;
  await expect(team.child(name, 'deep')).rejects.toMatchObject({ code: 'guard' });
  expect(await core.get(name)).toMatchObject({ status: 'blocked', lastTurn: guard('generations') });
  expect(running(rig, 'light-agent.mjs')).toHaveLength(2);
  await core.answer(name, 'allow');
  expect(await team.child(name, 'deep')).toMatchObject({ parent: name });
  expect(running(rig, 'light-agent.mjs')).toHaveLength(3);
});

test('a guard ends a turn that the user started during Pause all', async ({ rig, core, team }) => {
  const held = gate();
  await team.start('a', { limits: { toolCalls: 1 }, prompt: rig.model.script('Plough', [{ gate: held }]) });
  await held.reached;
  await core.call('team.pause', { isPaused: true });
  const look = use('light', 'list_agents');
  await core.send('a', rig.model.script('Look', [look, look, { gate: gate() }]));
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'blocked', lastTurn: guard('tool calls') });

  await core.answer('a', 'allow');
  expect(await core.turn('a', 'Meanwhile')).toMatchObject({ lastTurn: { outcome: 'completed' } });
  await core.call('team.pause', { isPaused: false });
  await core.wait('a', 'idle');
  expect(timesReceived(rig, 'Carry on where you were')).toBe(1);
});

test("an agent's limit and its family's are counted apart", async ({ core, team }) => {
  await team.start('a', { limits: { turns: 3 }, familyLimits: { turns: 4 } });
  const trips = [];
  for (let turn = 1; turn <= 7; turn++) {
    await core.send('a', `Turn ${turn}`);
    for (const { summary } of (await core.wait('a', 'idle', 'blocked')).requests) {
      trips.push(`${turn}: ${summary}`);
      await core.answer('a', 'allow');
      await core.wait('a', 'idle');
    }
  }
  expect(trips).toEqual([
    '4: a has reached its limit of turns (3).',
    '5: The family of a has reached its limit of turns (4).',
    '7: a has reached its limit of turns (3).',
  ]);
});

test.for(['child', 'teammate'])(
  "a removed %s's work counts for the family alone",
  async (kind, { rig, core, team }) => {
    await team.open();
    const limits = { limits: { turns: 2 }, familyLimits: { turns: 3 } };
    if (kind === 'child') await team.start('lead', limits).then(() => team.child('lead', 'gone'));
    else {
      await core.call('preferences.set', SCRIPTED);
      const agents = ['lead', 'gone'].map((name) => ({ name, provider: 'light' }));
      rig.write('shop/.muster/teams/pair.yml', JSON.stringify({ agents, ...limits }));
      await core.call('team.start', { name: 'pair', cwd: rig.shop });
    }
    for (const text of ['One', 'Two']) await core.turn('gone', text);
    await core.call('agent.remove', { agent: 'gone' });
    await core.send('lead', 'Three');
    expect((await core.wait('lead', 'idle', 'blocked')).requests).toEqual([]);
    await core.send('lead', 'Four');
    expect((await core.wait('lead', 'idle', 'blocked')).lastTurn).toMatchObject(guard('The family of lead'));
  },
);
