// @module-tag full

import { execFile } from 'node:child_process';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, inject, onTestFinished } from 'vitest';
import { SETTLE_MS } from '../../electron/features/notifications/pending-notices.ts';
import { NOTE_MS } from '../../renderer/ui/toasts.ts';
import { drop, sandboxFlags } from '../rig/app.ts';
import { isAlive } from '../rig/rig.ts';
import { QUICK } from '../rig/tiers.ts';
import { holdTimers } from '../rig/waiting.ts';
import { see, test } from '../rig/window.ts';

const startCommand = async (rig, name, command) => {
  await rig.muster('add', rig.shop, '--trust');
  return rig.muster('start', name, '--provider', 'shell', '--cwd', rig.shop, '--', command);
};

test('each dropped thing gets its answer', async ({ rig, ui }) => {
  const other = rig.repository('other');
  await drop(ui.page, [join(rig.shop, 'README.md'), rig.shop, other]);
  await see(ui.page.getByText(/README\.md is a file/)).toBeVisible();
  await see(ui.page.getByRole('dialog')).toContainText('Trust shop?');
  await ui.button('Trust folder').click();
  await see(ui.page.getByRole('dialog')).toContainText('Trust other?');
  await ui.button('Not now').click();
  await see(ui.page.getByRole('region', { name: 'Workspace other' })).toContainText('Not trusted');

  await ui.page.evaluate(holdTimers, NOTE_MS);
  await drop(ui.page, [rig.shop]);
  await see(ui.page.getByText(`${rig.shop} is a workspace already.`)).toBeVisible();
  await rig.muster(rig.repository('third'));
  await see(ui.page.getByRole('dialog')).toContainText('Trust third?');
});

test(
  'with the window closed a notice comes as text, and a click after a garbage collection opens its tab',
  QUICK,
  async ({ rig, desktop, ui }) => {
    await startCommand(rig, 'build', `read; printf '\\e]9;<b>a</b> & b\\a'; cat`);
    await ui.closeWindow();
    await rig.muster('keys', 'build', '\r');
    await expect.poll(desktop.displayed).toBe(1);
    await expect
      .poll(desktop.notifications)
      .toEqual([{ title: 'build is done', body: '&lt;b&gt;a&lt;/b&gt; &amp; b' }]);
    await expect.poll(desktop.hasSentIcon).toBe(true);

    await ui.app.evaluate(() => {
      process.getBuiltinModule('v8').setFlagsFromString('--expose-gc');
      process.getBuiltinModule('vm').runInNewContext('gc')();
    });
    const opened = ui.app.waitForEvent('window');
    desktop.clickNotification();
    await see((await opened).getByRole('tab', { selected: true })).toHaveText('build');
  },
);

test('ten agents that end together make one notice', async ({ rig, desktop, ui }) => {
  const work = `printf '\\e]133;C\\a'; read < go; printf '\\e]133;D;0\\a'; cat`;
  desktop.run('mkfifo', `${rig.shop}/go`);
  for (let index = 0; index < 10; index++) await startCommand(rig, `a${index}`, work);
  await see(ui.page.locator('.agent[data-status=working]')).toHaveCount(10);
  // The host's clocks stand still, so that the ten end at one moment however long they take.
  const letNoticesGo = await ui.holdHostTimers(SETTLE_MS);
  await ui.app.evaluate(() => {
    for (const clock of [Date, performance]) {
      const now = clock.now();
      clock.now = () => now;
    }
  });
  const pipe = await open(`${rig.shop}/go`, 'r+');
  await pipe.write('\n'.repeat(10));
  onTestFinished(() => pipe.close());
  await see(ui.page.locator('.agent[data-status=working]')).toHaveCount(0);
  await letNoticesGo();
  await expect.poll(desktop.notifications).toMatchObject([{ title: '10 agents are done' }]);
});

test('the tray shows who needs the user, and its menu opens that tab', async ({ rig, desktop, ui }) => {
  const trayPicture = () =>
    desktop.run('import', '-window', 'root', '-crop', '32x32+1568+968', '-format', '%#', 'info:');
  const pictures = new Set();
  const changed = async () => {
    await expect.poll(() => pictures.has(trayPicture())).toBe(false);
    pictures.add(trayPicture());
  };
  await startCommand(
    rig,
    'asker',
    `for state in working blocked; do read; printf '\\e]7501;state=%s\\a' $state; done; cat`,
  );
  await changed();
  for (const status of ['working', 'blocked']) {
    await rig.muster('keys', 'asker', '\r');
    await see(ui.row('asker')).toHaveAttribute('data-status', status);
    await changed();
  }
  const windows = () => desktop.windows('--name', '').length;
  const before = windows();
  desktop.run('xdotool', 'mousemove', '1584', '984', 'click', '3');
  await expect.poll(windows).toBeGreaterThan(before);
  desktop.run('xdotool', 'key', 'Down', 'Return');
  await see(ui.tabs).toHaveText(['asker']);
});

