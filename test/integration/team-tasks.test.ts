// A task is done once, and the board says how it ended or why it waits.
// @module-tag full
import { expect, vi } from 'vitest';
import { startCore } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { test, use } from '../rig/team.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const LIMIT = {
  status: 429,
  error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: Math.floor(Date.now() / 1000) + 7200 },
};
const LIMITED = expect.stringContaining('usage limit');
const finish = (provider, result) => [use(provider, 'finish_task', { id: 1, result }), { text: 'Over.' }];

someQuick(test, [
  ['claude', 'codex', 'terminal'],
  ['codex', 'claude', 'chat'],
])('a task that is handed from %s to %s in the %s view is done once', async ([from, to, view], { rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('lead'), core.start('one', from, { view, mode: 'edits', role: 'builder' })]);
  const held = gate();
  const text = rig.model.script('Lay a brick', [{ run: 'echo brick >> wall' }, { gate: held }]);
  await team.as('lead', 'task.add', { role: 'builder', text });
  await held.reached;
  await team.start('spare', { mode: 'edits', role: 'builder' });

  rig.model.script('finish_task with the id 1', finish(to, 'The wall stands'));
  await core.call('agent.handOver', { agent: 'one', provider: to });
  held.open();
  await team.gets('lead', ['one result The wall stands: delivered']);
  expect(await core.call('task.list')).toMatchObject([{ state: 'done', holder: 'one', attempts: 1 }]);
  expect([rig.read('shop/wall'), await core.rows('spare')]).toEqual(['brick\n', []]);
});

test('a hand-over after a failure takes the task along', async ({ rig, core, team }) => {
  await core.start('one', 'codex', { view: 'chat', mode: 'edits', role: 'builder' });
  const text = rig.model.script('Lay a brick', [{ run: 'echo brick >> wall' }, { status: 401 }]);
  await core.call('task.add', { role: 'builder', text });
  await expect.poll(() => core.call('task.list')).toMatchObject([{ state: 'open', attempts: 1 }]);
  rig.model.script('finish_task with the id 1', [{ text: 'The wall stands' }]);
  await core.call('agent.handOver', { agent: 'one', provider: 'claude', brief: 'My own brief' });
  await expect.poll(team.tasks).toEqual(['ended one The wall stands']);
  expect(rig.read('shop/wall')).toBe('brick\n');
});

test('a task waits out a usage limit with its holder, also across a restart', async ({ rig }) => {
  const core = await startCore(rig);
  await core.start('one', 'codex', { view: 'chat', mode: 'edits', role: 'builder' });
  await core.start('lead', 'claude', { view: 'chat' });
  await core.call('agent.arrange', { agent: 'lead', messaging: 'open' });
  const text = rig.model.script('Lay a brick', [{ run: 'echo brick >> wall' }, LIMIT]);
  await core.turn('lead', rig.model.script('Delegate', [use('claude', 'add_task', { role: 'builder', text })]));
  await expect.poll(() => core.call('task.list')).toMatchObject([{ state: 'held', holder: 'one', reason: LIMITED }]);
  await core.start('spare', 'claude', { view: 'chat', mode: 'edits', role: 'builder' });
  const { continuesAt } = await rig.muster('at-reset', 'one', 'continue');
  await core.close();

  rig.model.script('The usage limit has reset', [{ text: 'The wall stands' }]);
  vi.useFakeTimers({ toFake: ['Date'], now: continuesAt + 1, shouldAdvanceTime: true });
  const later = await startCore(rig);
  await expect.poll(() => later.lines('one')).toContainEqual(expect.stringContaining('The usage limit has reset'));
  vi.useRealTimers();
  await expect.poll(() => rig.model.lastRequest()).toMatch(/Result of task 1 from the agent one.*The wall stands/);
  expect([rig.read('shop/wall'), await later.rows('spare')]).toEqual(['brick\n', []]);
  await later.close();
});

test('stopping or removing a limited holder gives its task to another', async ({ rig, core, team }) => {
  const limited = (holder) => expect.poll(() => core.call('task.list')).toMatchObject([{ holder, reason: LIMITED }]);
  const start = (name) => core.start(name, 'codex', { view: 'chat', role: 'builder' });
  await start('one');
  await core.call('task.add', { role: 'builder', text: rig.model.script('Lay a brick', [LIMIT]) });
  await Promise.all([start('two'), expect.poll(() => core.lines('one')).toContain('turn failed')]);
  await limited('one');
  await core.call('agent.stop', { agent: 'one' });
  await expect.poll(() => core.lines('two')).toContain('turn failed');
  await limited('two');
  await core.call('agent.remove', { agent: 'two' });
  expect(await team.tasks()).toEqual(['open']);
});

