// Taking work in through the window: each press acts once, on what was shown, and its outcome lasts.
// @module-tag full
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { edits, promptsIn, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { test as base, see } from '../rig/window.ts';
import { filesOn, list, writeSetup } from '../rig/work.ts';

const test = base.extend({
  work: async ({ rig, ui }, use) => {
    rig.commit(rig.shop, { 'list.txt': list(), 'logo.bin': 'old\0' });
    await ui.call('preferences.set', SCRIPTED);
    const turn = async (agent, task) => {
      await ui.call('agent.send', { agent, text: typeof task === 'string' ? task : edits(task) });
      await ui.call('agent.wait', { agent, until: ['idle'] });
    };
    const dialog = ui.page.getByRole('dialog');
    await use({
      turn,
      dialog,
      inDialog: (name) => dialog.getByRole('button', { name, exact: true }),
      banner: ui.page.locator('.banner'),
      async start(name, task, flags = ['--worktree']) {
        await ui.agent(name, 'scripted', ...flags);
        await turn(name, task);
        return (await rig.muster('status', name)).cwd;
      },
      async fromMenu(menu, item) {
        await ui.button(menu).click();
        await ui.page.getByRole('menuitem', { name: item }).click();
      },
    });
  },
});

test('a double click reverts once and undoes that revert, and comments keep their lines', async ({ rig, ui, work }) => {
  const { page } = ui;
  const edited = list({ 2: 'x\nx\nx', 15: 'middle', 28: 'last' });
  const cwd = await work.start('a', { 'list.txt': edited, 'new.txt': 'new\n' });
  await ui.button('Review').click();
  await ui.button('Comment on line 17').click();
  await page.getByLabel('Your comment on line 17').fill('About the middle');
  await ui.button('Revert this').first().dblclick();
  await see(page.getByLabel('Your comment on line 15')).toHaveValue('About the middle');
  expect(rig.read(join(cwd, 'list.txt'))).toBe(list({ 15: 'middle', 28: 'last' }));

  await work.turn('a', { 'later.txt': 'later\n' });
  await ui.button('Undo the revert').dblclick();
  await see(page.getByLabel('Your comment on line 17')).toBeVisible();
  expect([rig.read(join(cwd, 'list.txt')), rig.read(join(cwd, 'later.txt'))]).toEqual([edited, 'later\n']);

  await page.getByTitle('new.txt').click();
  await ui.button('Comment on line 1').click();
  await page.getByLabel('Your comment on line 1', { exact: true }).fill('Why this file?');
  await ui.button('Revert file').dblclick();
  await see(page.getByRole('region', { name: 'Comments without a line' })).toContainText('new.txt: new');
  expect(['new.txt', 'later.txt'].map((path) => existsSync(join(cwd, path)))).toEqual([false, true]);
  await ui.button('Send 2 comments').dblclick();
  await expect.poll(() => promptsIn(rig, cwd).at(-1)).toMatch(/list.txt:17.*About the middle.*Why this file/s);
});

test('the offer to undo a revert outlasts another tab and a cancelled dialog', async ({ rig, ui, work }) => {
  const cwd = await work.start('a', { 'list.txt': list({ 5: 'agent' }), 'new.txt': 'new\n' });
  const undo = ui.button('Undo the revert');
  await ui.button('Review').click();
  await ui.button('Revert file').click();
  await see(undo).toBeVisible();
  await ui.page.getByRole('tab').first().click();
  await see(ui.chat('a')).toBeVisible();
  await ui.page.getByRole('tab', { name: 'Review: a' }).click();
  await see(undo).toBeVisible();

  writeFiles(cwd, { 'list.txt': list({ 5: 'user' }) });
  await undo.click();
  await work.inDialog('Cancel').click();
  await see(undo).toBeVisible();
  await undo.click();
  await work.dialog.getByLabel('Overwrite the later edits').check();
  await work.inDialog('Undo 1 file').click();
  await see(undo).toHaveCount(0);
  expect(rig.read(join(cwd, 'list.txt'))).toBe(list({ 5: 'agent' }));
});

test('undo lists the files, asks about each risk, and takes the turn that it named', async ({ rig, ui, work }) => {
  const gate = shellGate(rig);
  const turning = work.start('a', `$ echo a > a.txt; sed -i s/line.5$/agent/ list.txt; ${gate.command}`, []);
  await gate.reached();
  writeFiles(rig.shop, { 'notes.md': 'by hand\n' });
  gate.open();
  await turning;
  writeFiles(rig.shop, { 'list.txt': list({ 5: 'user', 25: 'user' }) });
  await ui.button('Undo turn').dblclick();
  await see(work.dialog.locator('.undone-file')).toHaveText(['a.txt', 'list.txt', 'notes.mdnamed by no tool call']);
  await work.dialog.getByLabel('notes.md').uncheck();
  await see(work.inDialog('Undo 2 files')).toBeDisabled();

  await work.turn('a', { 'second.txt': '' });
  await work.dialog.getByLabel('Overwrite the later edits that clash, in list.txt').check();
  await work.inDialog('Undo 2 files').click();
  await see(work.dialog.getByRole('alert')).toContainText('changed since they were shown');
  await work.dialog.getByLabel('Overwrite the later edits').check();
  await work.inDialog('Undo 2 files').dblclick();
  await see(work.dialog).toHaveCount(0);
  expect(rig.read('shop/list.txt')).toBe(list({ 25: 'user' }));
  expect(['a.txt', 'notes.md', 'second.txt'].map((path) => existsSync(join(rig.shop, path)))).toEqual([
    false,
    true,
    true,
  ]);
});

test('a hand-back is sent once, shows what is unresolved, and lands once a side is taken', async ({
  rig,
  ui,
  work,
}) => {
  const one = await work.start('one', {
    'list.txt': list({ 5: 'one' }),
    'logo.bin': 'one\0',
    'feature.txt': 'feature\n',
  });
  const cwd = await work.start('two', { 'list.txt': list({ 5: 'two' }), 'logo.bin': 'two\0' });
  await ui.button('Tell both').dblclick();
  await expect.poll(() => promptsIn(rig, one).length).toBe(2);
  await rig.muster('wait', 'one');
  await rig.muster('land', 'one');
  await ui.button('Hand it back').dblclick();
  await see(ui.row('two')).toContainText('2 unresolved conflicts');
  await work.turn('two', "$ sed -i '/^[<=>]/d' list.txt");
  await see(ui.page.locator('.changed-file')).toHaveText([/list.txt/, /logo.bin/]);
  expect([promptsIn(rig, one).length, promptsIn(rig, cwd).length]).toEqual([2, 4]);

  await ui.page.getByRole('group', { name: 'logo.bin' }).getByRole('button', { name: 'Take theirs' }).click();
  await see(ui.row('two')).toContainText('Conflicts resolved');
  await see(ui.row('two')).not.toContainText('Conflicts with');
  await ui.button('Land on main').click();
  await work.dialog.getByRole('radio', { name: 'Rebase' }).check();
  await work.inDialog('Land').click();
  await see(work.banner).toContainText(/Landed on main as \w+, with 1 file/);
  expect(['list.txt', 'logo.bin', 'feature.txt'].map((path) => rig.read(`shop/${path}`))).toEqual([
    list({ 5: 'two\none' }),
    'one\0',
    'feature\n',
  ]);
});

test('a failing check shows its output live, and its outcome outlasts a reload', async ({ rig, ui, work }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `check: echo warming up; ${gate.command}; node --test\nrun: echo serving; cat\n`);
  const cwd = await work.start('a', {
    'sum.test.js': "require('node:test')('adds up', () => require('node:assert').strictEqual(2, 3));\n",
  });
  await ui.button('Land on main').click();
  await work.inDialog('Land').click();
  await ui.button('Show output').click();
  await see(ui.page.getByRole('region', { name: 'Jobs of a' }).getByRole('log')).toContainText(/--test\swarming up/);
  await ui.page.reload();
  await see(work.banner).toContainText('Checking the merged result');
  await ui.button('Close the output').click();
  gate.open();
  await see(work.banner).toContainText(/1 test failed: "adds up".*2 !== 3/s);
  await ui.page.reload();
  await see(ui.row('a')).toContainText('The landing failed');
  await ui.button('Send it to the agent').dblclick();
  await see(work.banner).toHaveCount(0);
  await rig.muster('wait', 'a');
  expect([promptsIn(rig, cwd).slice(1), filesOn(rig).includes('sum.test.js')]).toEqual([
    [expect.stringContaining('2 !== 3')],
    false,
  ]);

  await ui.button('Run').click();
  await ui.button('Output').click();
  await see(ui.terminal('Output: a')).toContainText('serving');
});

