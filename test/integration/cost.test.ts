// @module-tag full
import { describe, expect } from 'vitest';
import { CLI_SETUPS, startCore, test } from '../rig/core.ts';
import { installGemini } from '../rig/gemini.ts';
import { gate } from '../rig/model/model.ts';
import { sessionFile } from '../rig/outside.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';
import { eventually } from '../rig/waiting.ts';

const CACHED = { input: 10_000, output: 500, cacheRead: 6000, cacheWrite: 3000, cacheWriteHour: 1000 };

/** In dollars: a request with CACHED and a plain one on the default model, and one with CACHED on the subagent's. */
const COSTS = {
  claude: { cached: 0.0332, plain: 0.0008, subagent: 0.0086 },
  codex: { cached: 0.038, plain: 0.0011, subagent: 0.0157 },
};
const SUBAGENT_MODELS = { claude: 'claude-haiku-4-5', codex: 'gpt-6-sol' };

const dollars = (usd) => expect.closeTo(usd, 8);
const turnsOf = async (core, name) => (await core.rows(name)).filter(({ kind }) => kind === 'turn');
const usageOfModel = async (core, model) =>
  (await core.call('usage.report', { by: 'model' })).find(({ name }) => name.startsWith(model));

/** A turn in which the agent and its subagent, on another model, each make one request with CACHED. */
function delegation(rig, provider, more = {}) {
  const model = SUBAGENT_MODELS[provider];
  const task = rig.model.script('Look around', [{ thinking: 'Hm', text: 'Found it', tokens: CACHED }]);
  rig.write('.claude/agents/scout.md', `---\nname: scout\ndescription: Looks\nmodel: ${model}\n---\nLook.\n`);
  const tool = {
    claude: { name: 'Agent', input: { description: 'Look', prompt: task, subagent_type: 'scout' } },
    codex: { namespace: 'multi_agent_v1', name: 'spawn_agent', input: { message: task, model } },
  }[provider];
  return rig.model.script('Delegate', [{ text: 'On it', tool, tokens: CACHED, ...more }, { text: 'All done' }]);
}

someQuick(describe, CLI_SETUPS)('$provider in the $view view', ({ provider, view }) => {
  const { cached, plain, subagent } = COSTS[provider];
  const isReported = provider === 'claude' && view === 'chat';
  const marks = isReported ? {} : { isCostEstimated: true };
  /** Whether the subagent's report needs one more plain request depends on when it comes, so the model's log decides. */
  const expectAllCounted = (rig, core) =>
    eventually(async () => {
      const plainRequests = rig.model.requests.length - 2;
      const { spent, status } = await core.get('a');
      const costUsd = dollars(cached + subagent + plainRequests * plain);
      expect([status, spent]).toEqual(['idle', { tokens: 21_000 + plainRequests * 120, costUsd, ...marks }]);
    });

  test('cached tokens and a subagent are priced by model, and once, also after a resume', async ({ rig, core }) => {
    const prompt = delegation(rig, provider);
    await core.start('a', provider, { view });
    await core.turn('a', prompt);
    await expectAllCounted(rig, core);
    expect(await usageOfModel(core, SUBAGENT_MODELS[provider])).toMatchObject({
      turns: 1,
      inputTokens: 10_000,
      costUsd: dollars(subagent),
    });

    await core.call('agent.stop', { agent: 'a' });
    await core.call('agent.resume', { agent: 'a' });
    await core.turn('a', 'Again');
    await expectAllCounted(rig, core);
    expect((await turnsOf(core, 'a')).at(-1)).toMatchObject({ costUsd: dollars(plain), ...marks });
    expect((await rig.run(['status', 'a'])).stdout).toMatch(isReported ? /cost +\$0\.04/ : /cost +about \$0\.0[46]/);
  });

  test('a turn that ends while no host runs has its cost', async ({ rig }) => {
    const held = gate();
    const prompt = delegation(rig, provider, { gate: held });
    const first = await startCore(rig);
    await first.start('a', provider, { view });
    const { sessionId } = await first.turn('a', 'Hello');
    await first.send('a', prompt);
    await held.reached;
    await first.close();
    held.open();
    await expect.poll(() => rig.read(sessionFile(rig, provider, sessionId))).toContain('All done');

    const second = await startCore(rig);
    await expectAllCounted(rig, second);
    expect((await turnsOf(second, 'a'))[0].costUsd).toEqual(dollars(plain));
    await second.close();
    const third = await startCore(rig);
    await third.turn('a', 'Again');
    await expectAllCounted(rig, third);
    await third.close();
  });
});

