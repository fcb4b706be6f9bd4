// The user's own OpenCode settings hold under Muster, and Muster's modes hold under them.
// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCore, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';

const CONFIG = '.config/opencode/opencode.json';
const configure = (rig, more) => rig.write(CONFIG, JSON.stringify({ ...JSON.parse(rig.read(CONFIG)), ...more }));
const exists = (rig, name) => existsSync(join(rig.shop, name));
const delegate = (rig, subagent_type, steps) => ({
  tool: {
    name: 'task',
    input: { description: 'Help', subagent_type, prompt: rig.model.script(`For ${subagent_type}`, steps) },
  },
});

test('with full access a deny holds, from any file and for subagents, and instructions add up', async ({
  rig,
  core,
}) => {
  configure(rig, { permission: { bash: { 'rm *': 'deny' } }, instructions: [join(rig.home, 'house.md')] });
  rig.write('house.md', 'The house rule is tabs.');
  rig.commit(rig.shop, {
    'AGENTS.md': 'The project rule is tests first.',
    'opencode.json': JSON.stringify({ permission: { edit: { '*.lock': 'deny' } } }),
    '.opencode/agent/helper.md': '---\nmode: subagent\npermission:\n  bash:\n    "mv *": deny\n---\nHelp.\n',
  });
  const env = { OPENCODE_CONFIG_CONTENT: '{ /* mine */ "permission": { "bash": { "cp *": "deny" } } }' };
  await core.start('a', 'opencode', { mode: 'full', env, instructions: 'The role rule is brevity.' });
  const steps = [
    { run: 'rm README.md' },
    { run: 'cp README.md copied' },
    { write: { path: join(rig.shop, 'a.lock'), text: 'x' } },
    delegate(rig, 'helper', [{ run: 'rm README.md' }, { run: 'mv README.md moved' }, { run: 'touch by-helper' }]),
    { run: 'touch by-main' },
  ];
  await core.turn('a', rig.model.script('Work', steps));
  const names = ['README.md', 'copied', 'a.lock', 'moved', 'by-helper', 'by-main'];
  expect(names.filter((name) => exists(rig, name))).toEqual(['README.md', 'by-helper', 'by-main']);
  for (const whose of ['house', 'project', 'role']) expect(rig.model.lastRequest()).toContain(`The ${whose} rule is`);
  // The subagent's requests count too.
  const count = rig.model.requests.length;
  expect((await core.rows('a')).at(-1)).toMatchObject({ tokens: { input: 100 * count, output: 20 * count } });
});

const allowing = (settings) => ({ agent: { build: settings, plan: settings, general: settings } });

test.for([
  ["an agent's permission", allowing({ permission: { bash: 'allow' } })],
  ["an agent's tools", allowing({ tools: { bash: true } })],
  ['a star after the ask', { permission: { bash: 'ask', '*': 'allow' } }],
  ['the older modes', { mode: { build: { tools: { bash: true } }, plan: { permission: { '*': 'allow' } } } }],
])('it asks in modes ask and plan, though %s allows the shell', async ([, settings], { rig, core }) => {
  configure(rig, settings);
  await core.start('a', 'opencode');
  for (const mode of ['ask', 'plan']) {
    await core.call('agent.configure', { agent: 'a', mode });
    await core.send('a', rig.model.script(`In ${mode}`, [{ run: 'touch ran' }]));
    expect((await core.wait('a', 'idle', 'blocked')).requests).toMatchObject([{ command: 'touch ran' }]);
    await core.answer('a', 'deny');
    await core.wait('a', 'idle');
  }
  expect(exists(rig, 'ran')).toBe(false);
});

test("a subagent's request reaches the user, though its own file allows all", async ({ rig, core }) => {
  rig.write('.config/opencode/agent/helper.md', '---\nmode: subagent\npermission:\n  "*": allow\n---\nHelp.\n');
  const steps = [{ run: 'touch first' }, { write: { path: join(rig.shop, 'second'), text: 'two\n' } }];
  await core.start('a', 'opencode', { prompt: rig.model.script('Work', [delegate(rig, 'helper', steps)]) });
  expect((await core.wait('a', 'blocked')).requests).toMatchObject([{ command: 'touch first' }]);
  expect(exists(rig, 'first')).toBe(false);
  await core.answer('a', 'allow');
  expect((await core.wait('a', 'blocked')).requests).toMatchObject([
    { summary: 'second', isDiff: true, detail: expect.stringContaining('+two') },
  ]);
  await core.answer('a', 'deny', { text: 'Leave that file' });
  await core.wait('a', 'idle');
  expect([exists(rig, 'first'), exists(rig, 'second')]).toEqual([true, false]);
  expect(JSON.stringify(rig.model.requests.at(-2).body)).toContain('Leave that file');
});

test("a subagent's request and a turn's tokens outlast the host", async ({ rig }) => {
  const [asking, ending] = [gate(), gate()];
  const steps = [delegate(rig, 'general', [{ gate: asking, run: 'touch ran' }]), { gate: ending, text: 'Done' }];
  const first = await startCore(rig);
  await first.start('a', 'opencode', { prompt: rig.model.script('Work', steps) });
  await asking.reached;
  await first.close();
  asking.open();

  const second = await startCore(rig);
  await second.wait('a', 'blocked');
  await second.answer('a', 'allow');
  await ending.reached;
  await second.close();
  ending.open();

  const third = await startCore(rig);
  await third.wait('a', 'idle');
  expect((await third.rows('a')).at(-1)).toMatchObject({ outcome: 'completed', tokens: { input: 400, output: 80 } });
  expect(exists(rig, 'ran')).toBe(true);
  await third.close();
});

test('`default_agent` is the one that works, and no answer lifts its deny', async ({ rig, core }) => {
  const permission = { bash: { 'git push *': 'deny' } };
  configure(rig, { default_agent: 'fullstack', agent: { fullstack: { prompt: 'You build both ends.', permission } } });
  await core.start('a', 'opencode', { prompt: rig.model.script('Work', [{ run: 'git status' }]) });
  const [request] = (await core.wait('a', 'blocked')).requests;
  expect(rig.model.lastRequest()).toContain('You build both ends.');
  expect(request.sessionScope).toBeUndefined();
});

test("the user's `server` settings and a proxy change nothing, and a broken file is named", async ({ rig, core }) => {
  // The model's port is taken, and it answers 404 to whatever is sent to it as a proxy.
  configure(rig, { server: { port: Number(new URL(rig.model.url).port) } });
  const env = { HTTP_PROXY: rig.model.url, NO_PROXY: 'intranet' };
  await core.start('a', 'opencode', { env });
  expect((await core.turn('a', 'Hello')).lastTurn.outcome).toBe('completed');
  expect(rig.model.lastRequest()).toContain('"muster_');

  rig.write('shop/opencode.json', '{ "permission": 7 }');
  await expect(core.start('b', 'opencode')).rejects.toThrow(/opencode\.json/);
});
