import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { kill } from '../rig/rig.ts';
import { openDatabase } from '../rig/storage-faults.ts';
import { test, use } from '../rig/team.ts';
import { FULL } from '../rig/tiers.ts';

const forbidden = (cause) => ({ code: 'forbidden', message: expect.stringContaining(cause) });

test('an answer goes only to where its question came from, also through a child', async ({ rig, core, team }) => {
  await team.open();
  await team.start('top', { provider: 'claude' });
  const prompt = rig.model.script('Count the hens', [{ text: 'Twelve hens.' }]);
  rig.model.script('Survey', [use('claude', 'start_agent', { name: 'low', prompt }), { text: 'Asked.' }]);
  rig.model.script('Twelve hens', [{ text: 'A dozen.' }]);
  await team.child('top', 'mid', { prompt: 'Survey' });
  await team.gets('top', ['mid answer Asked.: delivered', 'mid answer A dozen.: delivered']);

  await core.turn('mid', 'A word from the user');
  await team.as('top', 'agent.send', { agent: 'mid', text: rig.model.script('Thanks', [use('claude', 'no_reply')]) });
  await core.wait('mid', 'idle');
  expect(await team.mail('top')).toHaveLength(2);
  expect(await team.mail('low')).toEqual(['mid says Count the hens: delivered']);
});

test('messages outside the family follow the policy of the moment', async ({ rig, core, team }) => {
  await Promise.all(['a', 'b'].map((name) => team.start(name)));
  const send = (text) => team.as('a', 'agent.send', { agent: 'b', text });
  const denied = send('One').catch((error) => error);
  expect(await team.asks('a')).toMatchObject({ title: 'Wants to send a message to b', summary: 'One' });
  await expect(team.as('a', 'agent.answer', { agent: 'a', decision: 'allow' })).rejects.toMatchObject(
    forbidden('user alone'),
  );
  await expect(team.as('a', 'agent.arrange', { agent: 'a', messaging: 'open' })).rejects.toMatchObject(
    forbidden('user alone'),
  );
  await core.answer('a', 'deny', { text: 'Not now' });
  expect(await denied).toMatchObject(forbidden('Not now'));

  const allowed = send('Two');
  await team.asks('a');
  await core.answer('a', 'allow', { scope: 'session' });
  await allowed;
  await send('Three');
  // The answers need no approval.
  await team.gets('a', ['b answer ok: delivered', 'b answer ok: delivered']);
  await core.call('agent.arrange', { agent: 'a', messaging: 'closed' });
  await expect(send('Four')).rejects.toMatchObject(forbidden('closed'));
  await expect(team.as('b', 'agent.send', { agent: 'a', text: 'Five' })).rejects.toMatchObject(
    forbidden('takes no messages'),
  );
  await expect(team.as('a', 'transcript.page', { agent: 'b' })).rejects.toMatchObject(forbidden('closed'));
  expect(await team.mail('b')).toEqual(['a says Two: delivered', 'a says Three: delivered']);

  const db = openDatabase(rig);
  for (const stored of ['{"messaging":"op', '{"messaging":"ajar","starting":null}', '"open"']) {
    db.prepare('UPDATE workspaces SET policy = ?').run(stored);
    expect((await core.get('b')).team.policy).toEqual({ messaging: 'closed', starting: 'closed' });
  }
  db.close();
});

test('a child has no more than its parent', async ({ rig, core, team }) => {
  await team.open();
  await team.start('lead', {
    provider: 'claude',
    mode: 'edits',
    channels: ['a', 'b'],
    publish: ['a'],
    limits: { turns: 5 },
  });
  rig.write('shop/.muster/agents/greedy.md', '---\nmode: full\n---\n');
  for (const wanted of [
    { mode: 'auto' },
    { file: 'greedy', confirmed: true },
    { publish: ['b'] },
    { channels: ['c'] },
    { addDirs: [rig.home] },
  ])
    await expect(team.child('lead', 'kid', wanted)).rejects.toMatchObject({ code: 'forbidden' });
  const kid = await team.child('lead', 'kid', { mode: 'edits', limits: { turns: 50, cost: 5000 } });
  expect(kid.team).toMatchObject({ channels: ['a', 'b'], publish: ['a'], limits: { turns: 5, cost: 50 } });
  await core.call('agent.arrange', { agent: 'lead', starting: 'closed' });
  await core.call('agent.arrange', { agent: 'kid', starting: 'open' });
  await expect(team.child('kid', 'grandchild')).rejects.toMatchObject(forbidden('closed'));
});

