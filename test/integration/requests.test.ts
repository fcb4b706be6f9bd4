// Plans and MCP forms. Approvals and questions are in the conformance suite.
// @module-tag full
import { describe, expect } from 'vitest';
import { CLI_SETUPS, test } from '../rig/core.ts';
import { PLANS, withMcp } from '../rig/steps.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';

someQuick(describe, CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  test('a plan is revised with feedback, then approved', async ({ rig, core }) => {
    const propose = PLANS[provider];
    const waitsWith = (detail) =>
      expect
        .poll(() => core.get('a'))
        .toMatchObject({ status: 'blocked', requests: [{ kind: 'plan', detail: expect.stringContaining(detail) }] });
    await core.start('a', provider, { view, mode: 'plan' });
    await core.send('a', rig.model.script('Plan it', [...propose('Paint it red'), ...propose('Paint it blue')]));
    await waitsWith('Paint it red');
    await core.answer('a', 'deny', { text: rig.model.script('Not red', propose('Paint it blue')) });
    await waitsWith('Paint it blue');
    expect(rig.model.lastRequest()).toContain('Not red');

    await core.answer('a', 'allow', { scope: 'session' });
    expect(await core.wait('a', 'idle')).toMatchObject({ mode: 'edits', requests: [] });
    expect((await core.rows('a')).filter(({ isPlan }) => isPlan)).toHaveLength(2);
  });

  test("an MCP server's form is answered with typed values", async ({ rig, core }) => {
    const { settings, call } = withMcp(provider, rig);
    await core.start('a', provider, { view, ...settings });
    await core.send('a', rig.model.script('Ship it', [call('ask')]));
    expect((await core.wait('a', 'blocked')).requests).toMatchObject([
      {
        summary: 'Where should it go?',
        questions: [{ id: 'count' }, { choices: [{ label: 'north' }, { label: 'south' }] }],
      },
    ]);
    const answer = (count) => core.answer('a', 'allow', { answers: { region: ['south'], count: [count] } });
    await expect(answer('many')).rejects.toThrow('a whole number');
    await answer('3');
    await core.wait('a', 'idle');
    expect(rig.model.lastRequest().replaceAll('\\', '')).toMatch(/"region":"south"/);
    expect(rig.model.lastRequest().replaceAll('\\', '')).toMatch(/"count":3/);
  });
});

test('of two answers to one request the first wins', QUICK, async ({ rig, core }) => {
  await core.start('a', 'claude', { view: 'chat', prompt: rig.model.script('Make', [{ run: 'touch made' }]) });
  const [{ id: requestId }] = (await core.wait('a', 'blocked')).requests;
  const results = await Promise.allSettled(
    ['deny', 'allow'].map((decision) => core.answer('a', decision, { requestId })),
  );
  expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'no-request' } }]);
  await core.wait('a', 'idle');
  expect(await core.lines('a')).toContain('run touch made: error');
});