test('the landing dialog takes new work only when told to, follows a rename, and asks for a lost base', async ({
  rig,
  ui,
  work,
}) => {
  rig.write('shop/.git/hooks/commit-msg', '#!/bin/sh\ngrep -q ^feat: "$1" || { echo Start with a type.; exit 1; }\n');
  await work.start('a', { 'a.txt': 'a\n' });
  rig.git(rig.shop, 'branch', '-m', 'main', 'trunk');
  await ui.page.getByRole('button', { name: /^Land on/ }).click();
  await see(work.dialog).toContainText(/Land a on trunk.*1 file/);
  await work.turn('a', { 'b.txt': 'b\n' });
  await see(work.inDialog('Land')).toBeDisabled();
  await work.inDialog('Take the new files').click();
  await work.dialog.getByLabel('Commit message').fill('two files');
  await work.inDialog('Land').click();
  await see(work.banner).toContainText('Start with a type.');
  await ui.page.reload();
  await ui.button('Change the message…').click();
  await see(work.dialog.getByLabel('Commit message')).toHaveValue('two files');
  await work.dialog.getByLabel('Commit message').fill('feat: two files');
  await work.inDialog('Land').click();
  await expect.poll(() => rig.git(rig.shop, 'log', '-1', '--format=%s', 'trunk')).toBe('feat: two files');

  await work.turn('a', '$ touch c.txt; git add c.txt; git commit -m "feat: own"');
  rig.git(rig.shop, 'switch', '-c', 'next');
  rig.git(rig.shop, 'branch', '-d', 'trunk');
  await ui.page.getByRole('button', { name: /^Land( on|$)/ }).click();
  await work.dialog.getByLabel('Branch').selectOption('next');
  await see(work.dialog).toContainText('no message is needed');
  await work.inDialog('Land').click();
  await expect.poll(() => filesOn(rig, 'next')).toContain('c.txt');
});