test('codex: each turn that its terminal ran while no host did has its own tokens', async ({ rig }) => {
  const first = await startCore(rig);
  const held = gate();
  await first.start('a', 'codex', { view: 'terminal' });
  const { sessionId } = await first.turn('a', 'Hello');
  await first.send('a', rig.model.script('Second', [{ gate: held, text: 'Two', tokens: CACHED }]));
  await held.reached;
  // Tab puts the text into Codex's own queue.
  await first.keys('a', rig.model.script('Third', [{ text: 'All done', tokens: { input: 300 } }]));
  await first.shows('a', /Third/);
  await first.pressUntil('a', '\t', async () => /Queued/i.test(await first.screen('a')));
  await first.close();
  held.open();
  await expect.poll(() => rig.read(sessionFile(rig, 'codex', sessionId))).toContain('All done');

  const second = await startCore(rig);
  await expect
    .poll(async () => (await turnsOf(second, 'a')).map(({ tokens }) => tokens?.input))
    .toEqual([100, 10_000, 300]);
  await second.close();
});

test.for(['claude', 'codex'])('%s: a fork pays only for its own turns', async (provider, { rig, core }) => {
  await core.start('a', provider, { view: 'terminal' });
  await core.turn('a', rig.model.script('Start', [{ text: 'Started', tokens: CACHED }]));
  const { name } = await core.call('agent.fork', { agent: 'a', seq: (await turnsOf(core, 'a'))[0].seq });
  await core.wait(name, 'idle');
  await core.turn(name, 'Go on');
  await core.call('agent.view', { agent: name, view: 'terminal' });
  const { spent } = await core.turn(name, 'And on');
  expect(spent).toMatchObject({ tokens: 240, costUsd: dollars(2 * COSTS[provider].plain) });
});

test("the answers that Claude's /branch copies are not counted again", async ({ core }) => {
  await core.start('a', 'claude', { view: 'terminal' });
  await core.turn('a', 'One');
  const { sessionId } = await core.turn('a', 'Two');
  await core.send('a', '/branch');
  await expect.poll(async () => (await core.get('a')).sessionId).not.toBe(sessionId);
  expect((await core.turn('a', 'Three')).spent.tokens).toBe(360);
});

test("Codex's compaction and review are counted", async ({ rig, core }) => {
  await core.start('a', 'codex', { view: 'chat' });
  for (const text of ['Hello', '/compact', '/review the code', 'Again']) await core.turn('a', text);
  expect((await turnsOf(core, 'a')).map(({ tokens }) => tokens?.input)).toEqual([100, 100, 100, 100]);
  expect(rig.model.requests).toHaveLength(4);
});

test.for(['opencode', 'pi'])(
  '%s: a turn that was running when its host died has its cost',
  async (provider, { rig }) => {
    const held = gate();
    const first = await startCore(rig);
    await first.call('price.set', { model: 'large', input: 3, output: 15 });
    await first.start('a', provider);
    await first.send('a', rig.model.script('Count', [{ gate: held, read: 'README.md' }, { text: 'All done' }]));
    await held.reached;
    await first.close();
    held.open();
    await expect.poll(() => rig.model.requests).toHaveLength(2);

    const second = await startCore(rig);
    await expect
      .poll(async () => (await second.get('a')).spent)
      .toMatchObject({ tokens: 240, costUsd: dollars(0.0012) });
    await second.close();
  },
);

test.for(['fable', 'sonnet', 'haiku'])("the estimate for %s is Claude's own figure", async (model, { rig, core }) => {
  const prompt = rig.model.script('Count', [{ text: 'Counted', tokens: CACHED }]);
  await core.start('chat', 'claude', { view: 'chat', model });
  await core.start('terminal', 'claude', { view: 'terminal', model });
  const [reported, estimated] = await Promise.all(['chat', 'terminal'].map((name) => core.turn(name, prompt)));
  expect(reported.spent.isCostEstimated).toBeUndefined();
  expect(estimated.spent).toEqual({ tokens: 10_500, costUsd: dollars(reported.spent.costUsd), isCostEstimated: true });
});

test("Claude's guess for a model that it does not know is no cost, and a command costs nothing", async ({ core }) => {
  await core.start('a', 'claude', { view: 'chat', model: 'house-model' });
  expect((await core.turn('a', 'Hello')).spent).toEqual({ tokens: 120, unknownCostTurns: 1 });
  await core.start('b', 'claude', { view: 'chat' });
  await core.turn('b', '/context');
  expect((await core.turn('b', 'Hello')).spent).toEqual({ tokens: 120, costUsd: dollars(0.0008) });
});

