// @module-tag full

import { spawn } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { certificate, printed, startHostIn, test } from '../rig/mesh.ts';
import { gate } from '../rig/model/model.ts';
import { cable, canMakeNamespaces, HUB_ADDRESS, namespaceFor } from '../rig/network.ts';
import { checkout, isAlive, kill } from '../rig/rig.ts';
import { use } from '../rig/team.ts';
import { QUICK } from '../rig/tiers.ts';
import { bounded, WAIT_MS } from '../rig/waiting.ts';

test(
  "an agent's message to another host needs the user's approval, and its answer comes back",
  QUICK,
  async ({ mesh }) => {
    const [a, b] = await mesh.of('a', 'b');
    await Promise.all([a.agent('lead', { provider: 'claude' }), b.agent('expert')]);
    await a.sees('expert@b idle');
    b.rig.model.script('What is it', [{ text: 'It is 42' }]);
    const asking = a
      .as('lead', 'agent.send', { agent: 'expert@b', text: 'What is it?' })
      .catch(({ message }) => message);
    expect((await a.wait('lead', 'blocked')).requests).toMatchObject([
      { title: 'Wants to send a message to expert@b' },
    ]);
    await a.answer('lead', 'allow');
    expect(await asking).toMatch(/b does not let a send/);
    await expect(a.as('lead', 'agent.stop', { agent: 'expert@b' })).rejects.toThrow(/only the user controls/);

    await Promise.all([a.openPolicy(), b.allow('a')]);
    await a.wait('lead', 'idle');
    const steps = [
      use('claude', 'send_message', { to: 'expert@b', text: 'What is it?' }),
      use('claude', 'wait_agent', { name: 'expert@b' }),
    ];
    await a.turn('lead', a.rig.model.script('Ask the expert', steps));
    expect(b.rig.model.lastRequest()).toContain('[Message from the agent lead@a] What is it?');
    // `a` allows `b` nothing, and still takes the answer to its own question.
    expect(a.rig.model.lastRequest()).toContain('[Answer from the agent expert@b] It is 42');
    expect(await a.mail('lead')).toEqual(['expert@b answer It is 42']);

    await b.quit();
    await a.sees('expert@b unknown');
    expect(await a.as('lead', 'agent.send', { agent: 'expert@b', text: 'Later' })).toMatchObject({
      reason: 'Waiting for b to fetch it',
    });
    b.link.cut();
    await b.boot();
    await b.call('agent.arrange', { agent: 'expert', messaging: 'closed' });
    b.link.restore();
    await expect
      .poll(async () => (await a.mail('lead')).at(-1))
      .toMatch(/^\(Muster\) note Your message to expert@b was refused/);
  },
);

test('a post reaches every host, a mention wakes only where that is allowed, and its answer returns', async ({
  mesh,
}) => {
  const [a, b, c] = await mesh.of('a', 'b', 'c');
  await Promise.all([a.agent('lead'), b.agent('reader'), c.agent('reader'), a.openPolicy(), b.allow('a')]);
  await Promise.all([a.sees('reader@b idle'), a.learns('b', 'send')]);
  const posts = async (host) =>
    (await host.call('channel.read', { channel: 'general' })).posts.map(({ from, text }) => `${from}: ${text}`);
  b.rig.model.script('your view', [{ text: 'I agree' }]);
  await a.call('channel.post', { channel: 'general', text: '@reader is nobody here' });
  await a.as('lead', 'channel.post', { channel: 'general', text: '@reader@b and @reader@c, your view?' });
  await expect.poll(() => a.mail('lead')).toContain('reader@b post I agree');
  expect(await posts(a)).toEqual([
    'user: @reader is nobody here',
    'lead: @reader@b and @reader@c, your view?',
    'reader@b: I agree',
  ]);
  await b.call('channel.post', { channel: 'general', text: 'The end' });
  // The answer needed no approval, so it went no further than the one who asked.
  await expect
    .poll(() => posts(c))
    .toEqual(['user@a: @reader is nobody here', 'lead@a: @reader@b and @reader@c, your view?', 'user@b: The end']);
  await c.turn('reader', 'Anything new?');
  expect(await c.mail('reader')).toEqual([]);
});

