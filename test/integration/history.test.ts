// @module-tag full
import { appendFileSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { CLIS, test } from '../rig/core.ts';
import { filesUnder, outsideTurn, runCli, sessionFile, trustInClis } from '../rig/outside.ts';
import { outline } from '../rig/shorthand.ts';
import { PIXEL } from '../rig/steps.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

const search = (core, text, more = {}) => core.call('history.search', { text, complete: true, ...more });

someQuick(describe, CLIS)('%s', (provider) => {
  test('an outside session is listed, found, read and exported, and no file of its CLI changes', async ({
    rig,
    core,
  }) => {
    const steps = [
      { write: { path: join(rig.shop, 'src/cart_total.ts'), text: 'export const sumLineItems = 1;\n' } },
      { text: '合計を修正しました. The quick fox is done.' },
    ];
    const sessionId = await outsideTurn(rig, provider, rig.model.script('Mend the basket', steps));
    const file = sessionFile(rig, provider, sessionId);
    appendFileSync(file, '{"type":"user","message":{"content":"half a li');
    const { id: workspaceId } = await core.call('workspace.add', { path: rig.shop });
    const before = filesUnder(join(rig.home, `.${provider}`));

    expect(await rig.muster('history')).toMatchObject([
      {
        provider,
        sessionId,
        workspaceId,
        cwd: rig.shop,
        title: 'Mend the basket',
        live: false,
        isArchived: false,
        model: expect.any(String),
        permissions: expect.stringMatching(/acceptEdits|workspace-write/),
      },
    ]);
    const found = {
      'FOX quick': 1,
      '"quick fox"': 1,
      '"fox quick"': 0,
      LineItem: 1,
      'src/cart_t': 1,
      合計: 1,
      修: 1,
      'fox is': 1,
      'half a li': 0,
    };
    for (const [text, count] of Object.entries(found))
      expect([text, (await search(core, text)).length]).toEqual([text, count]);
    for (const filter of [
      { provider: 'opencode' },
      { cwd: join(rig.home, 'bin') },
      { since: Date.now() },
      { until: Date.now() - 600_000 },
    ])
      expect(await search(core, 'fox', filter)).toEqual([]);
    const [hit] = await rig.muster('search', 'quick', '--cwd', rig.shop, '--provider', provider, '--since', '1h');
    expect(hit).toMatchObject({ sessionId, snippet: expect.stringContaining('The quick fox') });
    expect((await core.call('history.read', { source: { session: sessionId }, from: hit.seq })).rows[0]).toMatchObject({
      seq: hit.seq,
      kind: 'said',
    });

    const { rows } = await rig.muster('export', sessionId);
    expect(outline(rows).slice(0, 2)).toEqual(['message Mend the basket', 'edit src/cart_total.ts: ok']);
    expect((await rig.run(['export', sessionId])).stdout).toMatch(
      /## You\n\nMend the basket.*```diff\n.*\+export const sumLineItems.*quick fox/s,
    );
    expect(filesUnder(join(rig.home, `.${provider}`))).toEqual(before);

    writeFileSync(file, readFileSync(file, 'utf8').replace(/[^\n]*$/, ''));
    await outsideTurn(rig, provider, 'Now the badger', { resume: sessionId });
    expect([(await search(core, 'badger')).length, (await search(core, 'fox')).length]).toEqual([1, 1]);
  });

  test.for([false, true])(
    'it is listed again when its adopter is removed (erased: %s)',
    async (erase, { rig, core }) => {
      const session = await outsideTurn(rig, provider, 'Mend the basket');
      await core.call('workspace.add', { path: rig.shop, trust: true });
      await core.call('history.adopt', { session, name: 'a', view: 'chat' });
      await core.turn('a', 'Now the badger');
      expect(await rig.muster('history', '--provider', provider)).toEqual([]);
      await core.call('agent.remove', { agent: 'a', erase });
      expect(await rig.muster('history', '--provider', provider)).toMatchObject([{ sessionId: session }]);

      await core.call('history.adopt', { session, name: 'b', view: 'chat' });
      await core.turn('b', 'And the fox');
      expect(rig.model.lastRequest()).toMatch(/basket.*badger.*fox/);
      if (erase) return;
      await rig.muster('archive', 'restore', 'a');
      expect((await core.turn('a', 'Hello')).sessionId).not.toBe(session);
    },
  );

  test("it stays listed when its adopter's archive is deleted", async ({ rig, core }) => {
    const session = await outsideTurn(rig, provider, 'Mend the basket');
    await core.call('workspace.add', { path: rig.shop, trust: true });
    await core.call('history.adopt', { session, name: 'a', view: 'chat' });
    await core.call('agent.remove', { agent: 'a' });
    await rig.muster('archive', 'rm', 'a');
    expect(await rig.muster('history', '--provider', provider)).toMatchObject([{ sessionId: session }]);
  });

  test.for(['chat', 'terminal'])(
    'it is adopted in the %s view with new permissions, and each row is there once',
    async (view, { rig, core }) => {
      const sessionId = await outsideTurn(rig, provider, 'Remember the walrus');
      await expect(core.call('history.adopt', { session: sessionId })).rejects.toMatchObject({ code: 'untrusted' });
      await core.call('workspace.add', { path: rig.shop, trust: true });
      expect(await rig.muster('adopt', sessionId, '--name', 'a', '--view', view)).toMatchObject({
        name: 'a',
        sessionId,
        view,
        mode: 'ask',
      });
      await expect(core.call('history.adopt', { session: sessionId })).rejects.toMatchObject({ code: 'in-use' });

      await core.send(
        'a',
        rig.model.script('Write it down', [{ write: { path: join(rig.shop, 'note'), text: 'x\n' } }]),
      );
      await core.wait('a', 'blocked');
      await core.answer('a', 'allow');
      expect(await core.wait('a', 'idle')).toMatchObject({ sessionId });
      expect(rig.model.lastRequest()).toContain('Remember the walrus');
      expect((await core.lines('a')).filter((line) => line.startsWith('message'))).toEqual([
        'message Remember the walrus',
        'message Write it down',
      ]);
      expect(await search(core, 'walrus')).toMatchObject([{ agent: 'a', sessionId }]);
      expect(await core.call('history.list', { provider, complete: true })).toEqual([]);
    },
  );
});

test("Claude's forks, compactions and subagents are read", async ({ rig, core }) => {
  rig.model.script('Look for the heron', [{ text: 'The heron nests here' }]);
  const task = {
    name: 'Agent',
    input: {
      description: 'Look',
      prompt: 'Look for the heron',
      subagent_type: 'general-purpose',
      run_in_background: false,
    },
  };
  const first = await outsideTurn(rig, 'claude', rig.model.script('Send a scout', [{ tool: task }]));
  const fork = await outsideTurn(rig, 'claude', 'Only in the fork', { fork: first });
  await outsideTurn(rig, 'claude', '/compact', { resume: first });

  expect((await core.call('history.list', { complete: true })).map(({ sessionId }) => sessionId)).toEqual([
    first,
    fork,
  ]);
  expect(await search(core, '"only in the fork"')).toMatchObject([{ sessionId: fork }]);
  expect(outline((await core.call('history.read', { source: { session: first } })).rows)).toEqual(
    expect.arrayContaining(['message Send a scout', expect.stringMatching(/^note .*compacted/i)]),
  );
  const inSubagent = (await search(core, '"heron nests"')).find(({ sessionId }) => sessionId.startsWith(`${first}:`));
  expect(await core.call('history.get', { session: inSubagent.sessionId })).toMatchObject({ parentId: first });
});

test.for(['chat', 'terminal'])(
  'a turn made elsewhere while Claude was stopped is the past in the %s view',
  async (view, { rig, core }) => {
    await core.start('a', 'claude', { view });
    const { sessionId } = await core.turn('a', 'One');
    await core.call('agent.stop', { agent: 'a' });
    await outsideTurn(rig, 'claude', 'Two, elsewhere', { resume: sessionId });
    await core.turn('a', 'Three');
    expect(outline(await rig.muster('log', 'a')).filter((line) => /^(message|said)/.test(line))).toEqual(
      ['One', 'Two, elsewhere', 'Three'].flatMap((text) => [`message ${text}`, 'said ok']),
    );
    expect(await search(core, '“two, elsewhere”')).toMatchObject([{ agent: 'a' }]);
  },
);

test('a huge session opens at its tail, and its inline images stay out of the rows and the index', async ({
  rig,
  core,
}) => {
  const image = join(rig.shop, 'pixel.png');
  writeFileSync(image, PIXEL, 'base64');
  const session = await outsideTurn(
    rig,
    'claude',
    rig.model.script('Look at it', [{ read: image }, { text: 'One pixel' }]),
  );
  const file = sessionFile(rig, 'claude', session);
  const real = readFileSync(file, 'utf8');
  for (const megabytes of [20, 20, 20, 140])
    appendFileSync(
      file,
      `${real
        .split('\n')
        .find((line) => line.includes(PIXEL))
        .replace(PIXEL, 'QUJD'.repeat(megabytes * 250_000))}\n`,
    );
  appendFileSync(file, real.replace('One pixel', 'The very end'));
  const kept = () => Object.keys(filesUnder(rig.env.MUSTER_HOME)).filter((path) => path.endsWith('.png'));

  expect([
    (await search(core, '"very end"')).length,
    await search(core, 'QUJDQUJD'),
    await search(core, PIXEL.slice(0, 20)),
    kept(),
  ]).toEqual([1, [], [], []]);
  const { rows, hasEarlier } = await core.call('history.read', { source: { session } });
  expect([outline(rows).slice(-2), hasEarlier]).toEqual([['read pixel.png: ok', 'said The very end'], true]);
  expect(rows.at(-2).files).toEqual([image]);
});

test("using Muster changes nothing in the agents' configuration", async ({ rig, core }) => {
  const providers = [...CLIS, 'pi'];
  trustInClis(rig);
  for (const provider of CLIS) await outsideTurn(rig, provider, 'Hello');
  const configuration = () => ({
    ...Object.fromEntries(
      globSync('{.claude,.codex,.pi/agent}/{settings*.json,config.toml,hooks.json,mcp.json,models.json}', {
        cwd: rig.home,
      }).map((path) => [path, rig.read(path)]),
    ),
    servers: rig.read('.claude.json').match(/"(mcpServers|allowedTools|hooks)": [[{]\s*"/g),
    inRepository: rig.git(rig.shop, 'status', '--porcelain', '--ignored'),
  });
  const before = configuration();
  expect(before).toHaveProperty(['.codex/config.toml']);
  await Promise.all(
    providers.map((provider) =>
      core.start(provider, provider, { view: 'chat', prompt: 'Hello' }).then(() => core.wait(provider, 'idle')),
    ),
  );
  await search(core, 'Hello');
  expect(configuration()).toEqual(before);
});

test('an archived thread says so, and is adopted only out of the archive', async ({ rig, core }) => {
  const session = await outsideTurn(rig, 'codex', 'Old work');
  await runCli(rig, 'codex', ['archive', session]);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  expect(await core.call('history.list', { provider: 'codex', complete: true })).toMatchObject([{ isArchived: true }]);
  await expect(core.call('history.adopt', { session })).rejects.toMatchObject({ code: 'session-archived' });
  await core.call('history.adopt', { session, name: 'a', view: 'chat', unarchive: true });
  expect(await core.turn('a', 'More')).toMatchObject({ sessionId: session, lastTurn: { outcome: 'completed' } });
});

test("an ACP agent's sessions are listed and adopted", async ({ rig, core }) => {
  const sessionId = await outsideTurn(rig, 'opencode', 'Remember the walrus');
  await core.call('workspace.add', { path: rig.shop, trust: true });
  expect(await core.call('history.list', { complete: true })).toMatchObject([
    { provider: 'opencode', sessionId, cwd: rig.shop },
  ]);
  await core.call('history.adopt', { session: sessionId, name: 'a' });
  expect(await core.turn('a', 'What was it?')).toMatchObject({ sessionId });
  expect(rig.model.lastRequest()).toContain('Remember the walrus');
});

test('any query is safe, and an erased agent leaves no word on the disk', QUICK, async ({ rig, core }) => {
  await core.start('a', 'claude', { view: 'chat' });
  await core.turn('a', rig.model.script('Say it', [{ text: 'The password is xylophone (a "b" OR c*) NEAR/2 100%' }]));
  for (const text of ['(a', 'c*)', 'NEAR/2', '100%', 'OR', 'xylo'])
    expect(await search(core, text)).toContainEqual(expect.objectContaining({ agent: 'a', seq: 2 }));
  const anyText = fc.string({
    unit: fc.oneof(
      fc.constantFrom(...'"\'*()^:-+%_\\ \0\ud800', 'AND', 'NEAR', '{text}'),
      fc.string({ unit: 'binary', maxLength: 2 }),
    ),
  });
  await fc.assert(
    fc.asyncProperty(anyText, async (text) => Array.isArray(await core.call('history.search', { text }))),
    { seed: 7, numRuns: 200 },
  );

  const holding = () =>
    Object.keys(filesUnder(rig.env.MUSTER_HOME)).filter((path) => readFileSync(path).includes('xylophone'));
  expect(holding()).not.toEqual([]);
  await core.call('agent.remove', { agent: 'a', erase: true });
  expect(holding()).toEqual([]);
  expect([
    await search(core, 'xylophone'),
    await core.call('history.list', { provider: 'claude', complete: true }),
  ]).toEqual([[], []]);
});

test('a damaged index is made again', QUICK, async ({ rig, core }) => {
  await outsideTurn(rig, 'claude', 'Remember the walrus');
  writeFileSync(join(rig.env.MUSTER_HOME, 'history.db'), 'no database '.repeat(1000));
  expect(await search(core, 'walrus')).toHaveLength(1);
});

test('a pasted command line fills the form in, and other flags stay', QUICK, async ({ core }) => {
  const read = (line) => core.call('provider.readCommand', { line });
  expect(await read('$ claude --resume abc --model opus \\\r\n --verbose --permission-mode=plan')).toMatchObject({
    provider: 'claude',
    session: 'abc',
    model: 'opus',
    mode: 'plan',
    args: ['--verbose'],
  });
  expect(await read("codex fork abc -m gpt-5.5 -c 'a=\"b c\"' 'go on'")).toMatchObject({
    provider: 'codex',
    session: 'abc',
    isFork: true,
    prompt: 'go on',
    args: ['-c', 'a="b c"'],
  });
  expect(
    await read(
      'cd ~/shop && FOO=1 claude -r abc --verbose "fix the tests" --allowedTools "Bash(git *)" Edit --add-dir /a /b',
    ),
  ).toMatchObject({
    session: 'abc',
    prompt: 'fix the tests',
    variables: ['FOO=1'],
    addDirs: ['/a', '/b'],
    args: ['--verbose', '--allowedTools', 'Bash(git *)', 'Edit'],
  });
  expect(await read('claude should mend the build')).toBeNull();
  await expect(read('claude --continue')).rejects.toThrow('never guesses');
});
