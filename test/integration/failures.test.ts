// @module-tag full
import { describe, expect } from 'vitest';
import { describeAgent } from '../../shared/format/wording.ts';
import { CLI_SETUPS, test } from '../rig/core.ts';
import { withRetries } from '../rig/steps.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

someQuick(describe, CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test('401, 429 and 500 each fail the turn with their kind and one notice', async ({ rig, core }) => {
    await core.start('a', provider, { view });
    // Claude's plain 429 is a throttle, and would look like the 500 that follows it.
    const refusal = provider === 'claude' ? { message: 'The quota is used up' } : undefined;
    const kinds = { 401: 'auth', 429: 'quota', 500: 'capacity' };
    for (const [status, kind] of Object.entries(kinds)) {
      const agent = await core.turn(
        'a',
        rig.model.script(`Fail with ${status}`, [
          { status: Number(status), error: status === '429' ? refusal : undefined },
        ]),
      );
      expect(agent.lastTurn).toMatchObject({ outcome: 'failed', failure: { kind } });
      await expect.poll(() => core.notices().at(-1)).toMatchObject({ kind: 'failed', failure: { kind } });
    }
    expect(core.notices()).toHaveLength(3);
  });

  test('the first retry shows on the roster', async ({ rig, core }) => {
    const prompt = rig.model.script('Fail', [{ status: 500 }]);
    await core.start('a', provider, { view, prompt, ...withRetries(rig) });
    await expect
      .poll(() => core.get('a'))
      .toMatchObject({ status: 'working', activity: expect.stringMatching(/^Retrying/) });
  });
});

test('a usage limit says until when', QUICK, async ({ rig, core }) => {
  const resetsAt = Math.floor(Date.now() / 60_000) * 60 + 7200;
  const limit = { status: 429, error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: resetsAt } };
  await core.start('a', 'codex', { prompt: rig.model.script('Work', [limit]) });
  const agent = await core.wait('a', 'idle');
  expect(agent.lastTurn.failure).toMatchObject({ kind: 'quota', retryAt: resetsAt * 1000 });
  expect(describeAgent(agent)).toMatch(/^Limited until /);
});

test("a refusal reads as the server's words, and not as its JSON", async ({ rig, core }) => {
  const step = { status: 400, error: { message: 'That model is retired.' } };
  await core.start('a', 'codex', { view: 'chat', prompt: rig.model.script('Work', [step]) });
  expect((await core.wait('a', 'idle')).lastTurn.failure.message).toBe('That model is retired.');
});

test('a prompt that is too long is a failure of context', async ({ rig, core }) => {
  const step = { status: 400, error: { message: 'prompt is too long: 300000 tokens > 200000 maximum' } };
  await core.start('a', 'claude', { view: 'chat', prompt: rig.model.script('Read it all', [step]) });
  expect((await core.wait('a', 'idle')).lastTurn.failure.kind).toBe('context');
});