describe('with no tray', () => {
  test.override({ hasTray: false });

  test('a second launch shows the first window', async ({ rig, ui }) => {
    const { pid } = await startCommand(rig, 'a', 'cat');
    await ui.closeWindow();
    const opened = ui.app.waitForEvent('window');
    await promisify(execFile)(join(inject('packaged'), 'muster'), sandboxFlags, { env: rig.env });
    await see((await opened).getByRole('listitem', { name: 'a' })).toBeVisible();
    expect(isAlive(pid)).toBe(true);
  });
});

test('the app takes over from a host with no window, and quitting asks what to do with its agents', async ({
  rig,
  openApp,
}) => {
  const { pid } = await startCommand(rig, 'a', 'cat');
  for (const [choice, staysAlive] of [
    ['Leave them running', true],
    ['Stop them and quit', false],
  ]) {
    const ui = await openApp();
    await see(ui.row('a')).toContainText('cat');
    const closed = ui.app.waitForEvent('close');
    await ui.page.keyboard.press('Control+Shift+Q');
    await ui
      .button(choice)
      .click({ noWaitAfter: true })
      .catch(() => {});
    await closed;
    expect(isAlive(pid)).toBe(staysAlive);
  }
});

test('an agent is renamed, stopped, run again and removed from the roster', async ({ rig, ui }) => {
  await ui.shell('old');
  const choose = async (name, action) => {
    await ui.row(name).click({ button: 'right' });
    await ui.page.getByRole('menuitem', { name: action }).click();
  };
  await choose('old', 'Rename');
  await ui.page.getByLabel('Name', { exact: true }).fill('new');
  await ui.button('Rename').click();
  await see(ui.tabs).toHaveText(['new']);
  for (const [action, status] of [
    ['Stop', 'exited'],
    ['Resume', 'idle'],
  ]) {
    await choose('new', action);
    await see(ui.row('new')).toHaveAttribute('data-status', status);
  }
  await choose('new', 'Remove');
  await ui.button('Remove').click();
  await see(ui.tabs).toHaveCount(0);
  expect(await rig.muster('ps')).toEqual([]);
});

test("the page is confined, and an agent's words stay text in it", QUICK, async ({ rig, ui }) => {
  const { page, app } = ui;
  const text = `<img src=x onerror="document.title=1"> ![remote](${rig.model.url}/x.png) [file](file:///etc) [site](https://example.invalid/a)`;
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster(
    'start',
    'a',
    '--provider',
    'codex',
    '--cwd',
    rig.shop,
    '--prompt',
    rig.model.script('Hi', [{ text }]),
  );
  await ui.row('a').click();
  const reply = page.locator('.entry[data-kind=said]');
  await reply.getByRole('link', { name: 'site' }).click();
  await see(reply).toContainText('<img src=x');
  await see(reply.locator('img, a[href^=file]')).toHaveCount(0);
  await expect.poll(() => rig.read('opened-links')).toBe('https://example.invalid/a\n');

  const tried = await page.evaluate(async (url) => {
    const script = Object.assign(document.createElement('script'), { textContent: 'window.ran = true' });
    document.body.append(script);
    const replies = [
      muster.desktop('openLink', { url: 'file:///etc/passwd' }),
      muster.desktop('constructor', {}),
      muster.call('agent.stop', { agent: 5 }),
      muster.call('toString', {}),
    ];
    return {
      reach: [typeof require, typeof process, typeof window.ran, window.open(url)],
      fetched: await fetch(url, { mode: 'no-cors' }).then(
        () => true,
        () => false,
      ),
      errors: (await Promise.all(replies)).map(({ error }) => error.code),
    };
  }, rig.model.url);
  expect(tried).toEqual({
    reach: ['undefined', 'undefined', 'undefined', null],
    fetched: false,
    errors: ['forbidden', 'invalid', 'invalid', 'unsupported'],
  });
  const wasPrevented = app.evaluate(
    ({ webContents }) =>
      new Promise((resolve) => {
        const [contents] = webContents.getAllWebContents();
        contents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
        contents.executeJavaScript('location.href = "muster://app/other.html"');
      }),
  );
  expect(await wasPrevented).toBe(true);
  const preferences = await app.evaluate(({ webContents }) =>
    webContents.getAllWebContents()[0].getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
});