test('a worktree is made again once, a moved workspace is located, and no double click deletes an archive', async ({
  rig,
  ui,
  work,
}) => {
  const cwd = await work.start('a', { 'a.txt': 'a\n' });
  await rig.muster('radar');
  rmSync(cwd, { recursive: true });
  await ui.button('Make it again').dblclick();
  await see(ui.chat('a').getByText('The worktree was made again')).toHaveCount(1);
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');

  await work.fromMenu('Actions for a', 'Remove agent');
  await work.inDialog('Remove').click();
  await see(ui.row('a')).toHaveCount(0);
  const moved = join(rig.home, 'moved');
  renameSync(rig.shop, moved);
  await ui.app.evaluate(({ dialog }, path) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
  }, moved);
  await ui.call('workspace.refresh', {});
  await ui.button('Locate…').click();

  await work.fromMenu('Actions for the workspace moved', 'Archives');
  const pressed = await work.inDialog('Delete').boundingBox();
  await work.inDialog('Delete').dblclick();
  const confirmation = await work.inDialog('Delete for good').boundingBox();
  expect(confirmation.y).toBeGreaterThanOrEqual(pressed.y + pressed.height);
  await work.inDialog('Restore').click();
  await see(ui.chat('a')).toContainText('Restored from its archive');
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
});

test('an agent whose repository has been deleted can be removed, and its files stay', async ({ rig, ui, work }) => {
  const cwd = await work.start('a', { 'a.txt': 'a\n' });
  rmSync(rig.shop, { recursive: true });
  await work.fromMenu('Actions for a', 'Remove agent');
  await work.inDialog('Remove').click();
  await see(work.dialog).toContainText(/Remove it anyway.*is gone/);
  await work.inDialog('Remove').click();
  await see(ui.row('a')).toHaveCount(0);
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
});

