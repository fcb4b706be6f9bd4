// @module-tag full
import { once } from 'node:events';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { kill } from '../rig/rig.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { use } from '../rig/team.ts';
import { photograph, see, test } from '../rig/window.ts';

const part = (page, name) =>
  page.getByRole('complementary', { name: 'Team' }).getByText(name, { exact: true }).first().click();

test('a lead in its terminal gets each task done once by Codex and OpenCode, though the app is killed', async ({
  rig,
  openApp,
}) => {
  const lead = (name, input) => use('claude', name, input);
  const held = { Sand: gate(), Paint: gate() };
  for (const [task, waits] of Object.entries(held))
    rig.model.script(`${task} the door`, [{ gate: waits, text: `${task}ed.` }]);
  const prompt = rig.model.script('Mend the door', [
    ...['codex', 'opencode'].map((provider) => lead('start_agent', { name: provider, provider, role: 'joiner' })),
    ...['Sand', 'Paint'].map((task) => lead('add_task', { role: 'joiner', text: `${task} the door` })),
    { text: 'Handed out.' },
  ]);
  const first = await openApp();
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('start', 'lead', '--provider', 'claude', '--cwd', rig.shop, '--prompt', prompt);
  const request = first.page.getByRole('listitem', { name: 'lead needs you' });
  await see(request).toContainText('Wants to start an agent');
  await request.getByRole('button', { name: 'More' }).click();
  await request.getByRole('button', { name: 'Allow for this session' }).click();
  await Promise.all(Object.values(held).map(({ reached }) => reached));
  await see(first.row('opencode')).toContainText('joiner · for lead');

  const process = first.app.process();
  kill([process.pid]);
  await once(process, 'exit');
  held.Sand.open();
  const { page, button } = await openApp();
  held.Paint.open();

  await button('Team').click();
  await part(page, 'Tasks');
  await see(page.getByRole('region', { name: 'Ended' }).getByRole('listitem')).toHaveText([/Painted\./, /Sanded\./]);
  await rig.muster('wait', 'lead', '--until', 'idle');
  const tasks = await rig.muster('task', 'ls');
  expect(tasks.map(({ holder, attempts }) => `${holder} ${attempts}`).sort()).toEqual(['codex 1', 'opencode 1']);
  const heard = (pattern) => rig.model.requests.flatMap(({ prompts }) => prompts.at(-1).match(pattern) ?? []).sort();
  expect(heard(/(?<=^\[Task \d from the agent lead\] )\w+/m)).toEqual(['Paint', 'Sand']);
  expect(heard(/(?<=\[Result of task \d from the agent \w+\] .*last words: )\w+/)).toEqual(['Painted', 'Sanded']);

  await part(page, 'Family');
  await see(page.getByRole('list', { name: 'Family tree' }).getByRole('listitem')).toHaveText([
    /^lead/,
    /^codex/,
    /^opencode/,
  ]);
  await see(page.getByRole('list', { name: 'Messages in the family' }).getByRole('listitem')).toHaveCount(4);
});

test('the user starts a team and an agent file, posts, broadcasts, pauses and stops', async ({ rig, ui }) => {
  const { page, button, row } = ui;
  const dialog = page.getByRole('dialog');
  await rig.muster('add', rig.shop, '--trust');
  await button('Team').click();
  await button('New team').click();
  await button('Write the example into .muster/').click();
  await see(dialog).toContainText('"Accepts edits" for builder');
  await button('Start').click();
  await see(page.getByRole('list', { name: 'Family tree' }).getByRole('listitem')).toHaveCount(3);

  await part(page, 'Channels');
  await page
    .getByRole('textbox', { name: 'Post to #feature' })
    .fill(rig.model.script('@reviewer <b>ready?</b>', [{ text: 'Ready.' }]));
  await button('Post').click();
  await see(page.getByRole('list', { name: 'Posts in #feature' }).getByRole('listitem')).toHaveText([
    /<b>ready\?<\/b>/,
    /^reviewer.*Ready\./,
  ]);

  const held = gate();
  await part(page, 'Broadcast');
  await page.getByRole('checkbox', { name: 'reviewer' }).check();
  await page.getByRole('textbox', { name: 'Message to all' }).fill(rig.model.script('Look again', [{ gate: held }]));
  await button('Send to 1').click();
  await held.reached;
  await button('Pause all').click();
  await see(row('reviewer')).toContainText('Paused');
  await button('Everything is paused. Resume').click();
  await see(row('reviewer')).toContainText('Unchanged');

  await button('New agent').click();
  await dialog.getByLabel('Agent file').selectOption('builder');
  await see(dialog.getByLabel('Permissions', { exact: true })).toHaveValue('edits');
  await button('Start').click();
  await see(row('builder-2')).toContainText('builder');

  await row('lead').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Team rules of the agent' }).click();
  await dialog.getByLabel('Messages outside the family').selectOption('closed');
  await button('Save').click();
  await see(dialog).toBeHidden();
  expect(await rig.muster('policy', 'lead')).toEqual({ messaging: 'closed', starting: 'approval-required' });

  await row('lead').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Stop agent' }).click();
  await button('Stop the family').click();
  for (const name of ['lead', 'builder', 'reviewer']) await see(row(name)).toHaveAttribute('data-status', 'asleep');
  await see(row('builder-2')).toHaveAttribute('data-status', 'idle');
});

