// A double click or a second key acts once, on what it was aimed at.
// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { drop } from '../rig/app.ts';
import { gate } from '../rig/model/model.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { doubleClick, doubleKey, see, test } from '../rig/window.ts';

const named = (within, name) => within.getByRole('button', { name, exact: true });

test('in a chat: Drop, Move down, Send now, Send again, Fork and Revoke', async ({ rig, ui }) => {
  const { page } = ui;
  const [first, second] = [gate(), gate()];
  const commands = ['touch x', 'touch y'].map((run) => ({ run, asks: true }));
  await ui.agent('a', 'codex', '--prompt', rig.model.script('Work', [...commands, { gate: first }]));
  for (const { run } of commands) {
    const card = ui.chat('a').getByRole('listitem', { name: 'Request' }).filter({ hasText: run });
    await see(named(card, 'Allow')).toBeEnabled();
    await card.press('w');
    await named(card, 'Only this exact command').click();
  }
  await first.reached;
  await ui.button('New agent').click();
  await doubleKey(page.getByLabel('Task'), 'Escape', () => see(ui.box('a')).toBeFocused());
  expect((await ui.call('agent.get', { agent: 'a' })).isQueuePaused, 'Esc').toBe(false);
  rig.model.script('Four', [{ gate: second }]);
  for (const text of ['One', 'Two', 'Three', 'Four', 'Five']) await ui.call('agent.send', { agent: 'a', text });
  const rows = page.getByRole('region', { name: 'Queue' }).getByRole('listitem');
  const shows =
    (...texts) =>
    () =>
      see(rows).toContainText(texts);
  const queued = async () => (await ui.call('agent.get', { agent: 'a' })).queue.map(({ excerpt }) => excerpt);
  const dropAll = async () => {
    for (const { id } of (await ui.call('agent.get', { agent: 'a' })).queue)
      await ui.call('queue.drop', { agent: 'a', id });
    await see(rows).toHaveCount(0);
  };

  await doubleClick(named(rows.last(), 'Drop'), () => see(rows).toHaveCount(4));
  expect.soft(await queued(), 'Drop').toEqual(['One', 'Two', 'Three', 'Four']);
  await doubleClick(named(rows.first(), 'Move down'), shows('Two', 'One'));
  expect.soft(await queued(), 'Move down').toEqual(['Two', 'One', 'Three', 'Four']);
  await doubleClick(named(rows.last(), 'Send now'), () => Promise.all([second.reached, see(rows).toHaveCount(3)]));
  expect.soft(await queued(), 'Send now').toEqual(['Two', 'One', 'Three']);

  await dropAll();
  const again = named(page.locator('[data-kind=message]').filter({ hasText: 'Five' }).first(), 'Send again');
  await doubleClick(again, shows('Five'));
  expect.soft(await queued(), 'Send again').toEqual(['Five']);
  await doubleKey(again, 'Enter', () => see(rows).toHaveCount(2));
  expect.soft(await queued(), 'Send again, by Enter').toEqual(['Five', 'Five']);
  await dropAll();
  second.open();
  await rig.muster('wait', 'a', '--until', 'idle');
  await ui.button('Fork').last().dblclick();
  await see(ui.chat('a-fork')).toContainText('Forked from a');
  expect.soft(await rig.muster('ps'), 'Fork').toHaveLength(2);

  await ui.button('Settings').click();
  await page.getByLabel('Search the settings').fill('allowed');
  await doubleClick(ui.button('Revoke touch x'), () => see(ui.button('Revoke touch x')).toBeHidden());
  expect.soft(await ui.call('grant.list', {}), 'Revoke').toMatchObject([{ command: 'touch y' }]);
});

