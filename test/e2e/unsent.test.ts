// What is half typed is there on return.
// @module-tag full
import { once } from 'node:events';
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { kill } from '../rig/rig.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { QUESTIONS } from '../rig/steps.ts';
import { photograph, see, test } from '../rig/window.ts';

const show = (ui, name) => ui.row(name).getByRole('button').first().click();

async function act({ page }, label) {
  await page.keyboard.press('Control+Shift+P');
  await page
    .getByRole('option', { name: new RegExp(`^${label}[^,]*$`) })
    .first()
    .click();
}

async function teamPart({ page, button }, name) {
  const panel = page.getByRole('complementary', { name: 'Team' });
  if (!(await panel.isVisible())) await button('Team').click();
  await panel.getByText(name, { exact: true }).first().click();
}

/** How each form is opened, and the label of its text. */
const FORMS = [
  [(ui) => ui.button('New agent').click(), 'Task'],
  [(ui) => act(ui, 'New race'), 'Task'],
  [(ui) => act(ui, 'New team'), /^Task for/],
  [(ui) => act(ui, 'Hand '), 'Brief'],
  [(ui) => teamPart(ui, 'Tasks'), 'New task'],
  [(ui) => teamPart(ui, 'Channels'), /^Post to/],
  [(ui) => teamPart(ui, 'Broadcast'), 'Message to all that are ticked'],
];

test('forms and answers outlast Esc, another tab, a reload and a crash, and variables do not', async ({
  rig,
  openApp,
}) => {
  let ui = await openApp();
  const field = (name, within = ui.page) => within.getByRole('textbox', { name, exact: true });
  const leave = async () => {
    await ui.page.keyboard.press('Escape');
    await see(ui.page.getByRole('dialog')).toHaveCount(0);
  };
  await ui.agent('b', 'claude', '--prompt', rig.model.script('Make', [{ run: 'touch made' }]));
  await ui.chat('b').getByRole('listitem', { name: 'Request' }).press('r');
  await ui.page.keyboard.type('Use make');
  await ui.agent('a', 'claude', '--prompt', rig.model.script('Paint', [QUESTIONS.claude[1]]));
  const answer = () => field('Your answer to: Which colour?', ui.chat('a'));
  await answer().fill('A warm gr');
  await ui.page.keyboard.press('Escape');
  await show(ui, 'b');
  await see(field('Why, or what to do instead', ui.chat('b'))).toHaveValue('Use make');
  await see(ui.box('b')).toBeFocused();
  await show(ui, 'a');
  await see(answer()).toHaveValue('A warm gr');

  await ui.button('New agent').click();
  await ui.page.getByLabel('Permissions', { exact: true }).selectOption('plan');
  await field('Task').fill('Half');
  await ui.page.getByRole('dialog').getByText('More', { exact: true }).click();
  await field('Environment variables').fill('TOKEN=hunter2');
  await leave();
  for (const [at, [open, label]] of FORMS.entries()) {
    await open(ui);
    await field(label).fill(`Half of ${at}`);
    await leave();
  }
  await ui.button('Settings').click();
  await field('Editor').fill('code --wait');
  await leave();
  await expect.poll(async () => (await ui.call('host.snapshot', {})).preferences.editor).toBe('code --wait');
  await ui.button('Schedules').click();
  await ui.button('New schedule').click();
  await field('Prompt').fill('Triage the');
  await ui.page.reload();
  await ui.button('Schedules').click();
  await see(field('Prompt')).toHaveValue('Triage the');
  await field('Name').fill('triage');
  const stored = async () => JSON.stringify((await ui.call('host.snapshot', {})).ui);
  await expect.poll(stored).toContain('"triage"');
  expect(await stored()).not.toContain('hunter2');

  const main = ui.app.process();
  kill([main.pid]);
  await once(main, 'exit');
  ui = await openApp();
  await see(answer()).toHaveValue('A warm gr');
  for (const [at, [open, label]] of FORMS.entries()) {
    await open(ui);
    await see(field(label)).toHaveValue(`Half of ${at}`);
    await leave();
  }

  await answer().fill('A warm grey');
  await ui.chat('a').getByRole('button', { name: 'Answer' }).click();
  await expect.poll(() => rig.model.lastRequest()).toContain('A warm grey');
  await ui.button('Schedules').click();
  await ui.button('Save the schedule').click();
  await see(ui.row('Schedule triage')).toContainText('Triage the');
  await ui.button('New schedule').click();
  await see(field('Prompt')).toHaveValue('');
  await leave();
  await ui.button('New agent').click();
  await see(ui.page.getByLabel('Permissions', { exact: true })).toHaveValue('plan');
  await ui.page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
  await ui.button('New agent').click();
  await see(field('Task')).toHaveValue('');
  expect(await stored()).not.toMatch(/warm|Triage|Half of 0/);
});

