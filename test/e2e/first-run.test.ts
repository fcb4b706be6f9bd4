// @module-tag full
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { outsideTurn } from '../rig/outside.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';

const hide = (rig, ...names) => names.map((name) => [join(rig.home, 'bin', name), join(rig.home, `hidden-${name}`)]);

test(
  'the first run finds the CLIs and recent projects, and three steps start an agent',
  QUICK,
  async ({ rig, openApp }) => {
    const elsewhere = join(rig.root, 'far', 'notes');
    mkdirSync(elsewhere, { recursive: true });
    rig.repository('code/cart');
    for (const cwd of [elsewhere, rig.home]) await outsideTurn(rig, 'claude', 'Hello', { cwd });
    for (const paths of hide(rig, 'claude')) renameSync(...paths);
    const { page, ...ui } = await openApp();
    await see(page.getByRole('main')).toContainText('Found Codex, OpenCode, Pi.');
    const projects = page.getByRole('list', { name: 'Recent projects' }).getByRole('button');
    await see(projects).toHaveText([/^notes/, /^cart/, /^shop/]);

    await see(projects.first()).toBeFocused();
    await projects.nth(1).press('Enter');
    await ui.button('Trust folder').click();
    await see(page.getByRole('radio', { name: 'Codex' })).toBeChecked();
    await page.keyboard.type(rig.model.script('Say hello', [{ text: 'Hello there' }]));
    await page.keyboard.press('Enter');
    await see(ui.row('say-hello')).toContainText('Unchanged “Hello there”');
  },
);

test('with no CLI it says how to get one, and finds it afterwards', async ({ rig, openApp }) => {
  const hidden = hide(rig, 'claude', 'codex', 'opencode', 'pi');
  for (const paths of hidden) renameSync(...paths);
  const { page, ...ui } = await openApp();
  await see(page.getByRole('main')).toContainText(/No agent's CLI was found.*npm install -g @openai\/codex/);
  renameSync(...hidden[1].toReversed());
  await ui.button('Check again').click();
  await see(page.getByRole('main')).toContainText('Found Codex.');
});