test('the archives are listed as they change, and a workspace takes only those that were named', async ({
  rig,
  ui,
  work,
}) => {
  await work.start('b', { 'b.txt': 'b\n' });
  await work.start('a', { 'a.txt': 'a\n' });
  await work.fromMenu('Actions for the workspace shop', 'Archives');
  await see(work.dialog).toContainText('None yet');
  await rig.muster('rm', 'a');
  await see(work.dialog.getByRole('listitem')).toHaveCount(1);
  await rig.muster('rm', 'b');
  await see(work.dialog.getByRole('listitem')).toHaveCount(2);
  await rig.muster('archive', 'rm', 'b');
  await see(work.dialog.getByRole('listitem')).toHaveCount(1);
  await work.inDialog('Close').click();

  await work.fromMenu('Actions for the workspace shop', 'Remove from Muster');
  await see(work.dialog).toContainText('The archives of a would');
  await rig.muster('start', 'c', '--provider', 'scripted', '--cwd', rig.shop, '--worktree');
  await rig.muster('rm', 'c');
  await work.inDialog('Remove and delete them').click();
  await see(work.dialog).toContainText('The archives of c, a would');
  expect(await rig.muster('archive')).toHaveLength(2);
  await work.inDialog('Remove and delete them').click();
  await see(ui.button('Actions for the workspace shop')).toHaveCount(0);
  expect(await rig.muster('archive')).toEqual([]);
});

test('the rest of a race is archived once the winner lands, after a reload and a second try', async ({
  rig,
  ui,
  work,
}) => {
  const gate = shellGate(rig);
  writeSetup(rig);
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('race', 'r', '--cwd', rig.shop, '--providers', 'scripted,scripted', '--prompt', '$ pwd > own.txt');
  const names = async () => (await rig.muster('ps')).map(({ name }) => name);
  const [winner, loser] = await names();
  for (const name of [winner, loser]) await rig.muster('wait', name);
  rig.write('shop/.git/hooks/pre-commit', `#!/bin/sh\n${gate.command}\nexit 1\n`);
  await ui.row(winner).getByRole('button').first().click();
  await ui.button('Land on main').click();
  await work.inDialog('Land').click();
  await gate.reached();
  await ui.page.reload();
  gate.open();
  await see(ui.button('Skip the hooks')).toBeVisible();
  expect(await names()).toEqual([winner, loser]);
  await ui.button('Skip the hooks').click();
  await see(ui.row(loser)).toHaveCount(0);
  expect([await names(), filesOn(rig).includes('own.txt')]).toEqual([[winner], true]);
});

test('archiving the rest of a race asks again for an ignored file that came after the question', async ({
  rig,
  ui,
  work,
}) => {
  rig.write('shop/.git/info/exclude', '*.db\n');
  await rig.muster('add', rig.shop, '--trust');
  const prompt = '$ pwd > own.txt; touch first.db';
  await rig.muster('race', 'r', '--cwd', rig.shop, '--providers', 'scripted,scripted', '--prompt', prompt);
  const [winner, loser] = await rig.muster('ps');
  for (const { name } of [winner, loser]) await rig.muster('wait', name);
  await ui.row(winner.name).getByRole('button').first().click();
  await ui.button('Land on main').click();
  await work.inDialog('Land').click();
  await see(work.dialog).toContainText('cannot hold first.db');
  rig.write(join(loser.cwd, 'second.db'), 'rows');
  await work.inDialog('Archive').click();
  await see(work.dialog).toContainText('second.db');
  expect(rig.read(join(loser.cwd, 'second.db'))).toBe('rows');
  await work.inDialog('Archive').click();
  await see(ui.row(loser.name)).toHaveCount(0);
});

test("a dialog's main button never opens under the pointer", async ({ ui, work }) => {
  await work.start('a', { 'a.txt': 'a\n' });
  const open = async () => {
    await ui.page.keyboard.press('Control+Shift+P');
    await work.dialog.getByRole('combobox').fill('Remove agent');
    await ui.page.keyboard.press('Enter');
    await see(work.inDialog('Remove')).toBeEnabled();
    return work.inDialog('Remove').boundingBox();
  };
  const usual = await open();
  await work.inDialog('Cancel').click();
  const [x, y] = [usual.x + usual.width / 2, usual.y + usual.height / 2];
  await ui.page.mouse.click(x, y);
  await open();
  await expect.poll(async () => (await work.inDialog('Remove').boundingBox()).y).toBeGreaterThan(y);
});

test('a comment gets the keys that follow the click at once', async ({ ui, work }) => {
  await work.start('a', { 'a.txt': 'a\n' });
  await ui.button('Review').click();
  const focusedAfterClick = await ui.button('Comment on line 1').evaluate((button) => {
    button.click();
    return document.activeElement.ariaLabel;
  });
  expect(focusedAfterClick).toBe('Your comment on line 1');
});