test('a queued message waits for its edit, which outlasts Esc, another tab and a reload', async ({ rig, ui }) => {
  const { page } = ui;
  const [first, second] = [gate(), gate()];
  const queue = page.getByRole('region', { name: 'Queue' });
  const editor = page.getByLabel('Queued message');
  const heard = () => rig.model.requests.map(({ prompts }) => prompts.at(-1));
  const edit = async (text) => {
    await ui.button('Edit').first().click();
    await see(editor).toBeFocused();
    await editor.fill(text);
  };
  await ui.shell('sh');
  await ui.agent('a', 'codex', '--prompt', rig.model.script('Work', [{ gate: first }]));
  await first.reached;
  for (const text of ['Old words', 'Next', 'Last']) await rig.muster('send', 'a', text);
  await edit('New wo');
  first.open();
  await see(page.locator('[data-kind=turn]')).toHaveCount(1);
  await editor.press('Escape');
  await see(ui.box('a')).toBeFocused();
  await show(ui, 'sh');
  await show(ui, 'a');
  await see(editor).toHaveValue('New wo');
  await page.reload();
  await see(editor).toHaveValue('New wo');
  await see(queue).toContainText('This message waits until you save or cancel your edit.');
  await photograph(page, 'held-message');
  expect(heard()).toEqual(['Work']);

  await editor.fill(rig.model.script('New words', [{ gate: second }]));
  await ui.button('Save').click();
  await second.reached;
  await edit('Given up');
  await ui.button('Cancel').click();
  await see(queue.getByRole('listitem')).toHaveText([/Next/, /Last/]);
  await edit('Dropped elsewhere');
  const { queue: waiting } = await rig.muster('status', 'a');
  await ui.call('queue.drop', { agent: 'a', id: waiting[0].id });
  await see(ui.box('a')).toHaveValue('Dropped elsewhere');
  second.open();
  await expect.poll(heard).toEqual(['Work', 'New words', 'Last']);
});

test('a kept form keeps where it is to go, and undoes nothing that changed since', async ({ rig, ui }) => {
  const { page } = ui;
  const field = (name) => page.getByRole('textbox', { name, exact: true });
  const blog = rig.repository('blog');
  const builder = ['--role', 'builder', '--mode', 'edits', '--channels', 'general,review'];
  await ui.agent('shopper', 'claude', ...builder);
  await rig.muster('add', blog, '--trust');
  await rig.muster('start', 'blogger', '--provider', 'claude', '--cwd', blog, '--view', 'chat', ...builder);
  await teamPart(ui, 'Channels');
  await page.getByLabel('Channel', { exact: true }).selectOption('review');
  await field('Post to #review').fill('Half a post');
  await teamPart(ui, 'Tasks');
  await field('New task').fill(rig.model.script('Lay a brick', [{ run: 'touch brick' }]));
  await show(ui, 'blogger');
  await teamPart(ui, 'Channels');
  await see(field('Post to #review')).toHaveValue('Half a post');
  await teamPart(ui, 'Tasks');
  await field('New task').press('Enter');
  await expect.poll(() => rig.read('shop/brick')).toBe('');

  async function typeRole(role) {
    await ui.row('blogger').click({ button: 'right' });
    await page.getByRole('menuitem', { name: /Team rules/ }).click();
    await page.getByRole('dialog').getByLabel('Role').fill(role);
  }
  await ui.call('agent.arrange', { agent: 'blogger', messaging: 'open' });
  await typeRole('writ');
  await page.keyboard.press('Escape');
  await ui.call('agent.arrange', { agent: 'blogger', messaging: 'closed', limits: { cost: 5 } });
  await typeRole('writer');
  await ui.button('Save').click();
  await expect
    .poll(() => ui.call('agent.get', { agent: 'blogger' }))
    .toMatchObject({ role: 'writer', team: { ownPolicy: { messaging: 'closed' }, limits: { cost: 5 } } });
});

test('an answer to a withdrawn question goes to the composer, and a started task is not offered again', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  await ui.agent('a', 'claude', '--prompt', rig.model.script('Paint', [QUESTIONS.claude[1]]));
  await see(ui.chat('a').getByText('waiting for you')).toBeVisible();
  await ui.chat('a').getByRole('textbox', { name: 'Your answer to: Which colour?' }).fill('A careful answer');
  await ui.call('team.pause', { isPaused: true });
  await see(ui.box('a')).toHaveValue('A careful answer');

  const task = page.getByRole('textbox', { name: 'Task', exact: true });
  rig.git(rig.shop, 'branch', 'other');
  await ui.button('New agent').click();
  // Enter sends the start at once only when the form has its branches.
  await see(page.getByLabel('Base', { exact: true })).toContainText('other');
  await page.getByLabel('View', { exact: true }).selectOption('chat');
  await task.fill('Reloaded half way');
  await task.press('Enter');
  await page.reload();
  await expect.poll(() => rig.model.lastRequest()).toContain('Reloaded half way');
  await ui.button('New agent').click();
  await see(task).toHaveValue('');
});

