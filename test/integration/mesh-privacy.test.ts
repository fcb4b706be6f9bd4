// What a peer sees and can bring about, by its rights. And which repository's work goes where.
// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/mesh.ts';
import { gate } from '../rig/model/model.ts';
import { PLANS } from '../rig/steps.ts';
import { use } from '../rig/team.ts';
import { QUICK } from '../rig/tiers.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { writeSetup } from '../rig/work.ts';

const ROOT = 'muster.v1.muster';

/** A bare member that keeps all that the server gives it: presence, its own news, and the common stream. */
async function listener(mesh, founder, name) {
  const { file } = await founder.call('mesh.invite', { name, file: join(founder.rig.home, name) });
  const client = await mesh.client(file);
  const heard = [];
  const keep = (message) => heard.push(`${message.subject} ${message.string()}`);
  for (const subject of [`${ROOT}.presence.*`, `${ROOT}.news.${name}.*`])
    client.core.subscribe(subject, { callback: (_, message) => keep(message) });
  const consumer = await client.consumer(name, { stream: 'MUSTER_V1_muster_COMMON', filter: `${ROOT}.common.>` });
  const messages = await consumer.consume({ callback: (message) => keep(message) && message.ack() });
  mesh.onDispose(() => messages.stop());
  const publish = (subject, payload) => client.core.publish(`${ROOT}.${subject}.${name}`, JSON.stringify(payload));
  const ask = async (host, command) => {
    const options = { noMux: true, reply: `${ROOT}.reply.${name}.${host}.${crypto.randomUUID()}`, timeout: WAIT_MS };
    const call = JSON.stringify({ name: command, input: {} });
    return (await client.core.request(`${ROOT}.call.${host}.${name}`, call, options)).json().value;
  };
  return { heard: () => heard.join('\n'), publish, ask };
}

test('a peer that may not look gets names and statuses, and the others still get all', QUICK, async ({ mesh }) => {
  const [a, b, c] = await mesh.of('a', 'b', 'c');
  await Promise.all([a, b].flatMap((host) => ['c', 'bare'].map((peer) => host.allow(peer, { may: [] }))));
  const bare = await listener(mesh, a, 'bare');
  await Promise.all([
    b.allow('a'),
    b.agent('builder', { provider: 'claude', role: 'builder' }),
    a.agent('w', { provider: 'claude' }),
    a.agent('failing', { provider: 'claude' }),
  ]);
  await Promise.all([a.sees('builder@b idle'), a.learns('b', 'send')]);

  a.rig.model.script('Begin', [{ text: 'SECRET reply' }]);
  await Promise.all([a.turn('w', 'Begin'), a.turn('failing', a.rig.model.script('Fail', [{ status: 401 }]))]);
  const steps = [use('claude', 'set_activity', { text: 'SECRET activity' }), { run: 'touch SECRET', asks: true }];
  await a.send('w', a.rig.model.script('Go on', steps));
  await a.wait('w', 'blocked');
  await a.send('w', 'SECRET in the queue');
  await a.call('task.add', { role: 'builder', text: b.rig.model.script('SECRET task', [{ text: 'SECRET result' }]) });
  await a.call('channel.post', { channel: 'general', text: 'SECRET post' });
  await expect.poll(a.tasks).toEqual(['ended builder@b SECRET result']);
  const posts = async (host) => (await host.call('channel.read', { channel: 'general' })).posts.map(({ text }) => text);
  await expect.poll(() => posts(b)).toEqual(['SECRET post']);
  await expect
    .poll(() => b.get('w@a'))
    .toMatchObject({ queued: 1, requests: [{ summary: 'touch SECRET' }], lastTurn: { summary: 'SECRET reply' } });

  await c.call('channel.post', { channel: 'general', text: 'The end' });
  await Promise.all([c.sees('w@a blocked'), expect.poll(bare.heard).toContain('The end')]);
  const seen = [await c.call('host.snapshot'), await posts(c), await bare.ask('a', 'mesh.presence'), bare.heard()];
  expect(JSON.stringify(seen[0].agents)).not.toMatch(/claude|builder"|failure/);
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`SECRET|${a.rig.shop}|API Error`));
  expect((await c.rig.run(['ps'])).stdout).toMatch(/^w@a +blocked/m);

  await a.allow('c', { may: ['look'] });
  await expect.poll(async () => (await c.get('w@a')).requests).toHaveLength(1);
  await a.allow('c', { workspaces: [] });
  await expect.poll(async () => (await c.get('w@a')).requests).toEqual([]);
});

