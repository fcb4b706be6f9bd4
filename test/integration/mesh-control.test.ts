// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { printed, test } from '../rig/mesh.ts';
import { gate } from '../rig/model/model.ts';
import { QUICK } from '../rig/tiers.ts';
import { WAIT_MS } from '../rig/waiting.ts';

test('a peer may only look, until the host allows more, in a workspace and up to a mode', QUICK, async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  const other = b.rig.repository('other');
  await b.agent('worker', {
    provider: 'claude',
    role: 'builder',
    prompt: b.rig.model.script('Hello', [{ text: 'Hi there' }]),
  });
  await Promise.all([b.agent('bold', { mode: 'edits' }), b.agent('aside', { cwd: other }), b.start('sh', 'shell')]);
  await b.wait('worker', 'idle');
  await a.sees('worker@b idle');
  expect(await a.get('Worker@B')).toMatchObject({ name: 'worker@b', host: 'b', role: 'builder' });
  await expect
    .poll(async () => (await a.rig.run(['ps', '--host', 'b'])).stdout)
    .toMatch(/^worker@b +claude +builder +idle +Hello +Unchanged: “Hi there”$/m);
  expect((await a.rig.run(['log', 'worker', '--host', 'b'])).stdout).toContain('Hi there');
  expect(await a.refuses('agent.get', { agent: 'worker@c' })).toMatch(/no host named c; this mesh has a, b/);

  const agent = 'worker@b';
  const start = { host: 'b', name: 'new', provider: 'claude', view: 'chat', cwd: b.rig.shop };
  const deeds = [
    ['agent.start', start],
    ['agent.send', { agent, text: 'Hi' }],
    ['agent.send', { agent, text: 'Hi', how: 'now' }],
    ['agent.answer', { agent, decision: 'allow' }],
    ...['agent.interrupt', 'agent.stop', 'agent.resume', 'agent.remove', 'terminal.ticket'].map((name) => [
      name,
      { agent },
    ]),
  ];
  for (const [name, input] of deeds)
    expect(await a.refuses(name, input), name).toMatch(/^forbidden: b does not let a /);
  expect((await a.rig.run(['send', agent, 'Hi'])).code).toBe(1);

  await b.rig.muster('mesh', 'allow', 'a', 'send,start,answer,attach', '--workspace', b.rig.shop);
  const beyondMode = /^forbidden: b does not let a go beyond the mode "Asks first"/;
  for (const more of [
    { mode: 'edits' },
    { args: ['--dangerously-skip-permissions'] },
    { env: { A: '1' } },
    { provider: 'shell' },
  ])
    expect(await a.refuses('agent.start', { ...start, ...more })).toMatch(beyondMode);
  expect(await a.refuses('agent.send', { agent: 'bold@b', text: 'Hi' })).toMatch(beyondMode);
  expect(await a.refuses('terminal.ticket', { agent: 'sh@b' })).toMatch(beyondMode);
  expect(await a.refuses('agent.send', { agent: 'sh@b', text: 'touch x' })).toMatch(/is a shell/);
  expect(await a.refuses('agent.start', { ...start, addDirs: [other] })).toMatch(/takes no extra folders/);
  expect(await a.refuses('agent.start', { ...start, cwd: other })).toMatch(/of trusted workspaces, b has \S+shop\.$/);
  expect(await a.refuses('transcript.page', { agent: 'aside@b' })).toMatch(/into that workspace/);
  expect(await a.refuses('agent.stop', { agent })).toMatch(/does not let a stop agents/);
  expect(await b.roster()).toEqual(['aside idle', 'bold idle', expect.stringMatching(/^sh /), 'worker idle']);
  expect(await b.mail('worker')).toEqual([]);

  await b.rig.muster('mesh', 'allow', 'a', 'none');
  expect(await a.refuses('transcript.page', { agent })).toMatch(/does not let a read transcripts/);
});

