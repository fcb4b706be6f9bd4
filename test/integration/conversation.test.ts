// What the composer does to a conversation.
// @module-tag full
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CHATS, CLI_SETUPS, SETUPS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const OTHER_MODELS = { claude: 'sonnet', codex: 'gpt-6-sol', opencode: 'scripted/small' };

someQuick(describe, SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test('takes another model, effort and mode, compacts, and starts a new session', async ({ rig, core }) => {
    const configure = (choices) => core.call('agent.configure', { agent: 'a', ...choices });
    const model = OTHER_MODELS[provider];
    await core.start('a', provider, { view });
    const { sessionId } = await core.turn('a', 'remember the walrus');
    await expect(configure({ effort: 'frantic' })).rejects.toMatchObject({ code: 'invalid' });
    await configure({ mode: 'edits' });
    await core.turn('a', rig.model.script('write', [{ write: { path: join(rig.shop, 'new.txt'), text: 'x\n' } }]));
    expect(rig.read('shop/new.txt')).toBe('x\n');

    const effort = provider === 'opencode' ? undefined : 'low';
    await configure({ model, effort });
    expect(await core.turn('a', 'and now')).toMatchObject({
      sessionId,
      effort,
      mode: 'edits',
      model: expect.stringContaining(model),
    });
    expect(rig.model.requests.at(-1).body.model).toContain(model.replace('scripted/', ''));
    if (effort) expect(rig.model.lastRequest()).toContain('"effort":"low"');

    if ((await core.get('a')).can.compact) {
      await core.send('a', '/compact');
      await expect.poll(() => core.lines('a')).toContain('note Conversation compacted');
      await core.wait('a', 'idle');
    }
    await core.call('agent.newSession', { agent: 'a' });
    expect((await core.turn('a', 'who are you')).sessionId).not.toBe(sessionId);
    expect(rig.model.lastRequest()).not.toMatch(/walrus|and now/);
  });
});

someQuick(describe, CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test('forks from a turn, and leaves the source as it was', async ({ rig, core }) => {
    await core.start('a', provider, { view });
    await core.turn('a', 'remember the walrus');
    const { sessionId } = await core.turn('a', 'remember the otter');
    const fork = await core.call('agent.fork', { agent: 'a', seq: 3 });
    expect((await core.turn(fork.id, 'which animals')).sessionId).not.toBe(sessionId);
    expect(rig.model.lastRequest()).toContain('walrus');
    expect(rig.model.lastRequest()).not.toContain('otter');
    const turn = (text) => [`message ${text}`, 'said ok', 'turn completed'];
    expect(await core.lines(fork.id)).toEqual([
      ...turn('remember the walrus'),
      expect.stringMatching(/^note Forked from a/),
      ...turn('which animals'),
    ]);

    await core.call('agent.view', { agent: fork.id, view: 'terminal' });
    await core.turn(fork.id, 'once more');
    expect(await core.lines(fork.id)).toHaveLength(10);
    await core.turn('a', 'and here');
    expect(rig.model.lastRequest()).not.toContain('which animals');
  });
});

test.for(CHATS)('%s: sends that race a start make one turn each, in order', async (provider, { rig, core }) => {
  const starting = core.start('a', provider, { view: 'chat' });
  await expect.poll(() => core.call('agent.list')).toHaveLength(1);
  await Promise.all([starting, core.send('a', 'uno'), core.send('a', 'dos')]);
  await core.wait('a', 'idle');
  expect(rig.model.requests.map(({ prompts }) => prompts.join(' ').match(/\b(uno|dos)\b/g))).toEqual([
    ['uno'],
    ['uno', 'dos'],
  ]);
});

test('the queue is edited, reordered, sent now and dropped', QUICK, async ({ rig, core }) => {
  const onQueue = (verb, id, more) => core.call(`queue.${verb}`, { agent: 'a', id, ...more });
  const [first, second] = [gate(), gate()];
  await core.start('a', 'codex', { view: 'chat', prompt: rig.model.script('Work', [{ gate: first }]) });
  await first.reached;
  for (const id of ['x', 'y', 'z', 'w']) await core.send('a', `Task ${id}`, { id });
  await onQueue('edit', 'z', { text: rig.model.script('Task changed', [{ gate: second }]) });
  await onQueue('drop', 'x');
  expect((await onQueue('move', 'w', { to: 0 })).queue.map(({ excerpt }) => excerpt)).toEqual([
    'Task w',
    'Task y',
    'Task changed',
  ]);

  await onQueue('sendNow', 'z');
  await second.reached;
  await expect(onQueue('edit', 'z', { text: 'Too late' })).rejects.toMatchObject({ code: 'not-found' });
  await core.call('agent.interrupt', { agent: 'a', drop: true });
  expect(await core.wait('a', 'idle')).toMatchObject({ queued: 0, isQueuePaused: false });
  expect((await core.rows('a')).flatMap(({ receipt }) => receipt?.state ?? [])).toEqual([
    'delivered',
    'dropped',
    'dropped',
    'delivered',
    'dropped',
  ]);
  expect(rig.model.requests).toHaveLength(2);
});

test('Codex reviews the changes in one turn', async ({ rig, core }) => {
  rig.write('shop/README.md', '# Store\n');
  await core.start('a', 'codex', { view: 'chat' });
  rig.model.script('the title', [{ text: 'The title is fine.' }]);
  await core.turn('a', '/review the title');
  expect(await core.lines('a')).toEqual(['message /review the title', 'said The title is fine.', 'turn completed']);
  expect((await core.turn('a', 'Thanks')).lastTurn.outcome).toBe('completed');
});

test.for(['claude', 'codex'])("%s offers the workspace's skills and files", async (provider, { rig, core }) => {
  const folder = provider === 'claude' ? '.claude' : '.agents';
  rig.write(`shop/${folder}/skills/deploy/SKILL.md`, '---\nname: deploy\ndescription: Ships the shop\n---\nShip it.\n');
  await core.start('a', provider, { view: 'chat' });
  const { commands, models } = await core.call('agent.offers', { agent: 'a' });
  expect(commands.find(({ name }) => name.slice(1) === 'deploy').description).toContain('Ships the shop');
  expect(models.map(({ id }) => id)).toContain(OTHER_MODELS[provider]);
  expect(await core.call('composer.findFiles', { agent: 'a', query: 'readm' })).toEqual(['README.md']);
});