test('a mention wakes its reader, who answers in the channel and gets what it missed once', async ({
  rig,
  core,
  team,
}) => {
  await Promise.all([team.start('ann'), team.start('anna'), team.start('deaf', { channels: [] })]);
  await core.call('agent.stop', { agent: 'ann' });
  const post = (text, key) => core.call('channel.post', { channel: '#General', text, key });
  for (const text of ['First', 'Second', 'Second']) await post(text, text);
  expect(await core.get('ann')).toMatchObject({ status: 'asleep', queued: 0 });
  await post(rig.model.script('!touch x @ANN, @deaf', [{ text: 'Heard.' }]));
  await expect
    .poll(async () => (await core.call('channel.read', { channel: 'general' })).posts.at(-1))
    .toMatchObject({ from: 'ann', text: 'Heard.' });
  await core.turn('ann', 'More');
  expect(rig.model.lastRequest().match(/\[Post \d/g)).toEqual(['[Post 3', '[Post 1', '[Post 2']);
  expect([existsSync(join(rig.shop, 'x')), await core.rows('anna'), await core.rows('deaf')]).toEqual([false, [], []]);

  // The answer needed no approval, so it stayed in its family.
  const read = async () => (await team.as('anna', 'channel.read', { channel: 'general' })).posts.map(({ seq }) => seq);
  expect([await read(), await read()]).toEqual([[1, 2, 3], []]);
  const posted = team.as('ann', 'channel.post', { channel: 'general', text: 'To all' });
  expect((await team.asks('ann')).detail).toContain('anna');
  await core.answer('ann', 'allow');
  expect([(await posted).seq]).toEqual(await read());
});

test('each task goes to one free agent of its role, and back to the queue when that dies', async ({
  rig,
  core,
  team,
}) => {
  await Promise.all([team.start('one', { role: 'cook' }), team.start('idler', { role: 'waiter' })]);
  const held = gate();
  rig.model.script('Boil', [{ gate: held, text: 'Boiled.' }]);
  const steps = [
    use('light', 'finish_task', { id: 2, result: 'Fried.' }),
    use('light', 'claim_task'),
    { text: 'Baked.' },
  ];
  for (const text of ['Boil', rig.model.script('Fry', steps), 'Bake', 'Bake'])
    await rig.muster('task', 'add', 'Cook', text, '--key', text);
  await held.reached;
  expect(await team.tasks()).toEqual(['held one', 'open', 'open']);
  await expect(team.as('idler', 'task.finish', { id: 1, result: 'Mine' })).rejects.toMatchObject(
    forbidden('does not hold'),
  );

  kill([(await core.get('one')).pid]);
  await expect.poll(() => team.tasks()).toEqual(['open', 'open', 'open']);
  held.open();
  await team.start('two', { role: 'cook' });
  await expect.poll(() => team.tasks()).toEqual(['ended two Boiled.', 'done two Fried.', 'ended two Baked.']);
  expect([(await core.get('one')).status, await core.rows('idler')]).toEqual(['asleep', []]);
  expect((await rig.muster('task', 'ls')).map(({ attempts }) => attempts)).toEqual([2, 1, 1]);
});

test('a task stays held while its holder waits for another agent', async ({ rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('cook', { role: 'cook' }), team.start('grocer')]);
  const held = gate();
  const text = rig.model.script('Any leeks?', [{ gate: held, text: 'Six leeks.' }]);
  rig.model.script('Six leeks', [{ text: 'Soup made.' }]);
  await core.call('task.add', {
    role: 'cook',
    text: rig.model.script('Make soup', [use('light', 'send_message', { to: 'grocer', text })]),
  });
  await held.reached;
  await core.wait('cook', 'idle');
  expect(await team.tasks()).toEqual(['held cook']);
  held.open();
  await expect.poll(() => team.tasks()).toEqual(['ended cook Soup made.']);
});

test('a family stops together, but for a detached child, whose answer waits for its parent', async ({
  rig,
  core,
  team,
}) => {
  await team.open();
  await team.start('lead');
  const [first, second] = [gate(), gate()];
  await team.child('lead', 'kid', { prompt: rig.model.script('Work', [{ gate: first }]) });
  await team.child('lead', 'free', {
    isDetached: true,
    prompt: rig.model.script('Roam', [{ gate: second, text: 'Back.' }]),
  });
  await Promise.all([first.reached, second.reached]);
  expect((await rig.run(['stop', 'lead'])).stdout).toContain('Still running in its family: kid.');
  await rig.muster('stop', 'lead', '--family');
  second.open();
  await team.gets('lead', ['free answer Back.: queued']);
  expect((await core.call('agent.list')).map(({ status }) => status)).toEqual(['asleep', 'asleep', 'idle']);
  await core.call('agent.resume', { agent: 'lead' });
  await team.gets('lead', ['free answer Back.: delivered']);
});