test('a key pressed before the brief has loaded does not replace it', async ({ rig, ui }) => {
  const brief = ui.page.getByRole('textbox', { name: 'Brief', exact: true });
  await ui.agent('a', 'codex', '--prompt', 'Build the gate');
  await rig.muster('wait', 'a', '--until', 'idle');
  const release = await ui.holdCalls('agent.brief');
  await act(ui, 'Hand ');
  await brief.press('x');
  await release();
  await see(brief).toHaveValue(/Build the gate/);
  await brief.fill('Finish the gate');
  await see(brief).toHaveValue('Finish the gate');
});

test('a draft outlasts a reload that comes before the host has saved it', async ({ rig, ui }) => {
  const stored = async () => (await ui.call('composer.read', { agent: 'a' })).draft.text;
  await ui.shell('sh');
  await ui.agent('a', 'codex');
  await rig.muster('wait', 'a');
  const release = await ui.holdCalls('composer.save');
  await ui.box('a').fill('A long thought');
  await show(ui, 'sh');
  await see(ui.terminal('sh')).toBeVisible();
  await ui.page.reload();
  await see(ui.terminal('sh')).toBeVisible();
  expect(await stored()).toBe('');
  // The host refuses the calls of the page that is gone.
  await release();
  await expect.poll(stored).toBe('A long thought');
  await show(ui, 'a');
  await see(ui.box('a')).toHaveValue('A long thought');
});

test('searches, a new name, a role and a comment outlast Esc, another tab and a restart', async ({ rig, openApp }) => {
  let ui = await openApp();
  const field = (name) => ui.page.getByLabel(name, { exact: true });
  const press = (key) => ui.page.keyboard.press(key);
  await ui.call('preferences.set', SCRIPTED);
  await ui.agent('a', 'scripted', '--worktree', '--prompt', '$ echo one > one.txt');
  await ui.button('Review').click();
  await ui.button('Comment on line 1').click();
  await field('Your comment on line 1').fill('Why on');
  await press('Escape');

  await show(ui, 'a');
  await see(ui.box('a')).toBeFocused();
  await press('Control+Shift+F');
  await field('Search the transcript').fill('ech');
  await press('Escape');
  await see(field('Search the transcript')).toHaveCount(0);
  await see(ui.box('a')).toBeFocused();
  await press('Control+Shift+F');
  await see(field('Search the transcript')).toHaveValue('ech');
  await see(field('Search the transcript')).toBeFocused();

  await ui.shell('sh');
  await press('Control+Shift+F');
  await field('Find in the terminal').fill('sho');
  await press('Escape');
  await act(ui, 'Rename agent');
  await field('Name').fill('new-na');
  await press('Escape');
  await teamPart(ui, 'Tasks');
  await field('Role').fill('build');
  await teamPart(ui, 'Family');
  await teamPart(ui, 'Tasks');
  await see(field('Role')).toHaveValue('build');
  await field('New task').fill('Raise the');

  await expect.poll(async () => JSON.stringify((await ui.call('host.snapshot', {})).ui)).toContain('Raise the');
  await Promise.all([ui.app.waitForEvent('close'), rig.muster('quit')]);
  ui = await openApp();
  await see(field('New task')).toHaveValue('Raise the');
  await show(ui, 'sh');
  await see(ui.terminal('sh')).toContainText('shop');
  await press('Control+Shift+F');
  await see(field('Find in the terminal')).toHaveValue('sho');
  await see(ui.page.locator('.find-bar')).toContainText(/\d of \d/);
  await act(ui, 'Rename agent');
  await see(field('Name')).toHaveValue('new-na');
  await ui.button('Cancel').click();
  await show(ui, 'a');
  await see(field('Search the transcript')).toHaveValue('ech');
  await see(ui.box('a')).toBeFocused();
  await ui.page.getByRole('tab', { name: 'Review: a' }).click();
  await see(field('Your comment on line 1')).toHaveValue('Why on');
});

test("the side panel's search outlasts Esc and another tab", async ({ ui }) => {
  const search = ui.page.getByLabel('Search the transcript');
  await ui.shell('sh');
  await ui.agent('a', 'codex', '--view', 'terminal');
  await search.fill('ech');
  await search.press('Escape');
  await see(search).toHaveValue('ech');
  await search.fill('echo');
  await show(ui, 'sh');
  await see(search).toHaveCount(0);
  await show(ui, 'a');
  await see(search).toHaveValue('echo');
});
