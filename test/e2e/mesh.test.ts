// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { meshFixture, startSshd } from '../rig/mesh.ts';
import { relay } from '../rig/network.ts';
import { test as base, doubleClick, see } from '../rig/window.ts';

const test = base.extend(meshFixture);

test("a space is made in the settings, and another host's agent is started, answered, reviewed and landed", async ({
  rig,
  mesh,
  desktop,
  openApp,
}) => {
  await startSshd(rig, 'the-box');
  await rig.muster('add', rig.shop, '--trust');
  const [{ app, page, ...ui }, far] = await Promise.all([openApp(), mesh.host('build')]);
  const clone = join(far.rig.home, 'clone', 'shop');
  far.rig.git(far.rig.home, 'clone', rig.shop, clone);
  await far.call('workspace.add', { path: clone, trust: true });

  await ui.button('Settings').click();
  await ui.button('Set up…').click();
  await page.getByLabel("This host's name").fill('laptop');
  await page.getByLabel('Listen on').fill('0.0.0.0');
  await ui.button('Make it and run the server').click();
  await see(page.getByRole('alert')).toContainText('Beyond loopback the server needs TLS');
  await page.getByLabel('Listen on').fill(`${mesh.port}`);
  await ui.button('Make it and run the server').click();
  await see(page.getByRole('dialog')).toContainText('This host is laptop in the space muster, connected');
  const invitation = join(rig.home, 'invitation');
  await app.evaluate(({ dialog }) => {
    const { promise, resolve } = Promise.withResolvers();
    Object.assign(dialog, { showSaveDialog: () => promise, choose: resolve });
  });
  await page.getByLabel('Invite').fill('build');
  await ui.button('Save an invitation…').click();
  // A click would be ignored until this change is made, and the buttons have to say so.
  await see(ui.button('Stop')).toBeDisabled();
  await app.evaluate(({ dialog }, filePath) => dialog.choose({ filePath }), invitation);
  await see(ui.row('Member build')).toBeVisible();
  const link = await relay(mesh.port);
  mesh.onDispose(link.close);
  await far.call('mesh.join', { invitation, url: `127.0.0.1:${link.port}` });
  const card = ui.row('Peer build');
  await card.getByText('online').click();
  await card.getByLabel('May answer requests').click();
  await far.learns('laptop', 'answer');
  await card.getByLabel('Its terminals are at ssh').fill('the-box');
  await ui.button('Close').click();
  await expect.poll(async () => (await rig.muster('mesh')).ssh).toEqual({ build: 'the-box' });

  await see(page.getByRole('region', { name: 'Host build' })).toContainText('look only');
  await far.allow('laptop', { may: ['start'] });
  await ui.button('Start an agent on build').click();
  const steps = [{ run: 'echo fixed > fix.txt', asks: true }, { text: 'It is fixed' }];
  await page.getByLabel('Task').fill(far.rig.model.script('Fix tax', steps));
  await page.getByLabel('View').selectOption('terminal');
  await ui.button('Start').click();
  const name = 'fix-tax@build';
  await see(ui.row(`${name} needs you`)).toContainText('Answer it on build');
  await see(page.getByRole('alert')).toContainText('build does not let laptop use terminals');
  await far.allow('laptop');
  await see(ui.terminal(name)).toContainText('echo fixed');
  await page.keyboard.press('Control+Shift+W');
  await ui.row(`${name} needs you`).getByRole('button', { name: 'Allow', exact: true }).click();
  await expect
    .poll(desktop.notifications)
    .toContainEqual({ title: `${name} is unchecked`, body: 'Unchecked: The workspace has no check\n“It is fixed”' });

  await ui.row(`Result of ${name}`).getByRole('button').first().click();
  await see(page.getByRole('complementary')).toContainText('It is fixed');
  await ui.box(name).fill(far.rig.model.script('Thanks', [{ text: 'Any time' }]));
  await page.keyboard.press('Enter');
  await see(page.getByRole('complementary')).toContainText('Any time');
  await page.keyboard.press('Control+Shift+G');
  await see(page.getByRole('region', { name: `Review of ${name}` })).toContainText('fixed');
  await ui.button('Bring it here').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Bring it here' }).click();
  await ui.button('Land on main').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Land' }).click();
  await expect.poll(() => existsSync(join(rig.shop, 'fix.txt'))).toBe(true);

  await see(ui.row(name)).toContainText('Unchecked');
  await far.shortenHeartbeat();
  await expect.poll(() => ui.call('agent.get', { agent: name })).not.toHaveProperty('stale');
  link.cut();
  await see(page.getByRole('region', { name: 'Host build' })).toContainText('offline');
  await see(ui.row(name)).toContainText('Offline. Last known: Unchecked');
  await ui.row(name).getByRole('button').first().click();
  link.restore();
  await see(ui.row(name)).toHaveAttribute('data-status', 'idle');
});

test('a double click revokes one member, and a half-typed invitation outlasts Esc', async ({ rig, mesh, ui }) => {
  const { page } = ui;
  await ui.call('mesh.init', { name: 'desk', listen: `${mesh.port}` });
  for (const name of ['one', 'two']) await ui.call('mesh.invite', { name, file: join(rig.home, name) });
  const open = async () => {
    await ui.button('Settings').click();
    await ui.button('Peers and invitations…').click();
  };
  await open();
  await page.getByLabel('Invite').fill('thr');
  await page.keyboard.press('Escape');
  await see(page.getByRole('dialog')).toHaveCount(0);
  await open();
  await see(page.getByLabel('Invite')).toHaveValue('thr');

  const member = ui.row('Member one');
  await doubleClick(member.getByRole('button', { name: 'Revoke', exact: true }), () =>
    see(ui.button('Really revoke')).toBeVisible(),
  );
  await doubleClick(ui.button('Really revoke'), () => see(member).toBeHidden());
  expect((await ui.call('mesh.status', {})).server.spaces[0].members).toEqual(['desk', 'two']);
});
