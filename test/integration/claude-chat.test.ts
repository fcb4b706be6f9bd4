// Claude's chat view: what is interrupted, stopped, unreadable or refused.
// @module-tag full
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { commandHook, writeJson } from '../rig/claude.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { PLANS } from '../rig/steps.ts';

const start = (core, more = {}, name = 'a') => core.start(name, 'claude', { view: 'chat', ...more });
const sleeping = (core) =>
  expect.poll(async () => (await core.lines('a')).at(-1)).toBe('run tail -f README.md: active');
const heard = (rig) => rig.model.lastRequest().match(/Task \w+/g);

test('a steer that an interruption or a stop drops goes back to the head of the queue', async ({ rig, core }) => {
  const prompt = rig.model.script('Sleep', [{ run: 'tail -f README.md' }]);
  const steer = async (text) => {
    await core.send('a', text, { how: 'steer' });
    await expect.poll(async () => (await core.rows('a')).find((row) => row.text === text).receipt.state).toBe('sent');
  };
  const queue = async () => (await core.get('a')).queue.map(({ excerpt }) => excerpt);
  await start(core, { prompt });
  await sleeping(core);
  for (const text of ['Task one', 'Task two']) await core.send('a', text);
  await steer('Task steered');
  await core.call('agent.interrupt', { agent: 'a' });
  await expect.poll(queue).toEqual(['Task steered', 'Task one', 'Task two']);
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => heard(rig)).toEqual(['Task steered', 'Task one', 'Task two']);
  await core.wait('a', 'idle');

  await core.send('a', prompt);
  await sleeping(core);
  await steer('Task late');
  await core.call('agent.stop', { agent: 'a' });
  expect(await queue()).toEqual(['Task late']);
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => heard(rig)).toEqual(['Task steered', 'Task one', 'Task two', 'Task late']);
});

test('tokens count once, with those of subagents, also when the turn is cut short', async ({ rig, core }) => {
  const subagent = { description: 'Survey', prompt: rig.model.script('Count', [{ run: 'echo 1' }, { text: 'One.' }]) };
  const midway = gate();
  const expectAllCounted = async (turns) => {
    const { length } = rig.model.requests;
    expect(await rig.muster('usage')).toMatchObject([{ turns, inputTokens: length * 100, outputTokens: length * 20 }]);
  };
  await start(core);
  await core.turn('a', rig.model.script('Delegate', [{ text: 'On it', tool: { name: 'Agent', input: subagent } }]));
  await expectAllCounted(1);

  await core.send('a', rig.model.script('Speak', [{ text: 'Words midway more', midway }]));
  await expect.poll(() => core.live('a')).toContain('Words');
  await core.call('agent.interrupt', { agent: 'a' });
  await core.wait('a', 'idle');
  await expectAllCounted(2);

  const prompt = rig.model.script('Sleep', [{ run: 'echo first' }, { run: 'tail -f README.md' }]);
  await core.send('a', prompt);
  await sleeping(core);
  await core.call('agent.stop', { agent: 'a' });
  await expectAllCounted(3);

  await core.send('a', prompt);
  await sleeping(core);
  await rig.muster('account', 'add', 'claude', 'other', '--url', rig.model.url, '--model', 'own-model');
  await rig.muster('hand-over', 'a', '--account', 'other', '--brief', rig.model.script('Go on', []));
  await core.wait('a', 'idle');
  await expectAllCounted(5);
});

/** Puts a filter behind Claude, which spoils each line that matches the pattern in the file `spoil`. */
function spoilLines(rig) {
  const real = realpathSync(`${rig.home}/bin/claude`);
  rmSync(`${rig.home}/bin/claude`);
  rig.write('spoil', '{}');
  rig.write(
    'filter.cjs',
    `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { text, how } = JSON.parse(require('fs').readFileSync(process.env.HOME + '/spoil'));
      const spoilt = () => (how === 'cut' ? line.slice(0, 30) : line + ' '.repeat(16_000_000));
      console.log(text && line.match(text) ? spoilt() : line);
    });`,
  );
  rig.write('bin/claude', `#!/bin/sh\n'${real}' "$@" | node "$HOME/filter.cjs"\n`);
  return (text, how) => writeJson(rig, 'spoil', { text, how });
}

