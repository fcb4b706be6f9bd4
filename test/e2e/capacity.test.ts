// What the window shows of a busy machine.
// @module-tag full
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkout } from '../rig/rig.ts';
import { SCRIPTED, shellGate } from '../rig/scripted.ts';
import { photograph, see, test } from '../rig/window.ts';

test('the window shows a place in the queue, a stop for memory, and the answer of an archived run', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  const gate = shellGate(rig);
  rig.write('slow', `#!/bin/bash\n${gate.command}\nexec node ${join(checkout, 'test/rig/scripted-agent.mjs')}\n`);
  chmodSync(join(rig.home, 'slow'), 0o755);
  const acpAgents = [...SCRIPTED.acpAgents, { id: 'slow', command: join(rig.home, 'slow') }];
  await ui.call('preferences.set', { acpAgents, maxLaunches: 1 });
  await rig.muster('add', rig.shop, '--trust');
  const starting = [];
  for (const name of ['first', 'second', 'third']) {
    starting.push(ui.call('agent.start', { name, provider: 'slow', cwd: rig.shop, worktree: {} }));
    await (name === 'first' ? gate.reached() : see(ui.row(name)).toContainText('in the queue'));
  }
  await ui.row('third').click();
  const pane = page.getByRole('region', { name: 'Pane of third' });
  await see(pane).toContainText('Waiting to start, number 2 in the queue');
  await photograph(page, 'launch-queue');
  gate.open();
  await Promise.all(starting);

  await ui.button('Settings').click();
  await page.getByRole('searchbox', { name: 'Search the settings' }).fill('memory');
  await page.getByLabel('Memory for an agent or a job').fill('150');
  await page.keyboard.press('Tab');
  await expect.poll(() => rig.muster('capacity')).toMatchObject({ memoryLimitMb: 150 });
  await photograph(page, 'capacity-settings');
  await ui.button('Close the settings').click();
  await rig.muster('send', 'third', `$ node ${join(checkout, 'test/rig/memory-eater.mjs')} 200`);
  await see(pane.locator('[data-kind=turn]')).toContainText(/over its limit of 150 MB.*memory-eater/);
  await photograph(page, 'memory-stop');

  await ui.call('schedule.add', {
    name: 'look',
    provider: 'scripted',
    cron: '0 9 1 1 *',
    prompt: 'Look',
    cwd: rig.shop,
  });
  await ui.button('Schedules').click();
  await ui.button('Run now').click();
  await see(ui.row('Schedule look')).toContainText(/archived\s*Done\./);
  await photograph(page, 'schedule-archived');
});