test(
  'pi reports 0 for a model with no price, which is unknown until the user sets one',
  QUICK,
  async ({ rig, core }) => {
    const prompt = rig.model.script('Count', [{ text: 'Counted', tokens: CACHED }]);
    for (const name of ['a', 'archived']) {
      await core.start(name, 'pi');
      expect((await core.turn(name, prompt)).spent).toEqual({ tokens: 10_500, unknownCostTurns: 1 });
    }
    await core.call('agent.remove', { agent: 'archived' });
    expect((await rig.run(['usage', '--by', 'model'])).stdout).toMatch(/large +2 +20k +1k +unknown/);
    expect(await rig.muster('price')).toEqual([{ model: 'large' }]);
    const refused = await rig.run(['price', 'set', 'large', '--input', '1,5', '--output', '2']);
    expect(refused.stderr).toContain('must be a number of US dollars from 0 to 10,000');

    await rig.muster('price', 'set', 'large', '--input', '2', '--output', '10', '--cache-read', '0.5');
    const priced = { costUsd: dollars(0.016), isCostEstimated: true };
    expect((await core.get('a')).spent).toEqual({ tokens: 10_500, ...priced });
    expect(await turnsOf(core, 'a')).toMatchObject([priced]);
    expect(await usageOfModel(core, 'large')).toMatchObject({ costUsd: dollars(0.032), unknownCostTurns: 0 });
    await rig.muster('archive', 'restore', 'archived');
    expect((await core.get('archived')).spent).toEqual({ tokens: 10_500, ...priced });
    expect(await rig.muster('run', '--provider', 'pi', '--cwd', rig.shop, prompt)).toMatchObject(priced);
    expect((await rig.run(['run', '--provider', 'pi', '--cwd', rig.shop, prompt])).stderr).toContain('about $0.02');

    await rig.muster('price', 'rm', 'large');
    expect((await core.get('a')).spent).toEqual({ tokens: 10_500, unknownCostTurns: 1 });
    await expect(core.call('price.remove', { model: 'large' })).rejects.toThrow('You have set no price for large.');
  },
);

test("OpenCode's own cost stands, and a subagent's model that it has no price for is estimated", async ({
  rig,
  core,
}) => {
  const path = '.config/opencode/opencode.json';
  const config = JSON.parse(rig.read(path));
  config.provider.scripted.models['gemini-2.5-pro'] = { limit: { context: 100_000, output: 4000 } };
  config.agent = { scout: { mode: 'subagent', model: 'scripted/gemini-2.5-pro' } };
  rig.write(path, JSON.stringify(config));
  const prompt = rig.model.script('Look around', [{ text: 'Found it', tokens: CACHED }]);
  const tool = { name: 'task', input: { description: 'Look', subagent_type: 'scout', prompt } };
  await core.start('a', 'opencode', { mode: 'full' });
  await core.turn('a', rig.model.script('Delegate', [{ tool }, { text: 'All done' }]));
  expect(await core.call('usage.report', { by: 'model' })).toMatchObject([
    { name: 'scripted/gemini-2.5-pro', inputTokens: 10_000, costUsd: dollars(0.01075), isCostEstimated: true },
    { name: 'scripted/large', inputTokens: 200, costUsd: dollars(0.0012), isCostEstimated: false },
  ]);
});

test("Gemini's tokens are priced", async ({ rig }) => {
  installGemini(rig);
  const core = await startCore(rig);
  await core.start('a', 'gemini');
  const { spent } = await core.turn('a', rig.model.script('Count', [{ text: 'Counted', tokens: CACHED }]));
  expect(spent).toEqual({ tokens: 10_500, costUsd: dollars(0.01075), isCostEstimated: true });
  await core.close();
});

someQuick(test, ['claude', 'codex'])(
  '%s: an estimate trips the cost guard in the terminal view',
  async (provider, { rig, core }) => {
    await core.start('a', provider, { view: 'terminal' });
    await core.call('agent.arrange', { agent: 'a', limits: { cost: 0.02 } });
    await core.send('a', rig.model.script('Spend', [{ run: 'ls', tokens: CACHED }, { gate: gate() }]));
    expect((await core.wait('a', 'blocked')).requests).toMatchObject([
      { summary: 'a has reached its limit of US dollars (0.02).' },
    ]);
  },
);

test('the user is told once that the cost guard cannot count a model, until it has a price', async ({ rig, core }) => {
  const warning = expect.stringContaining('The cost limit cannot count house-model, whose price is unknown.');
  await core.start('a', 'claude', { view: 'terminal', model: 'house-model' });
  expect((await core.turn('a', 'With no limit')).unavailable).toEqual([]);
  await core.call('agent.arrange', { agent: 'a', limits: { cost: 5 } });
  await core.turn('a', 'Once');
  expect((await core.turn('a', 'Twice')).unavailable).toEqual([warning]);
  expect((await core.lines('a')).filter((line) => line.startsWith('note'))).toEqual([warning]);
  await rig.muster('price', 'set', 'house-model', '--input', '1', '--output', '1');
  expect((await core.get('a')).unavailable).toEqual([]);
});