test('a turn ends though the line that says so is garbled or too long', async ({ rig, core }) => {
  const spoil = spoilLines(rig);
  await start(core);
  rig.model.script('Touch', [{ run: 'touch made' }]);
  for (const [text, how, prompt, outcome] of [
    ['"state":"idle"', 'cut', 'Hello', 'completed'],
    ['"state":"idle"', 'long', 'Hello', 'completed'],
    ['"type":"result"', 'cut', 'Hello', 'unknown'],
    ['"type":"result"', 'cut', rig.model.script('Fail', [{ status: 401 }]), 'failed'],
    ['"subtype":"can_use_tool"', 'long', 'Touch', 'failed'],
    [undefined, undefined, 'Hello', 'completed'],
  ]) {
    spoil(text, how);
    expect((await core.turn('a', prompt)).lastTurn.outcome, `${text} ${how}`).toBe(outcome);
  }

  spoil('^{"type":"control_request"', 'cut');
  await core.send('a', 'Touch');
  await core.wait('a', 'blocked');
  await core.answer('a', 'allow');
  await core.wait('a', 'idle');
  expect(existsSync(`${rig.shop}/made`)).toBe(true);
});

test("a prompt that the user's hook refuses fails with its reason, and the next one goes", async ({ rig, core }) => {
  const check = `case "$(cat)" in *Secret*) echo 'No passwords' >&2; exit 2;;
    *Halt*) echo '{"continue":false,"stopReason":"Frozen"}';; esac`;
  writeJson(rig, '.claude/settings.json', { hooks: { UserPromptSubmit: commandHook(check) } });
  await start(core);
  for (const [prompt, reason] of Object.entries({ Secret: 'No passwords', Halt: 'Frozen' }))
    expect((await core.turn('a', prompt)).lastTurn).toMatchObject({
      outcome: 'failed',
      failure: { message: expect.stringContaining(reason) },
    });
  expect(rig.model.requests).toEqual([]);

  // A refused steer leaves its turn running.
  const held = gate();
  await core.send('a', rig.model.script('Work', [{ run: 'echo hi', gate: held }]));
  await held.reached;
  const { id } = await core.send('a', 'Secret too', { how: 'steer' });
  const receipt = async () => (await core.rows('a')).find((row) => row.receipt?.id === id).receipt.state;
  await expect.poll(receipt).toBe('sent');
  held.open();
  await core.wait('a', 'idle');
  expect((await core.lines('a')).slice(-3)).toEqual([
    expect.stringMatching(/^note .*No passwords/),
    'said ok',
    'turn completed',
  ]);
  expect(rig.model.lastRequest()).not.toContain('Secret');

  expect(await rig.run(['run', '--provider', 'claude', '--cwd', rig.shop, 'Secret'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No passwords'),
  });
});

test("a prompt that waits for the user's hook outlasts Pause all and a stop", async ({ rig, core }) => {
  const wait = 'if rm "$HOME/slow" 2>/dev/null; then sleep 600; fi';
  writeJson(rig, '.claude/settings.json', { hooks: { UserPromptSubmit: commandHook(wait) } });
  await start(core);
  for (const [text, halt, resume] of [
    ['Task paused', ['team.pause', { isPaused: true }], ['team.pause', { isPaused: false }]],
    ['Task stopped', ['agent.stop', { agent: 'a' }], ['agent.resume', { agent: 'a' }]],
  ]) {
    rig.write('slow', '');
    await core.send('a', text);
    await expect.poll(() => existsSync(`${rig.home}/slow`)).toBe(false);
    await core.call(...halt);
    await expect
      .poll(async () => (await core.get('a')).queue)
      .toContainEqual(expect.objectContaining({ excerpt: text }));
    await core.call(...resume);
    await expect.poll(() => rig.model.lastRequest()).toContain(text);
    await core.wait('a', 'idle');
  }
  expect(heard(rig)).toEqual(['Task paused', 'Task stopped']);
});

test('what Claude skips or would warn of in its TUI is said', async ({ rig, core }) => {
  writeJson(rig, '.claude/settings.json', {
    permissions: { deny: ['Bash(rm', 'Bash(curl *)'] },
    hooks: {
      Stopp: commandHook('true'),
      SessionStart: commandHook('echo "No database" >&2; exit 1'),
      UserPromptSubmit: commandHook(`echo '{"systemMessage":"On main"}'`),
      PostToolUse: commandHook('echo "No linter" >&2; exit 127'),
    },
  });
  writeJson(rig, 'shop/.claude/settings.json', { permissions: { allow: ['Bash(make)'] } });
  rig.write('shop/.claude/settings.local.json', '{ "permissions": oops');
  rig.write('shop/.mcp.json', '{ oops');
  const mcpServers = { depot: { command: `${rig.home}/missing` } };
  await start(core, { args: ['--mcp-config', JSON.stringify({ mcpServers })] });
  await core.turn('a', rig.model.script('Work', [{ run: 'echo 1' }, { run: 'echo 2' }]));
  await expect
    .poll(async () => (await core.get('a')).unavailable.toSorted())
    .toEqual(
      [
        /^Claude skipped .*shop\/\.claude\/settings\.local\.json: .*JSON/,
        /^Claude skipped .*shop\/\.mcp\.json/,
        /^Claude skipped part of .*home\/\.claude\/settings\.json: the deny rule "Bash\(rm", a Stopp hook\.$/,
        /^Claude warns: Ignoring 1 permissions.allow .*not been trusted/,
        /^The MCP server depot .*ENOENT/,
      ].map((text) => expect.stringMatching(text)),
    );
  expect((await core.lines('a')).filter((line) => line.startsWith('note'))).toEqual(
    [/SessionStart.*No database/, /On main/, /PostToolUse.*No linter/].map((text) => expect.stringMatching(text)),
  );
});

test('a Stop hook keeps one turn going, and forbidden full access and tools are said', async ({ rig, core }) => {
  writeJson(rig, '.claude/settings.json', {
    permissions: { disableBypassPermissionsMode: 'disable' },
    deniedMcpServers: [{ serverName: 'muster' }],
    hooks: { Stop: commandHook(`grep -q '"stop_hook_active":true' || { echo 'Run the tests' >&2; exit 2; }`) },
  });
  await start(core, { mode: 'full', env: { IS_SANDBOX: '1' } });
  expect(await core.wait('a', 'idle')).toMatchObject({
    mode: 'ask',
    unavailable: expect.arrayContaining(
      [/mode ask.*full/, /blocked.*muster/].map((text) => expect.stringMatching(text)),
    ),
  });
  await core.turn('a', 'Work');
  expect(await core.lines('a')).toEqual([
    'message Work',
    'said ok',
    expect.stringMatching(/^note .*Stop.*Run the tests/),
    'said ok',
    'turn completed',
  ]);
  expect(rig.model.lastRequest()).toContain('Run the tests');
});

test('the rows of a command and of a plan say waiting, then denied with the reason', async ({ rig, core }) => {
  for (const [name, mode, steps, isIt] of [
    ['a', 'ask', [{ run: 'touch made' }], ({ tool }) => tool === 'run'],
    ['b', 'plan', PLANS.claude('Paint it'), ({ isPlan }) => isPlan],
  ]) {
    const approval = async () => (await core.rows(name)).find(isIt)?.approval;
    await start(core, { mode, prompt: rig.model.script(`Work in ${mode}`, steps) }, name);
    await core.wait(name, 'blocked');
    expect(await approval()).toEqual({ state: 'waiting' });
    await core.answer(name, 'deny', { text: 'Not today' });
    await core.wait(name, 'idle');
    expect(await approval()).toEqual({ state: 'denied', text: 'Not today' });
  }
});