test('configuration is never changed remotely, whatever a peer sends', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  await b.agent('worker');
  await b.allow('*', { mode: 'full' });
  const { file } = await a.call('mesh.invite', { name: 'rogue', file: join(a.rig.home, 'rogue') });
  const { core } = await mesh.client(file);
  let count = 0;
  const ask = async (name, input) => {
    const options = { noMux: true, reply: `muster.v1.muster.reply.rogue.b.${count++}`, timeout: WAIT_MS };
    return (await core.request('muster.v1.muster.call.b.rogue', JSON.stringify({ name, input }), options)).json();
  };
  const agent = 'worker';
  expect((await ask('agent.get', { agent })).value.name).toBe('worker');
  for (const [name, input] of [
    ['mesh.allow', { peer: 'rogue', access: null }],
    ['mesh.status', {}],
    ['preferences.set', { editor: 'x' }],
    ['workspace.add', { path: b.rig.home, trust: true }],
    ['agent.configure', { agent, mode: 'full' }],
    ['agent.arrange', { agent, messaging: 'open' }],
    ['agent.resume', { agent, mode: 'full' }],
    ['agent.answer', { agent, decision: 'allow', scope: 'always' }],
    ['agent.send', { agent, text: 'Hi', attachments: ['/etc/passwd'] }],
    ['agent.get', { agent: 'anyone@a' }],
    ['terminal.keys', { agent, text: 'x' }],
    ['terminal.screen', { agent }],
    ['console.link', {}],
    ['host.quit', {}],
  ])
    expect((await ask(name, input)).error?.code, name).toBe('forbidden');
  expect((await ask('agent.get', { agent: 5 })).error.code).toBe('invalid');
  await b.allow('rogue', { workspaces: [] });
  expect((await ask('agent.start', { provider: 'claude', cwd: b.rig.shop })).error.message).toMatch(
    /into that workspace/,
  );
});

test(
  'an agent of another host is started, answered, followed, interrupted and stopped from here',
  QUICK,
  async ({ mesh }) => {
    const [a, b] = await mesh.of('a', 'b');
    await b.call('workspace.add', { path: b.rig.shop, trust: true });
    await b.allow('a');
    await a.learns('b', 'start');
    const prompt = b.rig.model.script('Make it', [{ run: 'touch made', asks: true }, { text: 'It is made' }]);
    const started = await a.rig.muster(
      'start',
      'w@b',
      '--provider',
      'claude',
      '--cwd',
      'shop',
      '--prompt',
      `!${prompt}`,
    );
    expect(started).toMatchObject({ name: 'w@b', cwd: b.rig.shop, view: 'terminal' });
    const follower = printed(a.rig.spawn('log', 'w@b', '--follow'), /It is made/);
    expect((await a.rig.muster('wait', 'w@b')).requests).toMatchObject([{ summary: 'touch made' }]);
    // With its label, the `!` is no command of the TUI's.
    expect(b.rig.model.lastRequest()).toContain('[Message from the user on a] !Make it');
    await a.rig.muster('answer', 'w@b', 'allow');
    expect(await a.wait('w@b', 'idle')).toMatchObject({ unread: true, lastTurn: { summary: 'It is made' } });
    expect(existsSync(join(b.rig.shop, 'made'))).toBe(true);
    await follower;
    expect((await a.call('agent.markRead', { agent: 'w@b' })).unread).toBe(false);
    expect((await b.get('w')).unread).toBe(true);

    const held = gate();
    const again = b.rig.model.script('Think', [{ text: 'Never', gate: held }]);
    const receipt = await a.rig.muster('send', 'w@b', again, '--id', 'once');
    expect(receipt).toMatchObject({ id: 'once' });
    await held.reached;
    await expect.poll(() => a.send('w@b', again, { id: 'once' })).toEqual({ id: 'once', state: 'delivered' });
    expect(await a.refuses('agent.wait', { agent: 'w@b', timeoutSeconds: 0.2 })).toMatch(
      /^timeout: w@b is still working/,
    );
    await a.rig.muster('interrupt', 'w@b');
    expect((await a.wait('w@b', 'idle')).lastTurn.outcome).toBe('interrupted');
    const { rows, hasEarlier } = await a.call('transcript.page', { agent: 'w@b', limit: 2 });
    expect([rows.map(({ kind }) => kind), hasEarlier]).toEqual([['message', 'turn'], true]);
    expect((await a.rig.muster('stop', 'w@b')).status).toBe('asleep');
    await a.rig.muster('rm', 'w@b');
    expect([await a.roster(), await b.roster()]).toEqual([[], []]);
  },
);

