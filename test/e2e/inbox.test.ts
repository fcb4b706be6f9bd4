// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { QUESTIONS } from '../rig/steps.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';

async function ask(rig, name, provider, view, step) {
  const prompt = rig.model.script(`Task of ${name}`, [step]);
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('start', name, '--provider', provider, '--view', view, '--cwd', rig.shop, '--prompt', prompt);
  await rig.muster('wait', name, '--until', 'blocked');
}

test('requests of every agent are answered by keyboard alone, identical ones together', QUICK, async ({ rig, ui }) => {
  const { page } = ui;
  const { keyboard } = page;
  const count = { run: 'tee -a count < README.md', asks: true };
  await ask(rig, 'one', 'codex', 'chat', count);
  await ask(rig, 'risky', 'claude', 'terminal', { write: { path: join(rig.shop, 'no.txt'), text: 'Oops\n' } });
  await ask(rig, 'two', 'codex', 'terminal', count);
  await ask(rig, 'painter', 'claude', 'chat', QUESTIONS.claude[1]);
  const cards = page.getByRole('region', { name: 'Needs you' }).getByRole('listitem');
  await see(cards).toHaveText([/^one, two.*2 identical/, /^risky.*\+Oops/, /^painter.*Which colour/]);
  const isNext = async (name) => {
    await see(ui.row(`${name} needs you`)).toBeFocused();
    await see(cards.first().locator('[data-key=D]')).toBeEnabled();
  };

  await keyboard.press('Control+Shift+I');
  await isNext('one, two');
  await keyboard.press('w');
  await keyboard.press('Enter');
  await isNext('risky');
  await keyboard.press('r');
  await keyboard.type('a dull swap');
  await keyboard.press('Enter');
  await isNext('painter');
  for (const key of ['Tab', 'Tab', 'ArrowDown', 'a']) await keyboard.press(key);

  await see(page.getByRole('region', { name: 'Unread' }).getByRole('listitem')).toHaveCount(4);
  expect(rig.read('shop/count')).toBe('# Shop\n# Shop\n');
  expect(existsSync(join(rig.shop, 'no.txt'))).toBe(false);
  const heard = JSON.stringify(rig.model.requests.map(({ body }) => body)).replaceAll('\\', '');
  expect([heard.includes('a dull swap'), heard.includes('"Which colour?"="Blue"')]).toEqual([true, true]);

  await ui.button('Settings').click();
  await page.getByLabel('Search the settings').fill('allowed');
  await ui.button(`Revoke ${count.run}`).click();
  await expect.poll(() => ui.call('grant.list', {})).toEqual([]);
});

test('a request that has just appeared takes no click, and results can be snoozed and marked', async ({ rig, ui }) => {
  const { page } = ui;
  const held = gate();
  await ui.agent('a', 'claude', '--prompt', rig.model.script('Make', [{ gate: held, run: 'touch made' }]));
  await held.reached;
  await page.evaluate(() => {
    const observer = new MutationObserver(() => {
      const allow = document.querySelector('.inbox [type=submit]');
      if (!allow) return;
      observer.disconnect();
      allow.click();
      allow.form.requestSubmit();
    });
    observer.observe(document.body, { subtree: true, childList: true });
  });
  held.open();
  await see(ui.row('a needs you')).toBeVisible();
  await see(ui.box('a')).toBeFocused();
  await ui.row('a needs you').getByRole('button', { name: 'Deny', exact: true }).click();
  await see(page.locator('[data-kind=turn]')).toHaveCount(1);
  expect(existsSync(join(rig.shop, 'made'))).toBe(false);

  await expect.poll(() => rig.muster('status', 'a')).toMatchObject({ unread: false });
  await page.keyboard.press('Control+Shift+U');
  await ui.button('Snooze a').click();
  await page.getByRole('menuitem', { name: 'Snooze for 1 hour' }).click();
  await see(ui.row('Result of a')).toHaveCount(0);
  expect(await rig.muster('status', 'a')).toMatchObject({ unread: true, snoozedUntil: expect.any(Number) });
  await ui.call('agent.markUnread', { agent: 'a', snoozeMinutes: 0.01 });
  await ui.button('Mark a as read').click();
  await see(ui.row('Result of a')).toHaveCount(0);
});

test('a reason whose request is answered elsewhere does not spill onto the next', async ({ rig, ui }) => {
  const { keyboard } = ui.page;
  for (const name of 'de') await ask(rig, name, 'codex', 'chat', { run: `touch ${name}`, asks: true });
  await keyboard.press('Control+Shift+I');
  await see(ui.row('d needs you')).toBeFocused();
  await keyboard.type('ruse ');
  await rig.muster('answer', 'd', 'deny');
  await see(ui.row('d needs you')).toHaveCount(0);
  const deny = ui.row('e needs you').locator('[data-key=D]');
  await see(deny).toBeEnabled();
  await keyboard.type('w');
  await deny.click();
  await rig.muster('wait', 'e', '--until', 'idle');
  expect([existsSync(join(rig.shop, 'e')), await ui.call('grant.list', {})]).toEqual([false, []]);
});
