// @module-tag full
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CLI_SETUPS, CLIS, test } from '../rig/core.ts';
import { outline } from '../rig/shorthand.ts';

import { tokenOf } from '../rig/team.ts';
import { QUICK, quickIf } from '../rig/tiers.ts';

describe.each(CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  const start = (core, name, more = {}) => core.start(name, provider, { view, ...more });

  test(
    '17 kB with an escape that ends a paste arrives once, whole, as text',
    quickIf(provider === 'claude'),
    async ({ rig, core }) => {
      const lines = Array.from({ length: 400 }, (_, index) => `line ${index} ${'word '.repeat(7)}end`);
      const text = [...lines.slice(0, 200), 'break\x1b[201~out', ...lines.slice(200)].join('\n');
      await start(core, 'a');
      await core.send('a', text, { id: 'once' });
      await core.send('a', text, { id: 'once' });
      await core.wait('a', 'idle');

      expect(rig.model.requests).toHaveLength(1);
      const heard = rig.model.requests[0].prompts.join('\n');
      expect(heard).toContain(lines.slice(0, 200).join('\n'));
      expect(heard).toContain(`[201~out\n${lines.slice(200).join('\n')}`);
      const messages = (await core.rows('a')).filter(({ kind }) => kind === 'message');
      expect(messages).toMatchObject([{ text, receipt: { id: 'once', state: 'delivered' } }]);
    },
  );

  test("another agent's !command or /clear arrives as labelled text", async ({ rig, core }) => {
    const env = { MUSTER_AGENT_TOKEN: tokenOf(await core.start('lead', 'claude')) };
    await core.call('agent.arrange', { agent: 'lead', messaging: 'open' });
    const { sessionId } = await start(core, 'a');
    for (const text of ['!touch x', '/clear']) {
      expect(await rig.run(['send', 'a', text], { env })).toMatchObject({ code: 0 });
      expect(await core.wait('a', 'idle')).toMatchObject({ sessionId });
      expect(rig.model.requests.map(({ prompts }) => prompts.at(-1)).join()).toContain(
        `[Message from the agent lead] ${text}`,
      );
    }
    expect(existsSync(join(rig.shop, 'x'))).toBe(false);
    expect((await core.rows('a'))[0]).toMatchObject({ from: 'lead', text: '!touch x' });
  });

  test('several agents in one folder each resume their own session', async ({ rig, core }) => {
    const names = ['apple', 'pear'];
    for (const name of names) await start(core, name, { prompt: `Remember ${name}` });
    for (const name of names) {
      await core.wait(name, 'idle');
      await core.call('agent.stop', { agent: name });
    }
    for (const name of names) {
      await core.turn(name, 'Which was it?');
      expect(
        rig.model.requests
          .at(-1)
          .prompts.join()
          .match(/Remember \w+/g),
      ).toEqual([`Remember ${name}`]);
      expect(outline(await core.rows(name)).filter((line) => line.startsWith('message'))).toHaveLength(2);
    }
  });

  test('a session file that is unreadable can be retried, and one that is gone is never replaced in silence', async ({
    rig,
    core,
  }) => {
    await start(core, 'a', { prompt: 'Hello' });
    const { sessionId } = await core.wait('a', 'idle');
    await core.call('agent.stop', { agent: 'a' });
    const [file] = globSync(join(rig.home, `.${provider}/**/*${sessionId}.jsonl`));
    const resume = (more) => core.call('agent.resume', { agent: 'a', ...more });

    // A folder in its place cannot be read even by root.
    renameSync(file, `${file}.aside`);
    mkdirSync(file);
    await expect(resume()).rejects.toMatchObject({
      code: 'session-unreadable',
      message: expect.stringContaining(file),
    });
    rmSync(file, { recursive: true });
    await expect(resume()).rejects.toMatchObject({ code: 'session-missing' });
    expect(await core.get('a')).toMatchObject({ status: 'exited', sessionId });

    expect((await resume({ fresh: true })).sessionId).not.toBe(sessionId);
    expect(outline(await core.rows('a')).at(-1)).toContain('A fresh session');
  });

  test('permissions that were narrowed hold after a restart, with the same model', async ({ rig, core }) => {
    const model = { claude: 'sonnet', codex: 'gpt-5.5' }[provider];
    // Claude refuses full access to root outside a sandbox.
    await start(core, 'a', { mode: provider === 'claude' ? 'edits' : 'full', model, prompt: 'Hello' });
    await core.wait('a', 'idle');
    await core.call('agent.stop', { agent: 'a' });
    await core.call('agent.resume', { agent: 'a', mode: 'ask' });
    await core.call('agent.stop', { agent: 'a' });

    await core.send('a', rig.model.script('Write', [{ write: { path: join(rig.shop, 'new.txt'), text: 'x\n' } }]));
    expect(await core.wait('a', 'blocked', 'idle')).toMatchObject({ status: 'blocked', mode: 'ask' });
    expect(rig.model.requests.at(-1).body.model).toContain(model);
  });
});

test('an agent cannot write to a shell, answer, type, or widen permissions', QUICK, async ({ rig, core }) => {
  const env = { MUSTER_AGENT_TOKEN: tokenOf(await core.start('lead', 'claude')) };
  await core.call('agent.arrange', { agent: 'lead', starting: 'open' });
  await core.start('mine', 'shell');
  const start = ['start', 'child', '--cwd', rig.shop, '--provider'];
  const refused = [
    ['send', 'mine', 'touch x'],
    ['screen', 'mine'],
    ['keys', 'lead', '\r'],
    ['answer', 'lead', 'allow'],
    ['stop', 'mine'],
    ['add', rig.home, '--trust'],
    ['quit'],
    [...start, 'shell'],
    [...start, 'codex', '--mode', 'edits'],
    [...start, 'codex', '--add-dir', rig.home],
  ];
  for (const args of refused) {
    const { code, stdout } = await rig.run(['--json', ...args], { env });
    expect([args, code, JSON.parse(stdout).error?.code]).toEqual([args, 1, 'forbidden']);
  }
  expect((await rig.run(['ps'], { env: { MUSTER_AGENT_TOKEN: 'stale' } })).code).toBe(1);
  expect(JSON.parse((await rig.run(['--json', ...start, 'codex'], { env })).stdout)).toMatchObject({ parent: 'lead' });
  expect((await rig.run(['stop', 'child'], { env })).code).toBe(0);
});

test("Muster leaves the agents' settings and the repository as they were", async ({ rig, core }) => {
  const config = () => readFileSync(join(rig.home, '.codex/config.toml'), 'utf8');
  for (const provider of CLIS) {
    await core.start(provider, provider, { prompt: 'Hello', mode: 'edits' });
    await core.wait(provider, 'idle');
    await core.call('agent.stop', { agent: provider });
  }
  expect(config()).not.toMatch(/projects|sandbox|approval|muster/i);
  expect(globSync(join(rig.home, '.claude/settings*'))).toEqual([]);
  expect(globSync(['*', '.*'], { cwd: rig.shop }).sort()).toEqual(['.git', 'README.md']);
});
