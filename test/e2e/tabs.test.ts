import { expect } from 'vitest';
import { CHANNELS } from '../../shared/contract/desktop/channels.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { photograph, see, test } from '../rig/window.ts';

const region = ({ page }, name) => page.getByRole('region', { name, exact: true });

const seePanes = (ui, ...panes) =>
  expect
    .poll(() =>
      ui.page
        .getByRole('tablist')
        .evaluateAll((lists) => lists.map((list) => [...list.children].map((tab) => tab.textContent))),
    )
    .toEqual(panes);

async function fromPalette({ page }, name) {
  await page.keyboard.press('Control+Shift+P');
  await page.getByRole('option', { name }).click();
}

/** Gives the page events as if they came from the host. */
const sendEvents = ({ app }, events) =>
  app.evaluate(
    ({ BrowserWindow }, [channel, all]) => {
      for (const event of all) BrowserWindow.getAllWindows()[0].webContents.send(channel, event);
    },
    [CHANNELS.event, events],
  );

async function dragToRightHalf(source, pane) {
  const { width, height } = await pane.boundingBox();
  await source.dragTo(pane, { targetPosition: { x: width * 0.75, y: height / 2 } });
}

test('each kind of tab opens, splits beside an agent, survives a restart and closes with its subject', async ({
  rig,
  openApp,
}) => {
  let ui = await openApp();
  const press = (key) => ui.page.keyboard.press(`Control+Shift+${key}`);
  const tab = (name) => ui.page.getByRole('tab', { name, exact: true });
  await ui.call('preferences.set', SCRIPTED);
  await ui.call('workspace.add', { path: rig.shop, trust: true });
  const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
  // The two trees differ, or the agents would share one run of the check.
  const prompt = '$ echo "export const total = $$;" > cart.js';
  const racers = await ui.call('race.start', {
    name: 'cart',
    cwd: rig.shop,
    entrants,
    prompt,
    check: 'echo all good',
    mode: 'edits',
  });
  for (const { id } of racers) await ui.call('agent.wait', { agent: id, until: ['idle'] });
  await ui.call('agent.rename', { agent: racers[0].id, name: 'a' });
  await expect.poll(async () => (await ui.call('agent.get', { agent: 'a' })).jobs).toMatchObject([{ state: 'passed' }]);
  await ui.row('a').getByRole('button').first().click();
  await see(ui.button('Review')).toBeEnabled();

  for (const [title, open, view, text] of [
    ['Review: a', () => press('G'), 'Review of a', 'export const total'],
    ['Output: a', () => fromPalette(ui, 'Show the output of its jobs'), 'Jobs of a', '$ echo all good'],
    ['Board', () => press('A'), 'Board', '2 agents'],
    ['History', () => press('K'), 'History', 'No sessions'],
    ['Race: cart', () => ui.button('Compare').last().click(), 'The race “cart”', 'export const total'],
  ]) {
    await open();
    await see(region(ui, view)).toContainText(text);
    await see(region(ui, `Pane of ${title}`).locator('.pane-body:focus-within')).toBeVisible();
    await see(ui.chat('a')).toBeHidden();
    await photograph(ui.page, `tab-${title.split(':')[0]}`);
    await press('D');
    await seePanes(ui, ['a'], [title]);
    await see(region(ui, view)).toContainText(text);
    await see(ui.page.getByRole('complementary', { name: 'Changes of a' })).toBeVisible();
    await photograph(ui.page, `tab-${title.split(':')[0]}-split`);
    await press('W');
    await seePanes(ui, ['a']);
    await see(ui.box('a')).toBeFocused();
  }

  await press('K');
  await ui.page.getByLabel('Search every transcript').fill('cart');
  await press('A');
  await see(region(ui, 'Board')).toBeFocused();
  await ui.page.keyboard.press('Escape');
  await see(ui.page.getByLabel('Search every transcript')).toHaveValue('cart');
  await press('BracketLeft');
  await press('G');
  await dragToRightHalf(tab('Review: a'), region(ui, 'Review of a'));
  await press('Y');
  await seePanes(ui, ['a', 'History'], ['Review: a'], ['Team']);
  await see(ui.page.getByRole('complementary')).toHaveAccessibleName('Team');
  await photograph(ui.page, 'tab-Team-split');

  const savedLayout = async () => (await ui.call('host.snapshot', {})).ui.layout;
  await expect.poll(savedLayout).toMatchObject({ panes: { length: 3 } });
  const layout = await savedLayout();
  const unknown = { kind: 'of-a-later-version', id: '' };
  layout.panes[0].tabs.push({ kind: 'standings', id: 'cart' }, { kind: 'review', id: 'removed' });
  layout.panes.unshift({ id: 99, tabs: [unknown], active: unknown });
  await ui.call('ui.save', { key: 'layout', value: layout });
  await Promise.all([ui.app.waitForEvent('close'), rig.muster('quit')]);
  ui = await openApp();
  await seePanes(ui, ['a', 'History', 'Race: cart'], ['Review: a'], ['Team']);
  await see(region(ui, 'Review of a')).toContainText('export const total');
  await see(ui.page.getByRole('alert')).toHaveCount(0);

  for (const { id } of racers) await ui.call('agent.remove', { agent: id, confirmed: true });
  await seePanes(ui, ['History'], ['Team']);
  await see(ui.page.locator('.pane:focus-within')).toHaveCount(1);
});