test('pausing everything cuts each turn short, and resuming carries the work on to its answer', async ({
  rig,
  core,
  team,
}) => {
  await team.open();
  await team.start('lead');
  const held = gate();
  rig.model.script('Carry on where you were', [{ text: 'Ploughed.' }]);
  await team.child('lead', 'ox', { role: 'field', prompt: rig.model.script('Plough', [{ gate: held }]) });
  await held.reached;
  await rig.muster('team', 'pause');
  await core.call('task.add', { role: 'field', text: 'Sow' });
  await core.turn('ox', rig.model.script('A word from the user', [{ text: 'Moo.' }]));
  expect([await core.lines('ox'), await team.tasks(), await team.mail('lead')]).toEqual([
    expect.arrayContaining(['turn interrupted']),
    ['open'],
    [],
  ]);

  await rig.muster('team', 'resume');
  await team.gets('lead', ['ox answer Ploughed.: delivered']);
  await expect.poll(() => team.tasks()).toEqual(['ended ox ok']);
});

test('a child that asks its waiting parent gets the answer, and the parent still gets the result', async ({
  rig,
  core,
  team,
}) => {
  await team.open();
  const asking = [
    use('light', 'send_message', { to: 'lead', text: 'Which field?' }),
    use('light', 'wait_agent', { name: 'lead' }),
  ];
  const prompt = rig.model.script('Mow', [
    ...asking,
    (heard) => ({ text: heard.includes('The north one') ? 'Mown.' : 'Lost.' }),
  ]);
  const wait = use('light', 'wait_agent', { name: 'kid' });
  const answer = use('light', 'send_message', { to: 'kid', text: 'The north one', answer: true });
  await team.start('lead', {
    prompt: rig.model.script('Delegate', [use('light', 'start_agent', { name: 'kid', prompt }), wait, answer, wait]),
  });
  await core.wait('lead', 'idle');
  expect(await team.mail('lead')).toEqual(['kid says Which field?: delivered', 'kid answer Mown.: delivered']);
  expect(await team.mail('kid')).toEqual(['lead says Mow: delivered', 'lead answer The north one: delivered']);
});

test("what a task's last holder left behind neither keeps it open nor starts it again", async ({ rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('one', { role: 'cook' }), team.start('grocer')]);
  const held = gate();
  const text = rig.model.script('Any leeks?', [{ gate: gate() }]);
  await core.call('task.add', {
    role: 'cook',
    text: rig.model.script('Boil', [use('light', 'send_message', { to: 'grocer', text }), { gate: held }]),
  });
  await held.reached;
  await core.call('team.pause', { isPaused: true });
  await core.call('agent.stop', { agent: 'one' });
  expect(await core.call('task.list')).toMatchObject([{ state: 'open', reason: 'Everything is paused' }]);
  rig.model.script('Boil', [{ text: 'Boiled.' }]);
  rig.model.script('Carry on where you were', [{ gate: gate() }]);
  await core.call('team.pause', { isPaused: false });
  await team.start('two', { role: 'cook' });
  await expect.poll(() => team.tasks()).toEqual(['ended two Boiled.']);
  expect(await core.get('one')).toMatchObject({ status: 'asleep', queued: 0 });
});

test("a task leaves its family only as its asker's present policy allows, and ends with its asker", async ({
  rig,
  core,
  team,
}) => {
  await team.start('lead');
  const held = gate();
  await team.as('lead', 'task.add', { role: 'cook', text: rig.model.script('Boil', [{ gate: held }]) });
  await team.start('stranger', { role: 'cook' });
  expect(await core.call('task.list')).toMatchObject([{ reason: expect.stringContaining('family of lead') }]);
  rig.model.script('was cancelled', [{ text: 'Left.' }]);
  await core.call('agent.arrange', { agent: 'lead', messaging: 'open' });
  await held.reached;
  await core.call('agent.remove', { agent: 'lead' });
  await expect.poll(() => core.lines('stranger')).toEqual(expect.arrayContaining(['turn interrupted', 'said Left.']));
  expect(await team.tasks()).toEqual(['cancelled stranger It was cancelled.']);
});

test('an answer that is too long for wait_agent comes whole as a message', FULL, async ({ rig, core, team }) => {
  await team.open();
  const prompt = rig.model.script('Review', [{ text: `${'x'.repeat(30_000)} The verdict` }]);
  const steps = [use('light', 'start_agent', { name: 'kid', prompt }), use('light', 'wait_agent', { name: 'kid' })];
  await team.start('lead', { prompt: rig.model.script('Delegate', steps) });
  await core.wait('lead', 'idle');
  expect(rig.model.lastRequest().match(/The verdict/g)).toHaveLength(1);
});

test('a long post that goes with a turn says how to read the rest', FULL, async ({ rig, core, team }) => {
  await team.start('reader');
  for (const text of ['Short', `${'x'.repeat(5000)} The end`])
    await core.call('channel.post', { channel: 'general', text });
  const read = (heard) =>
    use('light', 'read_channel', {
      channel: 'general',
      after: Number(/read_channel with after (\d+)/.exec(heard)?.[1]),
    });
  await core.turn('reader', rig.model.script('Catch up', [read]));
  expect(rig.model.lastRequest()).toContain('The end');
});