test('each task is held by one agent, also while the host that added it is away', QUICK, async ({ mesh }) => {
  const [a, b, c] = await mesh.of('a', 'b', 'c');
  const held = gate();
  await b.agent('one', { role: 'builder' });
  await a.sees('one@b idle');
  expect((await a.call('task.add', { role: 'builder', text: 'Job 0' })).reason).toMatch(
    /may not send to the agents of this role on b/,
  );
  b.rig.model.script('Job 0', [{ text: 'Never', gate: held }]);
  await b.allow('a');
  await held.reached;
  await expect.poll(a.tasks).toEqual(['held one@b']);
  await a.call('task.cancel', { id: 1 });
  await expect.poll(b.tasks).toEqual(['cancelled one It was cancelled.']);
  await b.call('agent.remove', { agent: 'one', confirmed: true });

  const hosts = [b, c];
  await c.allow('a');
  await Promise.all(hosts.flatMap((host) => ['x', 'y'].map((name) => host.agent(name, { role: 'builder' }))));
  await Promise.all(['x@b', 'y@c'].map((name) => a.sees(`${name} idle`)));
  for (const host of hosts) host.link.cut();
  const jobs = Array.from({ length: 12 }, (_, at) => `Job ${at + 1}.`);
  for (const text of jobs) await a.call('task.add', { role: 'builder', text });
  await expect.poll(async () => (await a.call('mesh.status')).unsent).toBe(0);
  await a.quit();
  for (const host of hosts) host.link.restore();
  const taken = async () => (await Promise.all(hosts.flatMap((host) => ['x', 'y'].map(host.mail)))).flat().sort();
  const all = jobs.map((job) => `user@a task ${job}`).sort();
  await expect.poll(taken).toEqual(all);
  await a.boot();
  await expect
    .poll(async () => (await a.tasks()).slice(1))
    .toEqual(jobs.map(() => expect.stringMatching(/^ended [xy]@[bc] ok$/)));
  expect(await taken()).toEqual(all);
});

test('a task whose holder is stopped goes back, to an agent of any host', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  const held = gate();
  await Promise.all([b.agent('far', { role: 'builder' }), b.allow('a')]);
  await Promise.all([a.sees('far@b idle'), a.learns('b', 'send')]);
  await a.call('task.add', { role: 'builder', text: b.rig.model.script('First', [{ text: 'Never', gate: held }]) });
  await held.reached;
  await a.call('task.add', { role: 'builder', text: 'Second' });
  await a.agent('near', { role: 'builder' });
  await expect.poll(a.tasks).toEqual(['held far@b', 'ended near ok']);
  await b.call('agent.stop', { agent: 'far' });
  await expect.poll(a.tasks).toEqual(['ended near ok', 'ended near ok']);
  expect((await a.call('task.list')).map(({ attempts }) => attempts)).toEqual([2, 1]);
});

test("a member that leaves or is revoked holds nobody's work, and leaves nothing to its name", async ({ mesh }) => {
  const [a, b, c] = await mesh.of('a', 'b', 'c');
  const [held, asked] = [gate(), gate()];
  await Promise.all([b.agent('far', { role: 'builder' }), c.agent('expert'), b.allow('a'), c.allow('a')]);
  await Promise.all([a.allow('c'), a.openPolicy(), a.sees('far@b idle'), a.sees('expert@c idle')]);
  await a.call('task.add', { role: 'builder', text: b.rig.model.script('The job', [{ text: 'Never', gate: held }]) });
  await held.reached;
  c.rig.model.script('How?', [{ text: 'Never', gate: asked }]);
  a.rig.model.script('The job', [use('light', 'send_message', { to: 'expert@c', text: 'How?' })]);
  await a.agent('near', { role: 'builder' });
  await b.call('mesh.leave');
  expect(await b.tasks()).toEqual(['cancelled far It was cancelled.']);
  await asked.reached;
  await a.wait('near', 'idle');
  expect(await a.tasks()).toEqual(['held near']);

  await c.quit();
  await a.send('expert@c', 'For the old one');
  await expect.poll(async () => (await a.call('mesh.status')).unsent).toBe(0);
  await a.call('mesh.stopServer');
  expect(await a.refuses('mesh.revoke', { name: 'a' })).toMatch(/a is this host/);
  expect((await a.call('mesh.revoke', { name: 'c' })).access).toEqual({});
  await a.call('mesh.invite', { name: 'quill', file: join(a.rig.home, 'quill'), guest: { role: 'scribe' } });
  await a.call('mesh.serve');
  await expect.poll(a.tasks).toEqual(['ended near ok']);
  await expect.poll(a.peers).toEqual(['quill@guest offline']);

  b.name = 'c';
  rmSync(join(b.rig.home, 'invitation'));
  await Promise.all([b.agent('expert'), mesh.join(a, b)]);
  await a.sees('expert@c idle');
  await a.send('expert@c', 'For the new one');
  expect(await b.mail('expert')).toEqual(['user@a says For the new one']);
  await a.call('mesh.leave');
  await expect.poll(b.peers).toEqual(['quill@guest offline']);
  expect((await a.call('mesh.init')).mesh).toMatchObject({ name: 'a', isConnected: true });
});

