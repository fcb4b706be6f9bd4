// @module-tag full
import { expect, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { configure } from '../rig/codex.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { inOwnTerminal, sessionFile } from '../rig/outside.ts';
import { kill, processesOf, readProc } from '../rig/rig.ts';
import { PLANS, QUESTIONS, withMcp } from '../rig/steps.ts';

const lastPrompts = (rig, count) =>
  rig.model.requests
    .at(-1)
    .prompts.filter((text) => !text.startsWith('<'))
    .slice(-count);

async function steerDuringSleep(rig, core, text, queued = []) {
  await core.send('a', rig.model.script('Sleep', [{ run: 'sleep 600' }]));
  await expect.poll(() => core.lines('a')).toContain('run sleep 600: active');
  for (const waiting of queued) await core.send('a', waiting);
  await core.send('a', text, { how: 'steer' });
  await expect.poll(async () => (await core.rows('a')).find((row) => row.text === text).receipt.state).toBe('sent');
}

test('a steer that an interrupt or a stop drops goes first afterwards, and the tokens of those turns count', async ({
  rig,
  core,
}) => {
  await core.start('a', 'codex', { view: 'chat' });
  await steerDuringSleep(rig, core, 'Third', ['One', 'Two']);
  await core.call('agent.interrupt', { agent: 'a' });
  expect((await core.get('a')).queue.map(({ excerpt }) => excerpt)).toEqual(['Third', 'One', 'Two']);
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => lastPrompts(rig, 5)).toEqual(['Sleep', 'Third', 'One', 'Two']);
  await core.wait('a', 'idle');

  await steerDuringSleep(rig, core, 'Fourth');
  await core.call('agent.stop', { agent: 'a' });
  expect(await rig.muster('usage')).toMatchObject([{ turns: 5, inputTokens: 500, outputTokens: 100 }]);
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => lastPrompts(rig, 3)).toEqual(['Two', 'Sleep', 'Fourth']);
  await core.wait('a', 'idle');
  expect(await rig.muster('usage')).toMatchObject([{ turns: 6, inputTokens: 600 }]);
});

test('a crash keeps the steer that Codex had not read, and the tokens that it had not told', async ({ rig, core }) => {
  await core.start('a', 'codex', { view: 'chat' });
  await steerDuringSleep(rig, core, 'Left');
  const file = sessionFile(rig, 'codex', (await core.get('a')).sessionId);
  await expect.poll(() => rig.read(file)).toContain('token_usage_record');
  kill(processesOf(rig.home).filter((pid) => readProc(pid, 'cmdline').includes('--listen')));
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'asleep', lastTurn: { outcome: 'failed' }, queue: [{ excerpt: 'Left' }] });
  expect(await rig.muster('usage')).toMatchObject([{ turns: 1, inputTokens: 100, outputTokens: 20 }]);
});

test('words that a steer, an interrupt or a stop cuts short stay', async ({ rig, core }) => {
  const speak = (name) => rig.model.script(`Say ${name}`, [{ text: `${name} midway never`, midway: gate() }]);
  const shown = (name) => expect.poll(() => core.live('a')).toBe(`${name} midway `);
  await core.start('a', 'codex', { view: 'chat', prompt: speak('one') });
  await shown('one');
  await core.send('a', speak('two'), { how: 'steer' });
  await shown('two');
  await core.call('agent.interrupt', { agent: 'a' });
  await core.send('a', speak('three'));
  await shown('three');
  await core.call('agent.stop', { agent: 'a' });
  expect((await core.lines('a')).filter((line) => !line.startsWith('message'))).toEqual([
    'said one midway ',
    'said two midway ',
    'turn interrupted',
    'said three midway ',
    'turn interrupted',
  ]);
});

