import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { kill } from '../rig/rig.ts';
import { FULL } from '../rig/tiers.ts';

const add = (core, ...acpAgents) => core.call('preferences.set', { acpAgents });

test('a command from the settings is a provider, and its crash shows what it last printed', async ({ rig, core }) => {
  const held = gate();
  rig.write('bin/my agent', '#!/bin/sh\necho "the disk is on fire" >&2\nexec opencode "$@"\n');
  await add(core, { id: 'mine', command: '"my agent" acp' });
  await expect(core.start('a', 'mine', { view: 'terminal' })).rejects.toMatchObject({ code: 'unsupported' });
  await core.start('a', 'mine', { prompt: rig.model.script('Work', [{ gate: held }]) });
  await held.reached;
  const { pid, can } = await core.get('a');
  expect(can).toMatchObject({ steer: false, fork: false, images: true });
  await expect(add(core)).rejects.toThrow('still use mine');

  kill([pid]);
  await expect
    .poll(async () => (await core.get('a')).lastTurn?.failure)
    .toMatchObject({ kind: 'crash', message: expect.stringContaining('the disk is on fire') });
});

test('a command that is missing, speaks no ACP or takes a built-in name is refused with the cause', async ({
  core,
}) => {
  await expect(add(core, { id: 'codex', command: 'x' })).rejects.toMatchObject({ code: 'name-taken' });
  await add(core, { id: 'broken', command: 'sh -c "echo no such flag >&2; exit 2"' });
  await expect(core.start('a', 'broken')).rejects.toThrow('no such flag');
  await expect(core.start('b', 'gemini')).rejects.toMatchObject({ code: 'not-installed' });
});

test("OpenCode's plan mode changes nothing unasked", async ({ rig, core }) => {
  const path = join(rig.shop, 'new.txt');
  await core.start('a', 'opencode', {
    mode: 'plan',
    prompt: rig.model.script('Write', [{ write: { path, text: 'x' } }]),
  });
  await core.wait('a', 'idle', 'blocked');
  expect(existsSync(path)).toBe(false);
  expect(rig.model.lastRequest()).toMatch(/plan mode/i);
});

test(
  'OpenCode hears a message that starts with a path, and its rows say what became of each call',
  FULL,
  async ({ rig, core }) => {
    await core.start('a', 'opencode', { mode: 'full' });
    await core.turn('a', '/etc/hosts has a wrong line');
    expect(rig.model.lastRequest()).toContain('/etc/hosts has a wrong line');

    const steps = [
      { write: { path: join(rig.shop, 'new.txt'), text: 'one\n' } },
      { run: 'touch began; tail -f README.md' },
    ];
    await core.send('a', rig.model.script('Work', steps));
    await expect.poll(() => existsSync(join(rig.shop, 'began'))).toBe(true);
    await core.call('agent.interrupt', { agent: 'a' });
    await core.wait('a', 'idle');
    const calls = (await core.rows('a')).filter(({ kind }) => kind === 'tool');
    expect(calls).toMatchObject([{ state: 'ok', added: 1, hasDetail: true }, { state: 'unsettled' }]);
    expect(await core.call('transcript.detail', { agent: 'a', seq: calls[0].seq })).toEqual({
      text: expect.stringContaining('+one'),
    });
  },
);