test("the manual's script takes tasks and messages as a guest, and the server keeps it to its own", async ({
  mesh,
}) => {
  const [a] = await mesh.of('a');
  const invite = (name) => a.rig.muster('mesh', 'invite', name, '--agent', '--role', 'scribe', '--publish', 'notes.v2');
  const { file } = await invite('quill');
  await a.sees('quill@guest unknown');
  await a.call('task.add', { role: 'scribe', text: 'write it down' });
  await a.send('quill@guest', 'are you there');
  const [, script] = /```js\n(.*?)```/s.exec(a.rig.read(join(checkout, 'docs/mesh-protocol.md')));
  a.rig.write('guest.mjs', script);
  symlinkSync(join(checkout, 'node_modules'), join(a.rig.home, 'node_modules'));
  await printed(spawn(process.execPath, ['guest.mjs', file], { env: a.rig.env, cwd: a.rig.home }), /ready/);
  await a.sees('quill@guest idle');
  await expect.poll(a.tasks).toEqual(['done quill@guest WRITE IT DOWN']);
  await expect.poll(() => a.lines('quill@guest')).toEqual(['message are you there', 'said ARE YOU THERE']);

  const { file: second } = await invite('inky');
  expect(await (await mesh.host('b')).refuses('mesh.join', { invitation: second })).toMatch(
    /outside Muster, and not a host/,
  );
  const inky = await mesh.client(second);
  const root = 'muster.v1.muster';
  const create = '$JS.API.CONSUMER.CREATE.MUSTER_V1_muster';
  const spoken = [
    ...[
      'presence.a',
      'presence.guest_quill',
      'call.a.guest_inky',
      'mail.a.message.guest_inky',
      'mail.a.answer.guest_quill',
    ],
    ...[
      'common.channel.general.post.guest_inky',
      'common.queue.builder.claim.guest_inky',
      'common.queue.scribe.offer.guest_inky',
    ],
  ]
    .map((subject) => `${root}.${subject}`)
    .concat(`${create}_MAIL.guest_inky.${root}.mail.guest_quill.>`, `${create}_COMMON.guest_inky.${root}.common.>`)
    .concat(`${create}_COMMON.guest_inky.${root}.common.queue.builder.>`);
  for (const subject of spoken) inky.core.publish(subject, '{}');
  inky.core.subscribe(`${root}.presence.*`, { callback: () => {} });
  await expect.poll(() => inky.refused).toEqual([...spoken, `${root}.presence.*`]);
  await inky.streams.publish(
    `${root}.common.channel.notes~v2.post.guest_inky`,
    JSON.stringify({ id: '1', text: 'Noted' }),
    { timeout: WAIT_MS },
  );
  await expect
    .poll(async () => (await a.call('channel.read', { channel: 'notes.v2' })).posts)
    .toMatchObject([{ from: 'inky@guest' }]);
});

/** The server is on the first. */
async function threeMachines(mesh) {
  const names = ['a', 'b', 'c'];
  if (!canMakeNamespaces()) return mesh.of(...names);
  const rigs = await Promise.all(names.map(mesh.rig));
  const networks = await Promise.all(rigs.map(namespaceFor));
  for (const { close } of networks) mesh.onDispose(close);
  const hosts = await Promise.all(names.map((name, at) => startHostIn(rigs[at], name, networks[at].enter)));
  const links = [1, 2].map((at) => cable(networks[0], networks[at], at));
  await hosts[0].call('mesh.init', { name: 'a', listen: HUB_ADDRESS, tls: certificate(rigs[0].home, HUB_ADDRESS) });
  await hosts[0].call('mesh.serve');
  for (const [at, link] of links.entries()) await mesh.join(hosts[0], hosts[at + 1], link);
  await mesh.allOnline(hosts);
  return hosts;
}