test("a turn whose end is garbled is settled from Codex's own state, or else is unknown", async ({ rig, core }) => {
  let garble;
  const { emit } = WebSocket.prototype;
  const spy = vi.spyOn(WebSocket.prototype, 'emit').mockImplementation(function (name, data, ...rest) {
    return emit.call(this, name, name === 'message' && garble ? garble(String(data)) : data, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  await core.start('a', 'codex', { view: 'chat' });
  const outcomeOf = async (text) => (await core.turn('a', text)).lastTurn.outcome;

  garble = (line) => (/"turn\/completed"|"thread\/status\/changed"/.test(line) ? line.slice(0, 40) : line);
  expect(await outcomeOf('One')).toBe('completed');
  expect(await outcomeOf(rig.model.script('Two', [{ status: 400 }]))).toBe('failed');
  garble = (line) => line.replaceAll('"status":"completed"', '"status":"c0mpl"');
  expect(await outcomeOf('Three')).toBe('unknown');
  garble = undefined;
  expect(await outcomeOf('Four')).toBe('completed');
});

test("a model's own limit stands beside the plan's, and a token budget is no limit of the plan", async ({
  rig,
  core,
}) => {
  const used = (id, percent) => ({
    [`x-${id}-primary-used-percent`]: percent,
    [`x-${id}-primary-window-minutes`]: '300',
  });
  const budget = 'enabled = true\nlimit_tokens = 300\nreminder_at_remaining_tokens = [10]';
  configure(rig, { tables: `[features.rollout_budget]\n${budget}` });
  await core.start('a', 'codex', { view: 'chat' });
  await core.turn('a', rig.model.script('One', [{ text: 'ok', headers: used('codex', '10') }]));
  const headers = { ...used('codex-spark', '90'), 'x-codex-spark-limit-name': 'Spark' };
  await core.turn('a', rig.model.script('Two', [{ text: 'ok', headers }]));
  expect.soft((await rig.muster('account')).find(({ provider }) => provider === 'codex').limits.windows).toEqual([
    { name: '5 hours', usedPercent: 10 },
    { name: 'Spark, 5 hours', usedPercent: 90 },
  ]);
  const { lastTurn } = await core.turn('a', rig.model.script('Three', [{ run: 'true' }, { run: 'true' }]));
  expect(lastTurn.failure).toMatchObject({ kind: 'other', message: expect.stringMatching(/budget/i) });
});

test('rows say that a call waits or was denied, in Muster or in the TUI', async ({ rig, core }) => {
  const { settings, call } = withMcp('codex', rig);
  const args = settings.args.map((argument) => argument.replace('"approve"', '"prompt"'));
  await core.start('a', 'codex', { args });
  const ask = async (text, step, shown) => {
    await core.send('a', rig.model.script(text, [step]));
    await Promise.all([core.wait('a', 'blocked'), core.shows('a', shown)]);
    expect((await core.approvals('a')).at(-1)).toEqual({ state: 'waiting' });
  };
  await ask('One', { run: 'touch one', asks: true }, 'Yes, proceed');
  await core.answer('a', 'deny', { text: 'Not that file' });
  await core.wait('a', 'idle');
  for (const [text, step, shown, key] of [
    ['Two', { run: 'touch two', asks: true }, 'with `touch two`', '3'],
    ['Three', { write: { path: 'three', text: 'x' } }, 'the following edits', '3'],
    ['Four', call('env'), /Allow the depot/, '\x1b'],
  ]) {
    await ask(text, step, shown);
    await core.choose('a', shown, key);
    await core.wait('a', 'idle');
  }
  expect(await core.approvals('a')).toEqual([
    { state: 'denied', text: 'Not that file' },
    ...Array(3).fill({ state: 'denied' }),
  ]);
});

test('a question and a plan that are answered in the TUI have the answer on their rows', async ({ rig, core }) => {
  const [settings, question] = QUESTIONS.codex;
  await core.start('a', 'codex', { ...settings, prompt: rig.model.script('Ask', [question]) });
  await core.choose('a', 'The Blue one', '2');
  await core.wait('a', 'idle');
  expect((await core.rows('a'))[1]).toMatchObject({ text: 'Which colour?', approval: { text: 'Blue' } });

  for (const [plan, key, state] of [
    ['Paint it', '3', 'denied'],
    ['Sand it', '1', 'allowed'],
  ]) {
    await core.send('a', rig.model.script(`Plan to ${plan}`, PLANS.codex(plan)));
    await core.shows('a', 'Implement this plan?');
    await expect.poll(async () => (await core.approvals('a')).at(-1)).toEqual({ state: 'waiting' });
    await core.choose('a', 'Implement this plan?', key);
    await core.wait('a', 'idle');
    await expect.poll(async () => (await core.approvals('a')).at(-1)).toEqual({ state });
  }
});

test('a mirror whose call may wait for an approval is unknown, and one that asks a question is blocked', async ({
  rig,
  core,
}) => {
  const held = gate();
  const steps = [{ run: 'touch made', asks: true }, { gate: held }];
  const { name } = await inOwnTerminal(rig, core, 'codex', rig.model.script('Make it', steps));
  await core.shows('terminal', 'Yes, proceed');
  await core.wait(name, 'unknown');
  await core.choose('terminal', 'Yes, proceed', 'y');
  await Promise.all([held.reached, core.wait(name, 'working')]);
  held.open();
  await Promise.all([core.wait(name, 'idle'), core.shows('terminal', 'Worked for')]);

  await core.keys('terminal', `\x1b[200~/plan ${rig.model.script('Ask me', [QUESTIONS.codex[1]])}\x1b[201~\r`);
  await core.wait(name, 'blocked');
  await core.choose('terminal', 'The Blue one', '2');
  await core.wait(name, 'idle');
});