test('a turn that ends without finish_task is no finished task', QUICK, async ({ rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('lead'), team.start('cook', { role: 'cook' })]);
  const text = rig.model.script('Boil the sea', [{ text: 'I could not' }]);
  await team.as('lead', 'task.add', { role: 'cook', text });
  await expect.poll(() => rig.model.lastRequest()).toMatch(/Result of task 1 .*ended with no result.*I could not/);
  await core.call('task.add', { role: 'cook', text });
  await expect.poll(team.tasks).toEqual(['ended cook I could not', 'ended cook I could not']);
  expect((await rig.run(['task', 'ls'])).stdout).toMatch(/^2 .*cook +ended with no result/m);
  await expect
    .poll(() => core.notices().filter(({ agentName }) => agentName === 'cook'))
    .toMatchObject([{ text: 'Task 2 ended with no result: I could not' }]);
});

test('a task says that a guard stopped its only agent, and how to go on', QUICK, async ({ rig, core, team }) => {
  await team.start('cook', { provider: 'claude', role: 'cook', limits: { toolCalls: 0 } });
  await core.send('cook', rig.model.script('Look', [{ read: `${rig.shop}/README.md` }, { gate: gate() }]));
  await team.asks('cook');
  const { reason } = await core.call('task.add', { role: 'cook', text: 'Boil' });
  expect(reason).toMatch(/^cook was paused by a guard.*inbox/);
  await core.answer('cook', 'deny');
  await core.wait('cook', 'idle');
  expect((await core.call('task.list'))[0].reason).toMatch(/^cook was stopped by a guard.*`muster resume cook`/);
  await core.call('agent.arrange', { agent: 'cook', limits: { toolCalls: null } });
  await rig.muster('resume', 'cook');
  await expect.poll(team.tasks).toEqual(['ended cook ok']);
});

test('a task that is interrupted for a change of view stays with its holder', async ({ rig, core, team }) => {
  await core.start('cook', 'claude', { view: 'chat', role: 'cook' });
  const thinking = gate();
  await core.call('task.add', { role: 'cook', text: rig.model.script('Boil', [{ gate: thinking }]) });
  await thinking.reached;
  rig.model.script('Boil', [{ text: 'Boiled.' }]);
  await core.call('agent.view', { agent: 'cook', view: 'terminal', now: true });
  await core.turn('cook', rig.model.script('Go on', [{ text: 'Boiled.' }]));
  expect([await team.tasks(), rig.model.lastRequest().match(/\[Task 1 /g).length]).toEqual([['ended cook Boiled.'], 1]);
});

test('a task that is cancelled before the model has it is not sent again', async ({ rig, core, team }) => {
  const command = 'if rm "$HOME/slow" 2>/dev/null; then touch "$HOME/waiting"; sleep 600; fi';
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] };
  rig.write('.claude/settings.json', JSON.stringify({ hooks }));
  rig.write('slow', '');
  await team.start('a', { provider: 'claude', role: 'builder' });
  const { id } = await core.call('task.add', { role: 'builder', text: 'Build the shed' });
  await expect.poll(() => rig.read('waiting')).toBe('');
  await core.call('task.cancel', { id });
  await expect.poll(() => rig.model.lastRequest()).toContain('was cancelled');
  await core.wait('a', 'idle');
  expect(rig.model.lastRequest()).not.toContain('Build the shed');
});

/** The cook holds task 1 and waits for its child, who answers when the returned gate opens. */
async function delegate(rig, core, team) {
  await team.open();
  await team.start('cook', { role: 'cook' });
  const held = gate();
  const prompt = rig.model.script('Any leeks?', [{ gate: held, text: 'Six leeks.' }]);
  const text = rig.model.script('Make soup', [
    use('light', 'start_agent', { name: 'kid', prompt }),
    { text: 'Asked.' },
  ]);
  await core.call('task.add', { role: 'cook', text });
  await held.reached;
  await core.wait('cook', 'idle');
  return held;
}

