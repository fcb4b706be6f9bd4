// @module-tag full
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { excerpt } from '../../shared/util/text.ts';
import { contents } from '../rig/contents.ts';
import { writeFiles } from '../rig/rig.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';
import { list, unasked } from '../rig/work.ts';

const rowButton = (ui, name) => ui.row(name).getByRole('button').first();

test(
  'two agents change one line: the radar warns, one lands, the other gets the conflict back, and a turn is undone',
  QUICK,
  async ({ rig, ui }) => {
    const { page } = ui;
    rig.commit(rig.shop, {
      'list.txt': list(),
      'run.sh': '#!/bin/sh\n',
      '.muster/workspace.yml': 'check: "! grep -n ^=== list.txt"\n',
    });
    await rig.muster('add', rig.shop, '--trust');
    for (const [name, provider] of [
      ['first', 'Codex'],
      ['second', 'Claude'],
    ]) {
      await ui.button('New agent').click();
      await page
        .getByLabel('Task')
        .fill(rig.model.script(name, [{ run: `sed -i s/line.5$/${name}/ list.txt` }, { text: 'See `list.txt:5`.' }]));
      await page.getByRole('radio', { name: provider }).check();
      await page.getByLabel('Permissions', { exact: true }).selectOption(unasked(rig, provider));
      await ui.button('Start').click();
      await see(ui.row(name)).toContainText('Ready');
    }
    const { cwd } = await rig.muster('status', 'second');
    await see(ui.row('first')).toContainText('Conflicts with second');
    await page.getByRole('radio', { name: 'Changes' }).check();
    await see(page.getByRole('region', { name: 'Radar' })).toContainText(/Will conflict with first.*list\.txt, line 5/);
    expect(rig.git(rig.shop, 'rev-list', '--count', '--branches')).toBe('2');
    await ui.button('Compare').click();
    await see(page.getByRole('dialog').locator('[data-sign="+"] code')).toHaveText(['first', 'second']);
    await ui.button('Close').click();

    const land = async (name, warning = '') => {
      await rowButton(ui, name).click();
      await ui.button('Land on main').click();
      await see(page.getByRole('dialog')).toContainText(warning);
      await ui.button('Land').click();
    };
    await land('first', 'second will conflict with main');
    await see(ui.row('second')).toContainText('Conflicts with main · 1 behind main');
    expect(rig.read('shop/list.txt')).toBe(list({ 5: 'first' }));
    rig.model.script('Resolve the conflicts', [{ run: "sed -i '/^[<=>]/d' list.txt" }, { text: 'Resolved.' }]);
    await land('second', 'It conflicts with main in list.txt');
    await ui.button('Hand the conflict back').click();
    await see(page.getByRole('region', { name: 'Pane of second' })).toContainText('Resolved.');
    await see(ui.row('second')).toContainText('Ready');

    chmodSync(join(cwd, 'list.txt'), 0o640);
    const before = contents(cwd);
    await page.getByRole('region', { name: 'Pane of second' }).locator('.xterm').click();
    await page.keyboard.type(
      rig.model.script('Break it', [{ run: 'rm list.txt; chmod 644 run.sh; echo x > junk' }, { text: 'Broken.' }]),
    );
    await see(ui.terminal('second')).toContainText('Break it');
    await page.keyboard.press('Enter');
    await page.getByRole('radio', { name: 'Transcript' }).check();
    await see(page.locator('.entry').last()).toContainText(/Completed.*Undo turn.*junk/);
    await ui.button('Undo turn').last().click();
    await ui.button('Undo 3 files').click();
    await see(ui.button('Redo turn')).toBeVisible();
    expect(contents(cwd)).toEqual(before);

    await page.getByRole('radio', { name: 'Changes' }).check();
    await land('second');
    await expect.poll(() => rig.read('shop/list.txt')).toBe(list({ 5: 'second\nfirst' }));
  },
);

test('a review shows each file, reverts a hunk, and sends its comments as one message', async ({ rig, ui }) => {
  const { page } = ui;
  rig.commit(rig.shop, { 'list.txt': list() });
  await ui.agent('a', 'codex', '--worktree');
  const { cwd } = await rig.muster('status', 'a');
  writeFiles(cwd, { 'list.txt': list({ 2: 'wanted', 25: 'unwanted' }), 'page.ts': 'const tag = "<img src=x>";\n' });
  await rig.muster('radar');
  await ui.button('Review').click();
  const review = page.getByRole('region', { name: 'Review of a' });
  await see(review).toBeFocused();
  await ui.button('Revert this').last().click();
  await see(review.locator('[data-sign="+"] code')).toHaveText(['wanted']);
  expect(rig.read(`${cwd}/list.txt`)).toBe(list({ 2: 'wanted' }));

  await page.getByRole('radio', { name: 'Split' }).check();
  await ui.button('Comment on line 2').click();
  await page.getByLabel('Your comment on line 2').fill('Say why');
  await page.getByLabel('Viewed').click();
  await see(review.locator('.hljs-string')).toHaveText('"<img src=x>"');
  await review.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.getByLabel('Your comment on line 1').fill('Escape it');
  await page.keyboard.press('Escape');
  await see(ui.button('Comment on line 1')).toBeFocused();
  await see(ui.button('Send 2 comments')).toBeVisible();
  await page.keyboard.press('Control+Enter');
  await see(ui.chat('a').locator('[data-kind=message]')).toHaveText([/list\.txt:2.*Say why.*page\.ts:1.*Escape it/s]);
});

