// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { photograph, see, test } from '../rig/window.ts';

test('"Always allow here" proposes patterns, keeps them while they are edited, and Settings revokes them', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  const commands = ['mkdir -p out && git tag v1', 'git tag v2', 'git tag v3 > out/log'];
  await ui.agent('b', 'codex');
  await ui.agent(
    'a',
    'codex',
    '--prompt',
    rig.model.script(
      'Tag it',
      commands.map((run) => ({ run, asks: true })),
    ),
  );
  const card = ui.chat('a').getByRole('listitem', { name: 'Request' });
  const [first, second] = [1, 2].map((place) => card.getByLabel(`Pattern ${place}`));
  await card.getByRole('button', { name: 'Always allow here' }).click();
  await see(first).toBeFocused();
  await see(first).toHaveValue('mkdir *');
  await see(second).toHaveValue('git tag v1');
  await photograph(page, 'patterns-proposed');

  await second.fill('git tags *');
  await second.press('Enter');
  await see(card.getByRole('alert')).toContainText('The pattern "git tags *" does not match');
  await see(second).toBeFocused();
  await photograph(page, 'patterns-refused');
  await second.fill('git tag');
  await ui.tabs.first().click();
  await see(card).toBeHidden();
  await ui.tabs.last().click();
  await see(second).toHaveValue('git tag');
  expect(existsSync(join(rig.shop, 'out'))).toBe(false);

  await second.fill('git tag *');
  await card.getByRole('button', { name: 'Always allow', exact: true }).click();
  await see(card).toContainText(commands[2]);
  await see(ui.chat('a')).toContainText('Always allowed here: git tag *');
  expect(rig.git(rig.shop, 'tag')).toBe('v1\nv2');
  await card.getByRole('button', { name: 'Always allow here' }).click();
  await see(card).toContainText('It has a redirect.');
  await photograph(page, 'patterns-exact');
  await card.getByRole('button', { name: 'Always allow', exact: true }).click();
  await expect.poll(() => existsSync(join(rig.shop, 'out/log'))).toBe(true);

  await ui.button('Settings').click();
  await page.getByLabel('Search the settings').fill('allowed');
  await see(ui.button('Revoke git tag *')).toBeVisible();
  await photograph(page, 'patterns-settings');
  await ui.button('Revoke git tag *').click();
  await expect.poll(() => ui.call('grant.list', {})).toMatchObject([{ command: 'mkdir *' }, { command: commands[2] }]);
});