test('a holder that waits for an answer learns that its task was cancelled', async ({ rig, core, team }) => {
  const held = await delegate(rig, core, team);
  await core.call('task.cancel', { id: 1 });
  held.open();
  await team.gets('cook', ['user task Make soup: delivered', 'kid answer Six leeks.: delivered']);
  await core.wait('cook', 'idle');
  expect(rig.model.lastRequest()).toContain('Task 1 was cancelled');
});

test('a task ends when its holder stops the child that it waited for', async ({ rig, core, team }) => {
  await delegate(rig, core, team);
  await core.turn('cook', 'How is it going?');
  expect(await team.tasks()).toEqual(['held cook']);
  await core.turn('cook', rig.model.script('Enough', [use('light', 'stop_agent', { name: 'kid' }), { text: 'Left.' }]));
  expect(await team.tasks()).toEqual(['ended cook Left.']);
});

test('a task ends when the user drops the answer that its holder waited for', async ({ rig, core, team }) => {
  const held = await delegate(rig, core, team);
  await core.call('agent.arrange', { agent: 'cook', limits: { turns: 1 } });
  held.open();
  await team.asks('cook');
  await core.call('queue.drop', { agent: 'cook', id: (await core.get('cook')).queue[0].id });
  expect(await team.tasks()).toEqual(['ended cook Asked.']);
});

test('a task goes on when a mention is answered by a post of the same words', async ({ rig, core, team }) => {
  await team.open();
  await Promise.all([team.start('cook', { role: 'cook' }), team.start('grocer')]);
  const held = gate();
  const post = (text) => use('light', 'post', { channel: 'general', text });
  const question = rig.model.script('@grocer any leeks?', [
    { gate: held, ...post('Six leeks.') },
    { text: 'Six leeks.' },
  ]);
  rig.model.script('Six leeks.', [{ text: 'Soup made.' }]);
  await core.call('task.add', { role: 'cook', text: rig.model.script('Make soup', [post(question)]) });
  await held.reached;
  await core.wait('cook', 'idle');
  held.open();
  await core.wait('grocer', 'idle');
  await core.wait('cook', 'idle');
  expect(await team.tasks()).toEqual(['ended cook Soup made.']);
  expect((await core.call('channel.read', { channel: 'general' })).posts).toHaveLength(2);
});

test('a task says that it waits behind what the user has half typed', async ({ core }) => {
  await core.start('cook', 'claude', { view: 'terminal', role: 'cook' });
  await core.wait('cook', 'idle');
  await core.keys('cook', 'half typed');
  await core.shows('cook', 'half typed');
  await core.call('task.add', { role: 'cook', text: 'Boil' });
  await expect.poll(() => core.get('cook')).toMatchObject({ queuedReason: expect.stringContaining('draft') });
  expect((await core.call('task.list'))[0].reason).toBe(
    `cook does not have it yet. ${(await core.get('cook')).queuedReason}`,
  );
});

test('a task that is too long for claim_task comes whole as a message', async ({ rig, core, team }) => {
  const held = gate();
  const claim = use('light', 'claim_task');
  await team.start('cook', { role: 'cook', prompt: rig.model.script('Find work', [{ gate: held, ...claim }, claim]) });
  await held.reached;
  await core.call('task.add', {
    role: 'cook',
    text: `${'Stir. '.repeat(5000)}${rig.model.script('Serve', [{ text: 'Served.' }])}`,
  });
  held.open();
  await core.wait('cook', 'idle');
  expect(await team.tasks()).toEqual(['ended cook Served.']);
});

test('a teammate that has fallen asleep stops with its team, and takes no task', async ({ rig, core, team }) => {
  await core.call('preferences.set', SCRIPTED);
  await team.open();
  const members = ['one', 'two'].map((name) => ({ name, provider: 'light', role: 'cook' }));
  rig.write('shop/.muster/teams/cooks.yml', JSON.stringify({ agents: members }));
  await core.call('team.start', { name: 'cooks', cwd: rig.shop });
  for (const name of ['one', 'two']) await core.turn(name, 'Hello');
  const held = gate();
  await core.call('task.add', { role: 'cook', text: rig.model.script('Boil', [{ gate: held }]) });
  await held.reached;
  await core.call('preferences.set', { maxLive: 1 });
  await team.start('other');
  await core.wait('two', 'asleep');
  await core.call('agent.stop', { agent: 'one', family: true });
  expect([await team.tasks(), (await core.get('two')).status]).toEqual([['open'], 'asleep']);
});