test('a roster of 1,000 agents mounts few rows, and works by keyboard, screen reader and drag', async ({ rig, ui }) => {
  const { page } = ui;
  await ui.shell('first');
  const barn = await ui.call('workspace.add', { path: rig.repository('barn'), trust: true });
  // The page is told of agents that the host does not have, since starting this many would take minutes.
  const first = await ui.call('agent.get', { agent: 'first' });
  const copies = Array.from({ length: 998 }, (_, index) => {
    const name = `agent-${index + 2}`;
    return {
      type: 'agent',
      agent: { ...first, id: name, name, workspaceId: index < 499 ? first.workspaceId : barn.id },
    };
  });
  await sendEvents(ui, copies);
  await ui.call('agent.start', { name: 'last', provider: 'shell', cwd: barn.path });
  const button = (name) => ui.row(name).getByRole('button').first();
  const seeFocused = async (name) => {
    await see(button(name)).toBeFocused();
    await see(button(name)).toBeInViewport({ ratio: 0.9 });
    expect(await page.locator('.agent').count()).toBeLessThan(60);
  };
  const press = async (key, times = 1) => {
    for (let count = 0; count < times; count++) await page.keyboard.press(key);
  };
  await see(region(ui, 'Workspace barn').getByRole('list').getByRole('listitem').last()).toHaveAccessibleName('last');
  await see(ui.row('last')).toHaveAttribute('aria-posinset', '500');
  await see(ui.row('last')).toHaveAttribute('aria-setsize', '500');

  await press('Control+Shift+Z', 2);
  await seeFocused('first');
  await press('ArrowDown', 40);
  await seeFocused('agent-41');
  // Each row has two stops: itself and its menu.
  await press('Tab', 40);
  await seeFocused('agent-61');

  await button('agent-61').hover();
  await page.mouse.wheel(0, 25_000);
  await see(ui.row('agent-555')).toBeAttached();
  await see(ui.row('agent-70')).toHaveCount(0);
  await photograph(page, 'long-roster');
  await press('ArrowUp');
  await seeFocused('agent-60');

  await button('agent-501').focus();
  await press('ArrowUp', 2);
  await seeFocused('agent-499');
  await press('End');
  await seeFocused('last');
  await dragToRightHalf(ui.row('last'), region(ui, 'Pane of first'));
  await seePanes(ui, ['first'], ['last']);
  await press('Control+Shift+BracketLeft');
  await see(button('first')).toBeInViewport({ ratio: 0.9 });
});

test("a mirror's and a remote agent's menus have only what the host accepts for them", async ({ ui }) => {
  await ui.shell('own');
  const own = { ...(await ui.call('agent.get', { agent: 'own' })), provider: 'claude', status: 'working' };
  own.git = { changes: { files: 0, added: 0, removed: 0 } };
  const copy = (name, more) => ({ type: 'agent', agent: { ...own, id: name, name, ...more } });
  const peer = (name, may) => ({ name, isOnline: true, access: { may, mode: 'ask' }, workspaces: [] });
  const peers = [peer('open', ['look', 'send', 'stop']), peer('shut', ['look']), peer('bot@guest', [])];
  await sendEvents(ui, [
    { type: 'mesh', mesh: { name: 'here', space: 'muster', peers } },
    copy('outside', { mirror: { takesMessages: false } }),
    ...['open', 'shut', 'guest'].map((host) => copy(`bot@${host}`, { host, workspaceId: `shop@${host}` })),
  ]);
  for (const [name, items] of Object.entries({
    outside: [
      'Rename agent',
      'Change the title',
      'Mute agent',
      'Stop agent',
      'Continue in Muster',
      'Export the transcript',
      'Remove agent',
    ],
    'bot@open': [/^Review changes/, 'Mute agent', /^Interrupt agent/, 'Stop agent'],
    'bot@shut': [/^Review changes/, 'Mute agent'],
    'bot@guest': ['Mute agent'],
  })) {
    await ui.row(name).click({ button: 'right' });
    await see(ui.page.getByRole('menuitem')).toHaveText(items);
    await ui.page.keyboard.press('Escape');
    await see(ui.page.getByRole('menu')).toHaveCount(0);
  }
});

