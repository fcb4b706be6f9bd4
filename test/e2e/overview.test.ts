// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { see, test } from '../rig/window.ts';

test('the board has every agent, and what happened while the window was closed', async ({ rig, openApp }) => {
  const [away, never] = [gate(), gate()];
  const start = (name, steps) =>
    rig.muster(
      'start',
      name,
      '--provider',
      'claude',
      '--view',
      'chat',
      '--mode',
      'edits',
      '--cwd',
      rig.shop,
      '--worktree',
      '--prompt',
      rig.model.script(`Task of ${name}`, steps),
    );
  const rewrite = (name) => [
    (heard) => ({
      write: { path: join(/\/[\w/.-]*\/worktrees\/shop\/\w+/.exec(heard)[0], 'NOTES.md'), text: `By ${name}\n` },
      gate: away,
    }),
    { text: `The notes are ${name}'s` },
  ];
  await rig.muster('add', rig.shop, '--trust');
  await start('early', [{ text: 'Done before' }]);
  await rig.muster('wait', 'early');
  await start('one', rewrite('one'));
  await start('two', rewrite('two'));
  await start('asker', [{ run: 'curl localhost', asks: true, gate: away }]);
  await start('loser', [{ status: 401, gate: away }]);
  await start('busy', [{ text: 'Never', gate: never }]);
  const first = await openApp();
  await first.page.keyboard.press('Control+Shift+A');
  const column = ({ page }, title) => page.getByRole('region', { name: `Column ${title}` }).getByRole('listitem');
  await see(column(first, 'Working')).toHaveCount(5);
  await see(first.page.getByRole('region', { name: 'While you were away' })).toHaveCount(0);

  await first.closeWindow();
  away.open();
  for (const name of ['one', 'two', 'asker', 'loser']) await rig.muster('wait', name);
  await expect.poll(() => rig.muster('radar')).toMatchObject([{ kind: 'conflict' }]);
  const [page] = await Promise.all([first.app.waitForEvent('window'), rig.run([])]);
  await see(page.getByRole('region', { name: 'While you were away' }).getByRole('listitem')).toHaveText([
    /^Waitsasker.*curl localhost/,
    /^Failedloser.*Sign-in failed/,
    /^Conflictone and two.*NOTES\.md/,
    /^EndedoneUnchecked/,
    /^Endedtwo/,
  ]);
  await see(column({ page }, 'Needs you')).toHaveText([/^Task of asker/, /^Task of loser.*Sign-in failed/]);
  await see(column({ page }, 'Unchecked').filter({ hasText: /^Task of one/ })).toContainText(
    /no check.*Conflicts with two.*1 file\+1 *\$0\.\d+/,
  );

  await page.keyboard.press('Escape');
  await see(page.getByRole('contentinfo')).toContainText(
    'While you were away: 1 waiting, 1 failed, 1 in conflict, 2 ended',
  );
  never.open();
  await see(page.getByRole('log', { name: 'Changes of status' })).toHaveText('busy: Unchanged: “Never”');
});

test('after a quit, only what was not watched is listed as missed', async ({ rig, openApp }) => {
  const first = await openApp();
  const away = gate();
  await first.agent('missed', 'codex', '--prompt', rig.model.script('Wait', [{ text: 'Later', gate: away }]));
  await first.agent('watched', 'codex', '--prompt', 'Hello');
  const { lastTurn } = await rig.muster('wait', 'watched');
  await expect.poll(async () => (await first.call('host.snapshot', {})).ui.seen.at).toBeGreaterThan(lastTurn.at);
  await Promise.all([first.app.waitForEvent('close'), rig.muster('quit')]);
  const openedAt = Date.now();
  away.open();
  expect((await rig.muster('wait', 'missed')).lastTurn.at).toBeGreaterThanOrEqual(openedAt);

  const second = await openApp();
  await see(second.page.getByRole('contentinfo')).toContainText('While you were away: 1 ended');
});

// With no driver attached, which would hide the fault by giving the page a focus of its own.
test('a window that was minimised takes keys when it is back', async ({ rig, desktop }) => {
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster();
  await expect.poll(() => desktop.windows('--class', '^muster$')).toHaveLength(1);
  const [window] = desktop.windows('--class', '^muster$');
  const opensShell = (count) =>
    expect
      .poll(
        async () => {
          desktop.run('xdotool', 'key', 'ctrl+shift+t');
          return (await rig.muster('ps')).length;
        },
        { interval: 500 },
      )
      .toBeGreaterThan(count);
  await opensShell(0);
  desktop.run('xdotool', 'windowminimize', '--sync', window);
  const { length } = await rig.muster('ps');
  desktop.run('xdotool', 'windowactivate', '--sync', window);
  await opensShell(length);
});

test('the keyboard leaves a terminal, goes round the window and moves a tab', async ({ ui }) => {
  const { page } = ui;
  for (const name of ['a', 'b']) await ui.shell(name);
  const focused = page.locator(':focus');
  await see(page.locator('.xterm-helper-textarea')).toBeFocused();
  for (const name of ['Show or hide the roster', /^Idle b /, 'Idle b', 'Terminal input']) {
    await page.keyboard.press('Control+Shift+Z');
    await see(focused).toHaveAccessibleName(name);
  }
  await page.keyboard.press('Control+Shift+P');
  await page.keyboard.type('Move the tab to the left');
  await page.keyboard.press('Enter');
  await see(ui.tabs).toHaveText(['b', 'a']);

  await ui.call('preferences.set', { screenReader: true });
  await page.keyboard.type('echo $((6 * 7))\n');
  await see(page.locator('.xterm-accessibility-tree')).toContainText('42');
});