test('file:line opens the editor from a transcript and from a terminal', async ({ rig, ui }) => {
  rig.write('bin/code', '#!/bin/sh\necho "$2" >> ~/edited\n');
  await ui.agent(
    'a',
    'codex',
    '--prompt',
    rig.model.script('Where?', [{ text: 'It is in `README.md:1`, or README.md:7.' }]),
  );
  await ui.button('README.md:7').click();
  await expect.poll(() => rig.read('edited')).toBe(`${rig.shop}/README.md:7\n`);
  await ui.shell('s', 'echo README.md:3: oops; cat');
  const { x, y } = await ui.terminal('s').boundingBox();
  await ui.page.mouse.move(x + 20, y + 8);
  await see(ui.page.locator('.xterm-cursor-pointer')).toBeVisible();
  await ui.page.mouse.click(x + 20, y + 8);
  await expect.poll(() => rig.read('edited')).toContain('README.md:3\n');
});

test('a race is compared side by side; one lands, and the other is archived and comes back', async ({ rig, ui }) => {
  const { page } = ui;
  await rig.muster('add', rig.shop, '--trust');
  const fromMenu = async (item) => {
    await ui.button('Actions for the workspace shop').click();
    await page.getByRole('menuitem', { name: item }).click();
  };
  unasked(rig, 'claude');
  await fromMenu('New race');
  await page.getByLabel('Task').fill(' ');
  await ui.button('Start the race').click();
  await see(page.getByRole('dialog').getByRole('alert')).toHaveText('A race needs a task.');
  await page.getByLabel('Task').fill(rig.model.script('Sign', [{ run: 'basename "$PWD" > signed.txt' }]));
  await page.getByLabel('Check').fill('grep codex signed.txt');
  await ui.button('Start the race').click();
  const column = (name) => page.getByRole('region', { name: /^The race/ }).getByRole('region', { name });
  await see(ui.row('sign-codex')).toBeAttached();
  for (const name of ['sign-claude', 'sign-codex']) await rig.muster('wait', name, '--until', 'idle');
  await see(column('sign-claude')).toContainText(/1 file \+1.*Failing.*\+sign-claude/);
  await see(column('sign-codex')).toContainText(/Ready grep codex signed.txt passes.*\+sign-codex/);
  await column('sign-codex').getByRole('button', { name: 'Land this one' }).click();
  await ui.button('Land').click();
  await see(ui.row('sign-claude')).toHaveCount(0);
  expect(rig.read('shop/signed.txt')).toBe('sign-codex\n');

  await fromMenu('Archives');
  await ui.button('Restore').click();
  await see(page.getByRole('region', { name: 'Pane of sign-claude' })).toBeVisible();
  expect(rig.read(`${(await rig.muster('status', 'sign-claude')).cwd}/signed.txt`)).toBe('sign-claude\n');
});

test('the standings say why an agent failed, and the palette offers nothing in place of Land', async ({ rig, ui }) => {
  const { page } = ui;
  await rig.muster('add', rig.shop, '--trust');
  const flags = ['--cwd', rig.shop, '--view', 'chat', '--prompt', rig.model.script('Fail', [{ status: 500 }])];
  await rig.muster('race', 'r', '--providers', 'claude,codex', ...flags);
  const { message } = (await rig.muster('wait', 'r-codex')).lastTurn.failure;
  const reason = excerpt(message);
  expect(await rig.muster('standings', 'r')).toContainEqual(
    expect.objectContaining({ agent: 'r-codex', problem: message }),
  );
  await see(ui.row('r-codex').getByRole('img', { name: 'Idle, failed' })).toBeVisible();

  await rowButton(ui, 'r-codex').click();
  await page.keyboard.press('Control+Shift+P');
  await page.getByRole('dialog').getByRole('combobox').fill('Land');
  await see(page.getByRole('dialog')).toContainText('Nothing matches');
  await page.getByRole('dialog').getByRole('combobox').fill('Compare race');
  await page.getByRole('option', { name: 'Compare the race' }).click();
  await see(page.getByRole('region', { name: /^The race/ }).getByRole('region', { name: 'r-codex' })).toContainText(
    reason,
  );
});

test('removing an agent whose teardown fails says so, and asks again', async ({ rig, ui }) => {
  rig.commit(rig.shop, { '.muster/workspace.yml': 'teardown: echo the database is busy; exit 1\n' });
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('setup', rig.shop, '--confirm');
  await ui.agent('a', 'codex', '--worktree');
  await rowButton(ui, 'a').click({ button: 'right' });
  await ui.page.getByRole('menuitem', { name: 'Remove agent' }).click();
  await see(ui.button('Cancel')).toBeFocused();
  await ui.button('Remove').click();
  await see(ui.page.getByRole('dialog')).toContainText('the database is busy');
  await ui.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect.poll(() => rig.muster('ps')).toEqual([]);
});