test("a remote agent's banners, requests and changes offer only what its host accepts", async ({ ui }) => {
  await ui.shell('own');
  const changes = { files: 1, added: 1, removed: 0 };
  const pullRequest = { number: 7, url: 'https://example.com/7', state: 'open', checks: [], comments: 0 };
  const request = { id: 'r', kind: 'approval', title: 'Wants to run', summary: 'make', command: 'make', at: 1 };
  const agent = {
    ...(await ui.call('agent.get', { agent: 'own' })),
    id: 'bot@far',
    name: 'bot@far',
    host: 'far',
    workspaceId: 'shop@far',
    provider: 'claude',
    view: 'chat',
    status: 'blocked',
    requests: [{ ...request, sessionScope: 'make' }],
    pending: { model: 'other' },
    queued: 1,
    queue: [{ id: 'q', excerpt: 'Next' }],
    queuedReason: 'Paused',
    isQueuePaused: true,
    race: 'cart',
    git: { base: 'main', behind: 2, worktree: { path: '/far', isGone: false }, changes, pullRequest },
  };
  const access = { may: ['look', 'send', 'answer'], mode: 'ask' };
  await sendEvents(ui, [
    {
      type: 'mesh',
      mesh: { name: 'here', space: 'muster', peers: [{ name: 'far', isOnline: true, access, workspaces: [] }] },
    },
    { type: 'agent', agent },
  ]);
  await ui.row('bot@far').getByRole('button').first().click();
  const panel = ui.page.getByRole('complementary');
  await see(panel).toContainText('2 commits behind main');
  await see(panel.getByRole('button')).toHaveText(['against main', 'Open', 'Review', 'Bring it here']);
  await see(ui.chat('bot@far').locator('.others button')).toHaveText([
    /^Allow for this session/,
    /^Deny with a reason/,
  ]);
  await see(ui.page.locator('.banner button')).toHaveText(['Interrupt and switch now']);
  await see(region(ui, 'Queue')).toContainText('Paused');
  await see(ui.button('Resume the queue')).toHaveCount(0);
});

test("a failed send, a dismissed warning and a race's chosen file outlast another tab", async ({ rig, ui }) => {
  const { page } = ui;
  const show = async (name) => {
    await ui.row(name).getByRole('button').first().click();
    await see(ui.box(name)).toBeFocused();
  };
  await ui.call('preferences.set', SCRIPTED);
  await ui.call('workspace.add', { path: rig.shop, trust: true });
  for (const name of ['a', 'b'])
    await ui.call('agent.start', { name, provider: 'scripted', cwd: rig.shop, mode: 'edits' });
  await ui.call('composer.save', { agent: 'a', draft: { text: 'Read it', attachments: [`${rig.shop}/gone.txt`] } });
  const warning = page.getByRole('status').filter({ hasText: 'It shares its folder' });
  await show('a');
  await warning.getByRole('button', { name: 'Dismiss' }).click();
  await ui.button('Send').click();
  await see(ui.chat('a').getByRole('alert')).toContainText('cannot be attached');
  await show('b');
  await see(warning).toBeVisible();
  await see(ui.chat('b').getByRole('alert')).toHaveCount(0);
  await show('a');
  await see(ui.chat('a').getByRole('alert')).toContainText('cannot be attached');
  await see(warning).toHaveCount(0);

  const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
  const prompt = '$ echo one > one.txt; echo two > two.txt';
  const [racer] = await ui.call('race.start', { name: 'cart', cwd: rig.shop, entrants, prompt, mode: 'edits' });
  await ui.call('agent.wait', { agent: racer.id, until: ['idle'] });
  await show(racer.name);
  await fromPalette(ui, 'Compare the race');
  await page.getByLabel('File', { exact: true }).selectOption('two.txt');
  await show('a');
  await page.getByRole('tab', { name: 'Race: cart' }).click();
  await see(page.getByLabel('File', { exact: true })).toHaveValue('two.txt');
});
