// How the command treats a user at a terminal.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';

test('a mistyped command, agent or provider gets a suggestion', async ({ rig, core }) => {
  await core.start('Totals', 'shell');
  const said = async (...args) => (await rig.run(args)).stderr.trim();
  expect(await said('strat', 'a', '--provider', 'shell')).toBe(
    'There is no command or folder named strat; did you mean start?',
  );
  expect(await said('stauts')).toMatch(/did you mean status\?$/);
  expect(await said('status', 'totlas')).toBe('There is no agent named totlas; did you mean Totals?');
  expect(await said('help', 'lnad')).toMatch(/^There is no command .* did you mean land\?$/);
  expect(await said('land')).toBe("Missing required argument 'name'; `muster help land` has examples.");
  expect(await said('status', 'xyz')).toBe('There is no agent named xyz.');
  expect(await said('start', 'a', '--provider', 'cladue', '--cwd', rig.shop)).toMatch(/did you mean claude\?$/);
  expect(await said('mesh', 'invte', 'a')).toMatch(/did you mean invite\?/i);
  expect((await rig.run(['help', 'land'])).stdout).toMatch(/Examples:\n +muster land totals/);
});

test('columns line up, colour is for a terminal alone, and long work shows progress there', async ({ rig, core }) => {
  const held = gate();
  await core.start('合計', 'claude', {
    view: 'chat',
    prompt: rig.model.script('Think', [{ text: 'Thought', gate: held }]),
  });
  await core.start('name', 'shell', { args: ['true'] });
  await Promise.all([held.reached, core.wait('name', 'exited')]);
  const { stdout } = await rig.run(['ps']);
  expect(stdout).toMatch(/^NAME {2}PROVIDER.*\n合計 {2}claude.*\nname {2}shell/);
  expect(stdout).not.toContain('\x1b');

  const colours = async (name, env) => {
    await core.start(name, 'shell', { args: [rig.command, 'ps'], env });
    await core.wait(name, 'exited');
    return new Promise((resolve) => core.host.openTerminal(name, USER, ({ data }) => resolve(data), false));
  };
  expect(await colours('coloured', {})).toContain('\x1b[36mworking');
  expect(await colours('plain', { NO_COLOR: '1' })).not.toMatch(/\x1b\[3\dm/);

  await core.start('waiter', 'shell', { args: [rig.command, 'wait', '合計'] });
  await core.shows('waiter', /\ds 合計: /);
  held.open();
  await core.wait('waiter', 'exited');
  expect(await core.screen('waiter')).toMatch(/^name +合計/);
});

test("bash completes commands, flags, choices and agents' names", async ({ rig, core }) => {
  await core.start('my one', 'shell');
  rig.write('completion', execFileSync(rig.command, ['completion', 'bash'], { env: rig.env, encoding: 'utf8' }));
  await core.keys('my one', `PATH=${dirname(rig.command)}:$PATH; source ~/completion; clear\r`);
  for (const [typed, completed] of [
    ['muster rad', 'muster radar'],
    ['muster mesh inv', 'muster mesh invite'],
    ['muster start a --provider cod', 'muster start a --provider codex'],
    ['muster land a --strategy sq', 'muster land a --strategy squash'],
    ['muster log --tail 3 m', 'muster log --tail 3 my\\ one'],
    ['muster stop a --fam', 'muster stop a --family'],
    ['muster add READ', 'muster add README.md'],
  ]) {
    await core.keys('my one', `\x15${typed}\t`);
    await core.shows('my one', completed);
  }
});

test.for([
  ['zsh', ['zsh', '-f'], 'autoload -U compinit; compinit -u -D; source <(muster completion zsh)'],
  ['fish', ['fish', '--no-config'], 'muster completion fish | source'],
])('%s completes commands and names', async ([, args, load], { core }) => {
  await core.start('totals', 'shell', { args });
  await core.keys('totals', `${load}; printf 'load%s\\n' ed\r`);
  await core.shows('totals', 'loaded');
  await core.keys('totals', 'muster rena\t');
  await core.shows('totals', 'muster rename');
  await core.keys('totals', 'tot\t');
  await core.shows('totals', 'muster rename totals');
});
