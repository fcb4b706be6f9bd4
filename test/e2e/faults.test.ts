// @module-tag full

import { expect, inject } from 'vitest';
import { runFaults } from '../rig/faults.ts';
import { openDatabase } from '../rig/storage-faults.ts';
import { photograph, see, test } from '../rig/window.ts';

const cannotWrite = (rig) => `Muster cannot write to ${rig.env.MUSTER_HOME}/muster.db`;

test('no fault loses or doubles a message or a row, or leaves a status wrong or a process behind', async ({
  rig,
  desktop: _,
}) => {
  const played = [];
  const faults = ['kill renderer', 'kill main', 'kill keeper', 'kill all', 'clock jump', 'full disk'];
  const setups = [
    { provider: 'claude', view: 'chat' },
    { provider: 'codex', view: 'chat' },
  ];
  await runFaults(rig, {
    seed: 1,
    rounds: 7,
    faults,
    setups,
    packaged: inject('packaged'),
    onRound: (_, fault) => played.push(fault),
  });
  expect(played).toEqual(expect.arrayContaining(faults));
  // Only the full disk may be logged: the halt, and the work that failed with the same error.
  expect(rig.takeLogEntries().filter((entry) => !entry.includes(cannotWrite(rig)))).toEqual([]);
});

test('a damaged database is reported, and the window goes on without it', async ({ rig, openApp }) => {
  rig.write(`${rig.env.MUSTER_HOME}/muster.db`, 'not a database at all, but long enough to be taken for a header');
  const { page, button } = await openApp();
  await see(page.getByRole('alert')).toContainText('There is no backup');
  await button('Start empty').click();
  await see(button('New agent')).toBeVisible();
  expect(rig.takeLogEntries()).toEqual([expect.stringContaining('is damaged')]);
});

test('a stored record that cannot be read is named in a banner, until that is dismissed', async ({ rig, openApp }) => {
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('quit');
  const db = openDatabase(rig);
  db.exec("INSERT INTO preferences VALUES ('theme', '7')");
  db.close();
  const { page, button } = await openApp();
  await see(page.getByRole('alert')).toContainText('Muster cannot read the preference theme');
  await photograph(page, 'unreadable');
  await button('Dismiss').click();
  await see(page.getByRole('alert')).toHaveCount(0);
  await page.reload();
  await see(button('New agent')).toBeVisible();
  await see(page.getByRole('alert')).toHaveCount(0);
});

// A file size limit would also hold for Chromium's shared memory and end the page, so a lock refuses the write.
test('a draft that could not be saved outlives the page, and is saved then', async ({ rig, ui }) => {
  await ui.agent('a', 'codex');
  await rig.muster('wait', 'a');
  const db = openDatabase(rig);
  db.exec('BEGIN IMMEDIATE');
  await ui.box('a').fill('A long thought');
  await see(ui.page.getByRole('alert').first()).toBeVisible();
  db.close();
  await ui.page.reload();
  await see(ui.box('a')).toHaveValue('A long thought');
  await expect.poll(async () => (await ui.call('composer.read', { agent: 'a' })).draft.text).toBe('A long thought');
  expect([...new Set(rig.takeLogEntries())]).toEqual([`${cannotWrite(rig)}: another program holds it.`]);
});