test("around the window: Trust folder, a tab's X, Mark as read, a task's Cancel and Pause all", async ({ rig, ui }) => {
  const { page } = ui;
  await drop(page, [rig.shop]);
  await doubleKey(ui.button('Trust folder'), 'Enter', () => see(page.getByLabel('Task')).toBeFocused());
  expect(await ui.button('Start').count(), 'Trust folder').toBe(1);
  await page.keyboard.press('Escape');
  await doubleClick(ui.button('New agent').first(), () => see(page.getByLabel('Task')).toBeFocused());
  await see(page.getByLabel('Task')).toBeFocused();
  await page.keyboard.press('Escape');

  await ui.call('preferences.set', SCRIPTED);
  for (const name of ['a1', 'a2', 'a3', 'a4']) {
    await ui.call('agent.start', { name, provider: 'scripted', cwd: rig.shop, prompt: 'Hello' });
    await see(ui.row(`Result of ${name}`)).toBeVisible();
  }
  await doubleClick(ui.button('Mark a1 as read'), () => see(ui.row('Result of a1')).toBeHidden());
  expect.soft((await ui.call('agent.get', { agent: 'a2' })).unread, 'Mark as read').toBe(true);

  for (const name of ['a1', 'a2', 'a3', 'a4']) {
    await ui.row(name).getByRole('button').first().click();
    await see(ui.row(`Result of ${name}`)).toBeHidden();
  }
  await doubleClick(page.getByTitle('Close the tab').first(), () => see(ui.tabs).toHaveCount(3));
  expect.soft(await ui.tabs.allInnerTexts(), "a tab's X").toEqual(['a2', 'a3', 'a4']);
  await doubleClick(ui.tabs.first(), () => see(ui.tabs.first()).not.toHaveText('a2'), 'middle');
  expect.soft(await ui.tabs.allInnerTexts(), 'the middle button').toEqual(['a3', 'a4']);

  for (const text of ['Sand', 'Paint']) await rig.muster('task', 'add', 'joiner', text);
  await ui.button('Team').click();
  await page.getByRole('complementary', { name: 'Team' }).getByText('Tasks', { exact: true }).click();
  const waiting = page.getByRole('region', { name: 'Waiting' }).getByRole('listitem');
  await doubleClick(named(waiting.first(), 'Cancel'), () => see(waiting).toHaveCount(1));
  expect
    .soft(
      (await rig.muster('task', 'ls')).filter(({ state }) => state === 'open'),
      'Cancel',
    )
    .toHaveLength(1);
  await doubleClick(ui.button('Pause all'), () => see(ui.button('Resume all')).toBeVisible());
  expect.soft((await ui.call('host.snapshot', {})).isPaused, 'Pause all').toBe(true);
});

test('Remove on a schedule, skill, server or account asks first, and takes only that one', async ({ rig, ui }) => {
  const { page } = ui;
  await rig.muster('add', rig.shop, '--trust');
  const provider = 'claude';
  for (const name of ['one', 'two']) {
    rig.write(`.claude/skills/skill-${name}/SKILL.md`, `---\nname: skill-${name}\ndescription: Ships it\n---\nRun.\n`);
    const server = [process.execPath, join(import.meta.dirname, '../rig/mcp-server.mjs')];
    await ui.call('mcp.add', { provider, scope: 'user', name: `server-${name}`, server });
    await ui.call('account.add', { provider, kind: 'folder', name });
    await ui.call('schedule.add', { provider, name, cron: '0 9 * * *', prompt: 'Look', cwd: rig.shop });
  }
  async function remove(prefix, list) {
    const names = async () => (await ui.call(...list)).flatMap(({ name }) => /one|two/.exec(name) ?? []);
    const row = ui.row(`${prefix}one`);
    await doubleClick(named(row, 'Remove'), () => see(ui.button('Really remove')).toBeVisible());
    expect.soft(await names(), prefix).toEqual(['one', 'two']);
    await doubleClick(ui.button('Really remove'), () => see(row).toBeHidden());
    expect.soft([await names(), await ui.button('Really remove').count()], prefix).toEqual([['two'], 0]);
  }

  await ui.button('Schedules').click();
  await remove('Schedule ', ['schedule.list', {}]);
  await page.keyboard.press('Escape');
  await ui.button('Providers').click();
  await remove('server-', ['mcp.list', { provider }]);
  await remove('skill-', ['skill.list', { provider }]);
  await remove('Account ', ['account.list', {}]);
});
