// How the turns of OpenCode and Pi end, and what their rows say.
// @module-tag full
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { checkout } from '../rig/rig.ts';

const PROVIDERS = ['opencode', 'pi'];
const LAST_LINES = { opencode: 'stopReason', pi: 'agent_settled' };

/** Runs the real CLI, and puts the file ~/instead in the place of each line that matches. */
function garble(rig, name, pattern) {
  const real = join(checkout, 'test/clis/node_modules/.bin', name);
  rmSync(join(rig.home, 'bin', name));
  rig.write(`bin/${name}`, `#!/bin/sh\n${real} "$@" | sed -u -e '/${pattern}/{r ${rig.home}/instead' -e 'd}'\n`);
}

test.for(PROVIDERS)(
  '%s: a turn that is interrupted, fails or is stopped has its tokens',
  async (provider, { rig, core }) => {
    await core.start('a', provider, { mode: 'full' });
    const read = { read: join(rig.shop, 'README.md') };
    await core.turn('a', rig.model.script('Fail', [read, read, { status: 401 }]));
    for (const command of ['agent.interrupt', 'agent.stop']) {
      const held = gate();
      await core.send('a', rig.model.script(command, [read, read, { text: 'Now midway there', midway: held }]));
      await held.reached;
      await expect.poll(() => core.live('a')).toContain('midway');
      await core.call(command, { agent: 'a' });
      await core.wait('a', 'idle', 'asleep');
    }
    const rows = await core.rows('a');
    const tokens = { input: 200, output: 40 };
    expect(rows.filter(({ kind }) => kind === 'turn')).toMatchObject(
      ['failed', 'interrupted', 'interrupted'].map((outcome) => ({ outcome, tokens })),
    );
    expect(rows.filter(({ kind }) => kind === 'said')).toHaveLength(2);
    expect(await core.call('usage.report', { by: 'agent' })).toMatchObject([
      { turns: 3, inputTokens: 600, outputTokens: 120 },
    ]);
  },
);

test.for(PROVIDERS)(
  "%s: an end that cannot be read is settled from the CLI's state",
  async (provider, { rig, core }) => {
    garble(rig, provider, LAST_LINES[provider]);
    rig.write('instead', '{"jsonrpc":"2.\n');
    await core.start('a', provider);
    expect((await core.turn('a', 'Hello')).lastTurn.outcome).toBe('completed');

    rig.write('instead', `${'x'.repeat(17_000_000)}\n`);
    const held = gate();
    await core.send('a', rig.model.script('Wait', [{ gate: held }]));
    await held.reached;
    await core.call('agent.interrupt', { agent: 'a' });
    expect((await core.wait('a', 'idle')).lastTurn.outcome).toBe('interrupted');
  },
);

test('pi: a garbled line in mid-turn ends nothing, and a lost last answer is unknown', async ({ rig, core }) => {
  garble(rig, 'pi', '"message_end".*Lost\\|tool_execution_start');
  rig.write('instead', '{"type":"mess\n');
  await core.start('a', 'pi', { mode: 'full' });
  await core.turn('a', rig.model.script('Work', [{ run: 'true' }, { text: 'Lost words' }]));
  expect((await core.lines('a')).slice(-2)).toEqual(['said Lost words', 'turn unknown']);
});

test('an ACP agent that cannot be asked has an unknown end, and takes the next message', async ({ rig, core }) => {
  garble(rig, 'opencode', 'stopReason');
  rig.write('instead', '{"jsonrpc":"2.\n');
  await core.call('preferences.set', { acpAgents: [{ id: 'mine', command: 'opencode acp' }] });
  await core.start('a', 'mine');
  expect((await core.turn('a', 'Hello')).lastTurn.outcome).toBe('unknown');
  await core.send('a', 'Again');
  await expect.poll(() => rig.model.requests.at(-1).prompts).toEqual(['Hello', 'Again']);
});

test('pi: a steer that an interrupt or a stop drops goes first afterwards, once', async ({ rig, core }) => {
  await core.start('a', 'pi', { mode: 'full' });
  for (const command of ['interrupt', 'stop']) {
    await core.send('a', rig.model.script(`Before ${command}`, [{ run: `touch ${command}; tail -f README.md` }]));
    await expect.poll(() => existsSync(join(rig.shop, command))).toBe(true);
    await core.send('a', 'Queued');
    await core.send('a', 'Steered', { how: 'steer' });
    await core.call(`agent.${command}`, { agent: 'a' });
    await expect.poll(async () => (await core.get('a')).status).not.toBe('working');
    await core.call('agent.resume', { agent: 'a' });
    await expect
      .poll(() => rig.model.requests.at(-1).prompts.slice(-3))
      .toEqual([`Before ${command}`, 'Steered', 'Queued']);
    await core.wait('a', 'idle');
  }
});

test.for(PROVIDERS)(
  '%s: the row of a command says that it waits, and that it was denied',
  async (provider, { rig, core }) => {
    await core.start('a', provider, { prompt: rig.model.script('Work', [{ run: 'touch ran' }]) });
    const approvals = async () =>
      (await core.rows('a')).filter(({ kind }) => kind === 'tool').map((row) => row.approval);
    await core.wait('a', 'blocked');
    await expect.poll(approvals).toEqual([{ state: 'waiting' }]);
    await core.answer('a', 'deny', { text: 'Not now' });
    await core.wait('a', 'idle');
    expect(await approvals()).toEqual([{ state: 'denied', text: 'Not now' }]);
  },
);
