import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { shellGate } from '../rig/scripted.ts';

test('a shell works while a job has its terminal', async ({ core }) => {
  await core.start('a', 'shell');
  await core.send('a', 'tail -f README.md');
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'working', activity: expect.stringContaining('tail') });
  expect(await core.call('agent.interrupt', { agent: 'a' })).toMatchObject({ status: 'idle' });
});

test("a job that is slow to load its program gets that program's name", async ({ rig, core }) => {
  const gate = shellGate(rig);
  await core.start('a', 'shell');
  await core.send('a', `(echo loading; ${gate.command}; exec tail -f README.md)`);
  await core.wait('a', 'working');
  gate.open();
  await expect.poll(() => core.get('a')).toMatchObject({ activity: 'tail -f README.md' });
});

test('a job that took a while makes a notice when it ends', async ({ core }) => {
  await core.start('a', 'shell');
  // The keeper looks for a job after input or output, so one that starts late and in silence would be missed.
  await core.send('a', 'cat README.md -');
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'working', activity: 'cat README.md -' });
  const { since } = await core.get('a');
  await expect.poll(() => Date.now() - since).toBeGreaterThan(2100);
  await core.keys('a', '\x04');
  await expect.poll(core.notices).toMatchObject([{ kind: 'done', text: 'cat README.md - has ended' }]);
});

test('a command is unknown until it ends, and then says how', async ({ core }) => {
  expect(await core.start('a', 'shell', { args: ['read line; exit $line'] })).toMatchObject({ status: 'unknown' });
  await core.send('a', '4');
  expect(await core.wait('a', 'exited')).toMatchObject({ exitCode: 4, lastTurn: { outcome: 'failed' } });
  await expect.poll(core.notices).toMatchObject([{ kind: 'failed' }]);
  await expect(core.send('a', 'more')).rejects.toMatchObject({ code: 'not-running' });
});

test('a command that closes its terminal is not hung up on', async ({ core }) => {
  await core.start('a', 'shell', { args: ['exec <&- >&- 2>&-; sleep 0.3; exit 5'] });
  expect(await core.wait('a', 'exited')).toMatchObject({ exitCode: 5 });
});

test.for([
  ['OSC 9', '\\e]9;Built\\a', { kind: 'done', text: 'Built' }],
  ['OSC 777', '\\e]9;4;1;50\\a\\e]777;notify;Build;passed\\a', { kind: 'done', text: 'Build: passed' }],
  ['the bell', '\\a', { kind: 'done', text: expect.stringContaining('bell') }],
  ['OSC 133', '\\e]133;C\\a\\e]133;D;2\\a', { kind: 'failed', text: expect.stringContaining('2') }],
  ['OSC 7501', `\\e]7501;state=blocked:msg=${btoa('Pick one')}\\a`, { kind: 'request', text: 'Pick one' }],
])('%s from a hidden terminal makes a notice', async ([, sequence, notice], { core }) => {
  await core.start('a', 'shell', { args: [`printf '${sequence}'; cat`] });
  await expect.poll(core.notices).toMatchObject([notice]);
});

test('a message waits for a half-typed command', async ({ core }) => {
  await core.start('a', 'shell');
  await core.keys('a', 'echo my');
  await core.send('a', 'echo theirs');
  await expect.poll(() => core.get('a')).toMatchObject({ queuedReason: expect.stringContaining('typing') });
  await core.keys('a', ' own\r');
  await core.shows('a', /^my own$.*^theirs$/ms);
});

test('a terminal that nobody watches answers queries, once', async ({ core }) => {
  const script = `stty -echo; printf '\\e[?2026$p\\e]11;?\\a\\e[c'; IFS= read -rd c; printf %q "$REPLY"`;
  await core.start('a', 'shell', { args: [script] });
  await core.wait('a', 'exited');
  expect(await core.screen('a')).toMatch(/^\$'\\E\[\?2026;2\$y\\E\]11;rgb:[\w/]+(\\a|\\E\\\\)\\E\[\?[\d;]+'$/);
});