test('a task goes to the workspace that is chosen, and the board shows how it ended and how to go on', async ({
  rig,
  ui,
}) => {
  const { page, button } = ui;
  await ui.call('preferences.set', SCRIPTED);
  for (const [name, cwd] of [
    ['near', rig.shop],
    ['far', rig.repository('barn')],
  ]) {
    await ui.call('workspace.add', { path: cwd, trust: true });
    await ui.call('agent.start', { name, provider: 'scripted', cwd, role: 'builder' });
  }
  await ui.call('agent.stop', { agent: 'far' });
  await button('Team').click();
  await part(page, 'Tasks');
  const panel = page.getByRole('complementary', { name: 'Team' });
  await panel.getByLabel('Workspace').selectOption('barn');
  await panel.getByRole('textbox', { name: 'New task' }).fill('Raise the roof');
  await button('Add').click();
  await see(page.getByRole('region', { name: 'Waiting' })).toContainText('far has stopped');
  await button('Resume far').click();
  await see(page.getByRole('region', { name: 'Ended' })).toContainText(/barn.*held by far.*ended with no result/);

  await part(page, 'Channels');
  await panel.getByLabel('Workspace').selectOption('barn');
  await panel.getByRole('textbox', { name: 'Post to #general' }).fill('@near, hello');
  await button('Post').click();
  await see(page.getByRole('alert')).toContainText('near was not woken: it is in the workspace shop');
});

test('the dialogs of rules save what they show, and keep a change that was made elsewhere', async ({ rig, ui }) => {
  const { page, button } = ui;
  const dialog = page.getByRole('dialog');
  await ui.call('preferences.set', SCRIPTED);
  await ui.agent('lead', 'scripted');
  await button('Actions for the workspace shop').click();
  await page.getByRole('menuitem', { name: 'Team policy' }).click();
  await dialog.getByLabel('Messages outside the family').selectOption('open');
  await rig.muster('policy', '--cwd', rig.shop, '--starting', 'closed');
  await button('Save').click();
  await see(dialog).toBeHidden();
  expect.soft(await rig.muster('policy', 'lead')).toEqual({ messaging: 'open', starting: 'closed' });

  for (const [channels, publish] of [['general, news'], ['general', 'news'], ['general, plans']]) {
    await ui.row('lead').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Team rules of the agent' }).click();
    await dialog.getByLabel('Reads the channels').fill(channels);
    if (publish) await dialog.getByLabel('May post to').fill(publish);
    const shown = await dialog.getByLabel('May post to').inputValue();
    await button('Save').click();
    await see(dialog).toBeHidden();
    expect((await ui.call('agent.get', { agent: 'lead' })).team.publish.join(', ')).toBe(shown);
  }
});

test('the board tells two workspaces of one name apart, and offers the role of the chosen one', async ({ rig, ui }) => {
  await ui.call('preferences.set', SCRIPTED);
  const other = rig.repository('old/shop');
  for (const [role, cwd] of Object.entries({ cook: rig.shop, painter: other })) {
    await ui.call('workspace.add', { path: cwd, trust: true });
    await ui.call('agent.start', { name: role, provider: 'scripted', cwd, role });
  }
  await ui.button('Team').click();
  await part(ui.page, 'Tasks');
  const panel = ui.page.getByRole('complementary', { name: 'Team' });
  const choice = panel.getByLabel('Workspace');
  await see(choice).toBeVisible();
  const labels = [`shop (${rig.shop})`, `shop (${other})`, 'All workspaces'];
  expect((await choice.getByRole('option').allTextContents()).toSorted()).toEqual(labels.toSorted());
  await choice.selectOption({ label: labels[1] });
  await see(panel.getByLabel('Role')).toHaveValue('painter');
  await photograph(ui.page, 'team-same-names');
});
