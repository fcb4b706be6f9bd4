// What a transcript shows beyond messages and calls.
// @module-tag full
import { appendFileSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { CHATS, CLI_SETUPS, CLIS, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { PIXEL, TODOS, withRetries } from '../rig/steps.ts';
import { someQuick } from '../rig/tiers.ts';

someQuick(test, CHATS)('%s: a to-do list is a row', async (provider, { rig, core }) => {
  const [settings, steps] = TODOS[provider];
  await core.start('a', provider, { view: 'chat', ...settings });
  await core.turn('a', rig.model.script('Renovate', steps));
  expect((await core.rows('a')).findLast(({ todos }) => todos)?.todos).toEqual([
    { text: 'Sand', state: 'done' },
    { text: 'Paint', state: 'active' },
  ]);
});

// Claude Code tells a command's output only when it ends.
test.for(['codex', 'opencode'])("%s: a command's output shows while it runs", async (provider, { rig, core }) => {
  const run = 'until [ -e enough ]; do echo tick; sleep 0.1; done; echo over';
  await core.start('a', provider, { view: 'chat', mode: 'full', prompt: rig.model.script('Tick', [{ run }]) });
  await expect.poll(() => core.live('a')).toContain('tick');
  rig.write('shop/enough', '');
  await core.wait('a', 'idle');
  expect(await core.live('a')).toBe('');
  expect((await core.rows('a'))[1]).toMatchObject({ state: 'ok', exitCode: 0 });
  expect((await core.call('transcript.detail', { agent: 'a', seq: 2 })).text).toMatch(/tick\s+over/);
});

someQuick(test, CLIS)('%s: text that a broken stream leaves behind is dropped', async (provider, { rig, core }) => {
  const [cut, again] = [gate(), gate()];
  const step = { text: 'Wrong midway words', midway: cut, breaksOnce: { text: 'Right midway words', midway: again } };
  await core.start('a', provider, { view: 'chat', ...withRetries(rig), prompt: rig.model.script('Speak', [step]) });
  await expect.poll(() => core.live('a')).toContain('Wrong');
  cut.open();
  await expect.poll(() => core.live('a')).toMatch(/^Right midway ?$/);
  again.open();
  await core.wait('a', 'idle');
  expect(await core.lines('a')).toEqual(['message Speak', 'said Right midway words', 'turn completed']);
});

describe.each(CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test("a subagent's rows sit under its call, and an image that is read can be opened", async ({ rig, core }) => {
    const image = join(rig.shop, 'pixel.png');
    writeFileSync(image, PIXEL, 'base64');
    const task = rig.model.script('Count the files', [{ run: 'echo counted' }, { text: 'One.' }]);
    const steps = {
      claude: [{ read: image }, { tool: { name: 'Agent', input: { description: 'Survey', prompt: task } } }],
      codex: [
        { tool: { name: 'view_image', input: { path: image } } },
        { tool: { namespace: 'multi_agent_v1', name: 'spawn_agent', input: { message: task } } },
      ],
    };
    await core.start('a', provider, { view });
    await core.turn('a', rig.model.script('Delegate', steps[provider]));
    const rows = await core.rows('a');
    const { seq } = rows.find(({ tool }) => tool === 'agent');
    const children = async () => (await core.rows('a')).filter(({ parent }) => parent === seq);
    await expect.poll(children).toMatchObject([{ title: 'echo counted', state: 'ok' }, { text: 'One.' }]);
    if (provider === 'claude' && view === 'terminal') {
      // Claude may write a subagent's last lines after it has reported its end.
      const [path] = globSync(join(rig.home, '.claude/projects/*/*/subagents/*.jsonl'));
      const last = JSON.parse(readFileSync(path, 'utf8').match(/^.*"text":"One\.".*$/m)[0]);
      const message = { ...last.message, id: 'late', content: [{ type: 'text', text: 'Late.' }] };
      appendFileSync(path, `${JSON.stringify({ ...last, uuid: 'late', message })}\n`);
      await expect.poll(children).toContainEqual(expect.objectContaining({ text: 'Late.' }));
    }
    expect(rows[1].files).toEqual([image]);
    expect((await core.call('file.preview', { path: image })).url).toBe(`data:image/png;base64,${PIXEL}`);
  });
});

someQuick(test, ['claude', 'opencode'])('%s: each turn has its own cost', async (provider, { core }) => {
  await core.start('a', provider, { view: 'chat' });
  for (const text of ['One', 'Two']) await core.turn('a', text);
  const [first, second] = (await core.rows('a')).flatMap(({ costUsd }) => costUsd ?? []);
  expect(first).toBeGreaterThan(0);
  expect(second).toBeCloseTo(first, 6);
});

test("Claude's fallback to another model is a note", async ({ rig, core }) => {
  const prompt = rig.model.script('Try', [{ status: 529, error: { type: 'overloaded_error' }, unless: 'sonnet' }]);
  await core.start('a', 'claude', { view: 'chat', args: ['--fallback-model', 'sonnet'], ...withRetries(rig), prompt });
  expect((await core.wait('a', 'idle')).lastTurn.outcome).toBe('completed');
  expect(await core.lines('a')).toContainEqual(expect.stringMatching(/^note .*Sonnet/i));
});
