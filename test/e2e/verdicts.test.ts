// Verdicts in the window: the roster, the inbox, the board and the Evidence panel.
import { expect } from 'vitest';
import { edits, promptsIn, SCRIPTED } from '../rig/scripted.ts';
import { FULL } from '../rig/tiers.ts';
import { BROKEN, cart, openShop, react, SKIPPED, says } from '../rig/verdicts.ts';
import { photograph, see, test } from '../rig/window.ts';
import { filesOn } from '../rig/work.ts';

async function starter(rig, ui) {
  openShop(rig);
  await ui.call('preferences.set', SCRIPTED);
  await rig.muster('add', rig.shop, '--trust');
  return async (name, ...lines) => {
    const flags = ['--provider', 'scripted', '--cwd', rig.shop, '--worktree', '--prompt', lines.join('\n')];
    return (await rig.muster('start', name, ...flags)).cwd;
  };
}

const card = ({ page }, name) => page.getByRole('listitem', { name: `Card of ${name}` });
const column = ({ page }, title) => page.getByRole('region', { name: `Column ${title}` });
const evidence = ({ page }, name) => page.getByRole('complementary', { name: `Evidence of ${name}` });

test('the board sorts work by its verdict, and each has its next step', async ({ rig, ui }) => {
  const { page } = ui;
  const start = await starter(rig, ui);
  const claim = says('All tests pass.');
  await start('notes', 'Write the release notes', edits({ 'notes.txt': 'a\n' }), claim);
  await start('docs', 'Explain the cart in the docs', edits({ 'cart.md': 'a\n' }), claim);
  const broken = await start('simple', 'Simplify the total', edits(BROKEN), claim);
  const skips = await start('quick', 'Make the total faster', edits(SKIPPED), claim);
  const asks = await start(
    'charset',
    'Add a <b>charset</b> helper',
    says('Should it return undefined or throw when there is no Content-Type?'),
  );
  await start('reads', 'Explain how totals work', says('They multiply the price by the count.'));
  await see(ui.row('quick')).toContainText(/^Make the total faster.*Suspect A test is skipped/);
  await page.keyboard.press('Control+Shift+A');
  await see(column(ui, 'Needs you').getByRole('listitem')).toHaveText([
    /Failing.*counts quantity/,
    /Suspect/,
    /<b>charset<\/b>.*Asks you/,
  ]);
  await see(column(ui, 'Ready')).toContainText('They pass together');
  await card(ui, 'quick').click();
  await see(evidence(ui, 'quick')).toContainText(
    /test\/cart\.test\.js:7.*1 passed, 1 skipped · 2 on main.*The agent said“All tests pass\.”/,
  );
  await photograph(page, 'board');
  await ui.button('Ask it to restore the tests').dblclick();
  await expect
    .poll(() => promptsIn(rig, skips))
    .toEqual([expect.anything(), expect.stringContaining('Restore what was weakened')]);

  const reply = page.getByRole('listitem', { name: 'charset asks you' }).getByRole('textbox');
  await reply.fill('Throw');
  await page.reload();
  await reply.press('Enter');
  await expect.poll(() => promptsIn(rig, asks).at(-1)).toBe('Throw');
  await see(reply).toHaveCount(0);

  await ui.button('Land both…').click();
  await see(page.getByRole('dialog')).toContainText('Land 2 agents on main');
  await rig.muster('send', 'docs', says('Should I keep the old section or delete it?'));
  await see(page.getByRole('dialog')).toContainText(/Land 1 agent on main.*Left out, as no longer ready: docs/);
  await photograph(page, 'land-all');
  await rig.muster('send', 'docs', says('I have kept it.'));
  await see(page.getByRole('dialog')).toContainText('Land 2 agents on main');
  await ui.button('Land all').click();
  await see(column(ui, 'Landed').getByRole('listitem')).toHaveCount(2);
  expect(filesOn(rig)).toEqual(expect.arrayContaining(['notes.txt', 'cart.md']));

  react(rig, broken, edits({ 'src/cart.js': cart('sum + count * price') }));
  await card(ui, 'simple').click();
  await see(evidence(ui, 'simple')).toContainText('counts quantity');
  await photograph(page, 'failing');
  await ui.button('Ask it to fix this').click();
  await see(evidence(ui, 'simple').getByRole('button', { name: 'Land on main…' })).toBeVisible();
  await photograph(page, 'ready');
});

test(
  'suspect work lands after its flags are accepted, and a title can be changed',
  FULL,
  async ({ rig, ui, desktop }) => {
    const { page } = ui;
    const start = await starter(rig, ui);
    await start('a', 'Make the total faster', edits({ ...SKIPPED, 'a.txt': '' }));
    await expect.poll(() => JSON.stringify(desktop.notifications())).toContain('Suspect: A test is skipped');
    await ui.row('a').getByRole('button').first().click();
    await photograph(page, 'tab');
    await ui.button('Suspect').click();
    await ui.button('Change the title of a').click();
    await page.getByRole('textbox', { name: 'Title' }).fill('Faster totals');
    await ui.button('Save').click();
    await see(ui.row('a')).toContainText('Faster totals');
    await ui.button('Land anyway…').click();
    await see(page.getByRole('region', { name: 'Flags' })).toContainText('A test is skipped (test/cart.test.js:7)');
    await see(page.getByRole('textbox', { name: 'Commit message' })).toHaveValue('Make the total faster');
    await see(ui.button('Land')).toBeDisabled();
    await page.getByRole('checkbox', { name: 'Land it all the same' }).check();
    await photograph(page, 'land-suspect');
    await ui.button('Land').click();
    await see(ui.row('a')).toContainText('Landed');
    expect(filesOn(rig)).toContain('a.txt');
  },
);