test('a silent host is offline and stale, also after a restart here, and a wait outlasts that', async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  await b.shortenHeartbeat();
  const held = gate();
  await b.agent('worker', { prompt: b.rig.model.script('Work', [{ text: 'Finished', gate: held }]) });
  await a.sees('worker@b working');
  b.link.cut();
  await a.sees('worker@b unknown');
  await a.quit();
  await a.boot();
  expect(await a.get('worker@b')).toMatchObject({ status: 'unknown', stale: { status: 'working' } });
  expect((await a.rig.run(['ps'])).stdout).toMatch(/worker@b +light +unknown +Work +Offline. Last known: /);
  expect(await a.refuses('transcript.page', { agent: 'worker@b' })).toMatch(/^offline: b is offline/);
  await expect.poll(b.peers).toEqual(['a offline']);

  const waiting = a.wait('worker@b', 'idle');
  held.open();
  await b.wait('worker', 'idle');
  b.link.restore();
  expect(await waiting).toMatchObject({ status: 'idle', unread: true });
  expect((await a.get('worker@b')).stale).toBeUndefined();
  await b.kill();
  await expect.poll(a.peers).toEqual(['b offline']);
  await a.rig.muster('mesh', 'forget', 'b');
  expect(await a.roster()).toEqual([]);
});

test("a remote agent's diff is reviewed, and its work is brought here and landed", async ({ mesh }) => {
  const [a, b] = await mesh.of('a', 'b');
  const clone = join(b.rig.home, 'clone', 'shop');
  b.rig.git(b.rig.home, 'clone', a.rig.shop, clone);
  await a.call('workspace.add', { path: a.rig.shop, trust: true });
  // More than the server takes in one message.
  const run = 'echo fixed > fix.txt; head -c 1500000 /dev/urandom > noise.bin';
  const prompt = b.rig.model.script('Fix it', [{ run }]);
  const { cwd } = await b.start('w', 'codex', { cwd: clone, view: 'chat', mode: 'edits', worktree: {}, prompt });
  await b.wait('w', 'idle');
  a.rig.commit(a.rig.shop, { 'meanwhile.txt': 'here\n' });
  await a.sees('w@b idle');
  expect((await a.rig.run(['diff', 'w@b'])).stdout).toContain('+fixed');
  expect((await a.rig.run(['land', 'w@b'])).stderr).toContain('`muster bring w@b`');
  const stranger = a.rig.repository('stranger', { other: 'x' });
  await a.call('workspace.add', { path: stranger, trust: true });
  expect(await a.refuses('branch.bring', { agent: 'w@b', cwd: stranger })).toMatch(/shares no recent commit/);

  const head = b.rig.git(cwd, 'rev-parse', 'HEAD');
  const { name } = await a.rig.muster('bring', 'w@b');
  expect((await a.rig.muster('land', name)).files).toEqual(['fix.txt', 'noise.bin']);
  expect(a.rig.git(a.rig.shop, 'hash-object', 'noise.bin')).toBe(b.rig.git(cwd, 'hash-object', 'noise.bin'));
  expect([a.rig.read('shop/fix.txt'), a.rig.read('shop/meanwhile.txt')]).toEqual(['fixed\n', 'here\n']);
  expect(b.rig.git(cwd, 'rev-parse', 'HEAD')).toBe(head);

  const comment = { agent: 'w@b', id: crypto.randomUUID(), path: 'fix.txt', line: 1, isOld: false, code: 'fixed' };
  await a.call('review.comment', { ...comment, text: 'Say more' });
  expect(await a.refuses('review.send', { agent: 'w@b' })).toMatch(/^forbidden/);
  await b.allow('a', { mode: 'edits' });
  await a.call('review.send', { agent: 'w@b' });
  expect(await b.mail('w')).toEqual([expect.stringMatching(/^user@a says I have reviewed.*Say more$/s)]);
  expect(await a.call('review.comments', { agent: 'w@b' })).toEqual([]);
});
