// @module-tag full
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { beforeServer } from '../rig/codex.ts';
import { test } from '../rig/core.ts';
import { outline } from '../rig/shorthand.ts';
import { QUICK } from '../rig/tiers.ts';

async function type(core, text) {
  await core.keys('a', `\x1b[200~${text}\x1b[201~`);
  await core.shows('a', text);
  await core.keys('a', '\r');
}

test('a turn that is typed in the TUI is followed', QUICK, async ({ core }) => {
  await core.start('a', 'codex');
  await type(core, 'By hand');
  await expect
    .poll(async () => outline(await core.rows('a')))
    .toEqual(['message By hand', 'said ok', 'turn completed']);
});

test('a message leaves a half-typed prompt whole', QUICK, async ({ rig, core }) => {
  await core.start('a', 'codex');
  await core.keys('a', 'my own words');
  await core.shows('a', 'my own words');
  await core.turn('a', 'From outside');
  expect(rig.model.requests.at(-1).prompts.at(-1)).toBe('From outside');
  await core.shows('a', /From outside.*my own words/s);
});

test('/new is followed to the new session, which is the one that resumes', async ({ rig, core }) => {
  await core.start('a', 'codex', { prompt: 'Before' });
  const first = await core.wait('a', 'idle');
  await type(core, '/new');
  await expect.poll(async () => (await core.get('a')).sessionId).not.toBe(first.sessionId);
  const second = await core.turn('a', 'After');
  await core.call('agent.stop', { agent: 'a' });
  expect(await core.turn('a', 'Resumed')).toMatchObject({ sessionId: second.sessionId });
  const said = rig.model.requests.at(-1).prompts.join();
  expect([said.includes('Before'), said.includes('After')]).toEqual([false, true]);
});

test('a mode that is changed in the TUI shows', async ({ core }) => {
  await core.start('a', 'codex', { effort: 'low' });
  await type(core, '/plan');
  await expect.poll(() => core.get('a')).toMatchObject({ mode: 'plan', model: 'gpt-5.5' });
});

test('a profile is read at each launch, with a BOM and CRLF too', async ({ rig, core }) => {
  const options = { profile: 'quick' };
  await expect(core.start('none', 'codex', { options })).rejects.toThrow('quick.config.toml');
  rig.write('.codex/quick.config.toml', '\ufeff# Mine\r\n\r\nmodel_reasoning_effort = "low"\r\n');
  await core.start('a', 'codex', { options, prompt: 'Hello' });
  await core.wait('a', 'idle');
  expect(rig.model.requests.at(-1).body.reasoning.effort).toBe('low');

  await core.call('agent.stop', { agent: 'a' });
  rmSync(join(rig.home, '.codex/quick.config.toml'));
  await expect(core.call('agent.resume', { agent: 'a' })).rejects.toThrow('there is no such file');
});

test('with no app-server the plain TUI opens, and says what is missing', async ({ rig, core }) => {
  beforeServer(rig, 'echo "Error: no room" >&2; exit 1');
  expect(await core.start('a', 'codex')).toMatchObject({ unavailable: [expect.stringContaining('no room')] });
  await type(core, 'By hand');
  await expect.poll(core.notices).toMatchObject([{ kind: 'done' }]);
});

test('an app-server that is killed while it starts is tried again, and the message that waited goes', async ({
  rig,
  core,
}) => {
  beforeServer(rig, 'rm ~/doomed 2>/dev/null && kill -KILL $$');
  await core.start('a', 'codex', { prompt: 'Before' });
  const { sessionId } = await core.wait('a', 'idle');
  await core.call('agent.stop', { agent: 'a' });

  rig.write('doomed', '');
  await core.call('agent.send', { agent: 'a', text: 'Waited' });
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'asleep', queued: 1, problem: { message: expect.stringContaining('killed by SIGKILL') } });

  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => rig.model.requests.at(-1).prompts.at(-1)).toBe('Waited');
  expect(await core.wait('a', 'idle')).toMatchObject({ sessionId, queued: 0, unavailable: [] });
});