test('three machines: through a cut link, a killed host and a new server, nothing is lost or doubled', async ({
  mesh,
}) => {
  const [a, b, c] = await threeMachines(mesh);
  await Promise.all([b.shortenHeartbeat(), c.shortenHeartbeat()]);
  await Promise.all([a.openPolicy(), b.allow('a'), c.allow('a')]);
  await Promise.all([
    a.agent('lead'),
    b.agent('wb', { role: 'builder' }),
    c.start('wc', 'codex', { view: 'chat', role: 'builder' }),
  ]);
  await Promise.all([a.sees('wb@b idle'), a.sees('wc@c idle')]);
  const jobs = [1, 2, 3, 4, 5, 6].map((number) => `Job ${number}.`);
  const gates = new Map([b, c].map((host) => [host, gate()]));
  for (const [host, held] of gates)
    for (const job of jobs) host.rig.model.script(job, [{ text: `Did ${job}`, gate: held }]);
  await a.turn(
    'lead',
    a.rig.model.script(
      'Hand them out',
      jobs.map((text) => use('light', 'add_task', { role: 'builder', text })),
    ),
  );
  await Promise.all([...gates].map(([{ name }, { reached }]) => bounded(reached, `The first task of ${name}`)));

  b.link.cut();
  await c.kill();
  await expect.poll(a.roster).toEqual(['lead idle', 'wb@b unknown', 'wc@c unknown']);
  expect((await a.call('task.list')).flatMap(({ state, reason }) => (state === 'held' ? reason : [])).sort()).toEqual([
    'b is offline',
    'c is offline',
  ]);
  for (const name of ['wb@b', 'wc@c']) await a.send(name, 'While you were away', { id: 'away' });
  for (const held of gates.values()) held.open();
  // Cut off, a host goes on with what it has, and with its own.
  await expect.poll(b.tasks).toEqual([expect.stringMatching(/^ended wb Did Job/)]);
  await b.call('task.add', { role: 'builder', text: 'A local one' });
  await expect.poll(async () => (await b.tasks()).at(-1)).toBe('ended wb ok');
  await b.call('channel.post', { channel: 'general', text: 'From the dark' });

  const { pid } = (await a.call('mesh.status')).server;
  kill([pid]);
  await expect.poll(() => isAlive(pid)).toBe(false);
  await a.send('wb@b', 'With no server');
  await a.send('wb@b', 'While you were away', { id: 'away' });
  await a.call('mesh.serve');
  b.link.restore();
  await c.boot();

  await expect.poll(a.tasks).toEqual(jobs.map((job) => expect.stringMatching(`^ended w.@. Did ${job}`)));
  // Mail has a stream of its own, where a message that met the cut link waits to be sent again.
  await expect.poll(() => b.mail('wb')).toContain('user@a says With no server');
  await expect.poll(() => c.mail('wc')).toContain('user@a says While you were away');
  await expect.poll(a.roster).toEqual(['lead idle', 'wb@b idle', 'wc@c idle']);
  const results = async () => (await a.mail('lead')).filter((line) => line.includes(' result '));
  await expect.poll(async () => (await results()).map((line) => line.replace(/.* Did /, '')).sort()).toEqual(jobs);
  const [onB, onC] = [await b.mail('wb'), await c.mail('wc')];
  expect([...onB, ...onC].filter((line) => line.startsWith('lead@a')).sort()).toEqual(
    jobs.map((job) => `lead@a task ${job}`),
  );
  expect(onB.filter((line) => line.startsWith('user@a'))).toEqual([
    'user@a says While you were away',
    'user@a says With no server',
  ]);
  expect(onC.filter((line) => line.startsWith('user@a'))).toEqual(['user@a says While you were away']);
  for (const host of [a, c])
    await expect
      .poll(async () => (await host.call('channel.read', { channel: 'general' })).posts)
      .toMatchObject([{ from: 'user@b' }]);
});