test('a task and a post go only to their repository, and a host that names none still takes part', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  // Its folder has the same name, and is another repository.
  const other = b.rig.repository('old/shop', { other: 'x' });
  await Promise.all([b.allow('*'), b.agent('wrong', { role: 'builder', cwd: other }), a.openPolicy()]);
  await Promise.all([a.sees('wrong@b idle'), a.learns('b', 'send')]);
  const held = gate();
  const add = (text) => a.call('task.add', { role: 'builder', text });
  expect((await add(b.rig.model.script('First', [{ gate: held, text: 'Built' }]))).reason).toMatch(
    /other repositories/,
  );
  await b.agent('right', { role: 'builder' });
  await held.reached;
  await add('Second');
  await a.sees('right@b working');
  const { missed } = await a.call('channel.post', { channel: 'general', text: '@wrong@b and @right@b, hello' });
  expect(missed).toEqual([expect.stringMatching(/^wrong@b was not woken/)]);
  held.open();
  await expect.poll(a.tasks).toEqual(['ended right@b Built', 'ended right@b ok']);
  await expect.poll(() => b.mail('right')).toContainEqual(expect.stringContaining('hello'));
  expect(await b.mail('wrong')).toEqual([]);

  // As the first release speaks: no repository, and no key.
  const old = await listener(mesh, a, 'old');
  const { agents, workspaces } = await old.ask('b', 'mesh.presence');
  const painter = { ...agents[0], name: 'painter', role: 'painter' };
  const access = { a: { may: ['look', 'send'], mode: 'ask' } };
  const plain = workspaces.map(({ repository: _, ...workspace }) => workspace);
  const beat = { instance: 'one', revision: 0, heartbeatMs: 600_000, isWhole: true };
  old.publish('presence', { ...beat, agents: [painter], workspaces: plain, access });
  await Promise.all([a.sees('painter@old idle'), a.allow('*', { may: [] })]);
  await a.call('task.add', { role: 'painter', text: 'Paint it' });
  await expect.poll(old.heard).toMatch(/common\.queue\.painter\.offer\.a .*"text":"Paint it"/);
});

test('an encrypted task that waits goes to a host that gets an agent of its role later', async ({ mesh }) => {
  const [a, b, c] = await mesh.of('a', 'b', 'c');
  await Promise.all([b.allow('a'), c.allow('a'), b.agent('busy', { role: 'builder' }), a.openPolicy()]);
  await Promise.all([a.sees('busy@b idle'), a.learns('b', 'send'), a.allow('*', { may: [] })]);
  const held = gate();
  const add = (text) => a.call('task.add', { role: 'builder', text });
  await add(b.rig.model.script('First', [{ gate: held }]));
  await held.reached;
  await add(c.rig.model.script('Second', [{ text: 'Built' }]));

  await c.agent('late', { role: 'builder' });
  await expect.poll(a.tasks).toEqual(['held busy@b', 'ended late@c Built']);
  held.open();
  await expect.poll(async () => (await a.tasks())[0]).toMatch(/^ended/);
  expect([await b.mail('busy'), await c.mail('late')]).toEqual([['user@a task First'], ['user@a task Second']]);
});

test('an answer from a peer gets it no wider mode and no new agent', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  const edit = [{ write: { path: join(b.rig.shop, 'new.txt'), text: 'x' } }];
  await Promise.all([
    b.allow('a', { may: ['answer'], mode: 'plan' }),
    b.agent('planner', {
      provider: 'claude',
      mode: 'plan',
      prompt: b.rig.model.script('Plan it', PLANS.claude('Dig')),
    }),
    b.agent('editor', { provider: 'claude', prompt: b.rig.model.script('Edit it', edit) }),
    b.agent('parent', { provider: 'claude', prompt: b.rig.model.script('Start one', [use('claude', 'start_agent')]) }),
  ]);
  for (const name of ['planner', 'editor', 'parent']) await a.sees(`${name}@b blocked`);
  const allow = (name, scope) => a.refuses('agent.answer', { agent: `${name}@b`, decision: 'allow', scope });
  expect(await allow('planner')).toMatch(/that answer sets "Asks first"/);
  await b.allow('a', { may: ['answer'], mode: 'ask' });
  for (const name of ['planner', 'editor']) expect(await allow(name, 'session')).toMatch(/sets "Accepts edits"/);
  expect(await allow('parent')).toMatch(/does not let a start/);
  expect(await allow('editor')).toBe('It was done.');
  expect([(await b.wait('editor', 'idle')).mode, b.rig.read('shop/new.txt')]).toEqual(['ask', 'x']);
});

test('`bring` asks before the setup command runs on remote code', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  writeSetup(a.rig, 'setup: sh install.sh\n');
  await a.rig.muster('add', a.rig.shop, '--trust');
  const { cwd } = await b.agent('w', { worktree: {} });
  b.rig.write(join(cwd, 'install.sh'), 'touch ~/ran\n');
  await a.sees('w@b idle');
  expect((await a.rig.run(['bring', 'w@b'])).stderr).toMatch(/`sh install.sh`, would run here.*--yes/);
  expect(await a.refuses('branch.bring', { agent: 'w@b', confirmed: ['true'] })).toMatch(/^needs-confirmation/);
  expect([existsSync(join(a.rig.home, 'ran')), await a.roster()]).toEqual([false, ['w@b idle']]);
  await a.rig.muster('bring', 'w@b', '--yes');
  expect(existsSync(join(a.rig.home, 'ran'))).toBe(true);
  expect(await a.rig.muster('job', 'ls')).toMatchObject([{ kind: 'setup', isSandboxed: true }]);
});
