// @module-tag full
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { drop } from '../rig/app.ts';
import { pasted } from '../rig/paste.ts';
import { QUICK } from '../rig/tiers.ts';
import { see, test } from '../rig/window.ts';

/** Opens a terminal that turns some modes on and writes all its input to a file. Returns a check of what came next. */
async function recorder(rig, ui, modes = '') {
  await ui.shell('a', `stty raw -echo; printf '\\e[?2004h${modes}ready'; cat > ../typed`);
  let expected = '';
  return (more) => {
    expected += more;
    return expect.poll(() => rig.read('typed')).toBe(expected);
  };
}

async function reload(ui, shown) {
  await ui.page.reload();
  await see(ui.terminal('a')).toContainText(shown);
}

test(
  'control keys, Shift+Enter and composed text reach the program as they should',
  QUICK,
  async ({ rig, desktop, openApp }) => {
    // This layout has a dead key. Otherwise xdotool borrows a key, and may give it back before the app has looked it up.
    desktop.run('setxkbmap', 'us', '-variant', 'intl');
    const ui = await openApp();
    const got = await recorder(rig, ui);
    // Through X, so that Electron's own accelerators would have their turn.
    desktop.run(
      'xdotool',
      'key',
      ...[...'dwkfpblntrq'].map((letter) => `ctrl+${letter}`),
      'alt+b',
      'shift+Return',
      'Return',
    );
    await got('\x04\x17\x0b\x06\x10\x02\x0c\x0e\x14\x12\x11\x1bb\x1b\r\r');
    await see(ui.tabs).toHaveText(['a']);
    await see(ui.page.getByRole('dialog')).toHaveCount(0);

    const session = await ui.page.context().newCDPSession(ui.page);
    await session.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    const shiftEnter = { key: 'Enter', code: 'Enter', modifiers: 8, windowsVirtualKeyCode: 229 };
    await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', ...shiftEnter });
    await session.send('Input.insertText', { text: '日本' });
    await got('日本');
    await session.send('Input.dispatchKeyEvent', { type: 'keyUp', ...shiftEnter });
    desktop.run('xdotool', 'key', 'dead_acute', 'e');
    await got('é');
  },
);

test('after a reload each paste is one whole bracket, and dropped files paste their quoted paths', async ({
  rig,
  ui,
}) => {
  const got = await recorder(rig, ui);
  await reload(ui, 'ready');
  for (const text of ['one\ntwo\nthree', 'a line of twenty ch\n'.repeat(5000)]) {
    await ui.app.evaluate(({ clipboard }, copied) => clipboard.writeText(copied), text);
    await ui.page.keyboard.press('Control+Shift+V');
    await got(pasted(text));
  }
  rig.write('two words.txt', '');
  await drop(ui.page, [join(rig.home, 'two words.txt')], ui.page.locator('.terminal-host'));
  await got(pasted(`'${rig.home}/two words.txt' `));
});

test('a query is answered once, and the mouse mode and cursor come back after a reload', async ({ rig, ui }) => {
  const got = await recorder(rig, ui, '\\e[?1049h\\e[?1000;1006h\\e[5;3H');
  await reload(ui, 'ready');
  await see(ui.terminal('a').locator('> div').nth(4).locator('.xterm-cursor')).toBeVisible();
  await ui.page.locator('.xterm-screen').click({ position: { x: 2, y: 2 } });
  await got('\x1b[<0;1;1M\x1b[<0;1;1m');

  await ui.shell('b', `stty raw -echo; echo ready; read -n1; printf '\\e[?2026$p\\e[6nasked'; cat > ../replies`);
  await ui.page.keyboard.type('x');
  await see(ui.terminal('b')).toContainText('asked');
  await ui.page.keyboard.type('.');
  await expect.poll(() => rig.read('replies')).toMatch(/^\x1b\[\?2026;2\$y\x1b\[\d+;\d+R\.$/);
});

test('10,000 lines of history and an open editor come back after a reload, and can be searched and copied', async ({
  ui,
}) => {
  const { page } = ui;
  await ui.shell('a');
  await page.keyboard.type("seq -f 'line-%g-end' 10000; vim.tiny README.md\n");
  await see(ui.terminal('a')).toContainText('# Shop');
  await reload(ui, '# Shop');
  await page.keyboard.type(':q\n');
  await see(ui.terminal('a')).toContainText('line-10000-end');

  await page.keyboard.press('Control+Shift+F');
  await page.getByLabel('Find in the terminal').fill('line-1-end');
  await see(page.locator('.find-bar')).toContainText('1 of 1');
  await see(ui.terminal('a')).toContainText('line-1-end');
  await page.keyboard.press('Escape');
  await see(page.locator('.xterm-helper-textarea')).toBeFocused();
  await page.keyboard.press('Control+Shift+C');
  await expect.poll(() => ui.app.evaluate(({ clipboard }) => clipboard.readText())).toBe('line-1-end');
});

test('true colour, wide characters and links', async ({ rig, ui }) => {
  await ui.shell('a', `printf '\\e[38;2;1;200;3mgreen\\e[0m\\n日本|\\nabcd|\\nhttps://example.invalid/x\\n'; cat`);
  await see(ui.terminal('a').getByText('green')).toHaveCSS('color', 'rgb(1, 200, 3)');
  const [wide, narrow, link] = await Promise.all(
    [1, 2, 3].map((line) => ui.terminal('a').locator('> div').nth(line).locator('span').last().boundingBox()),
  );
  expect(wide.x + wide.width).toBeCloseTo(narrow.x + narrow.width, 0);
  await ui.page.mouse.move(link.x + 20, link.y + 5);
  await see(ui.page.locator('.terminal-host')).toHaveAttribute('title', 'https://example.invalid/x');
  await ui.page.mouse.click(link.x + 20, link.y + 5);
  await expect.poll(() => rig.read('opened-links')).toBe('https://example.invalid/x\n');
});

test('tabs reorder and split, the program learns its size, and the layout comes back', QUICK, async ({ rig, ui }) => {
  for (const name of ['a', 'b', 'c'])
    await ui.shell(name, 'trap "stty size > ../size" WINCH; echo ready; while :; do read -t 0.1; done');
  await ui.tabs.nth(2).dragTo(ui.tabs.first(), { targetPosition: { x: 4, y: 8 } });
  await see(ui.tabs).toHaveText(['c', 'a', 'b']);
  await ui.page.keyboard.press('Control+Shift+D');
  await see(ui.tabs).toHaveText(['a', 'b', 'c']);
  await expect.poll(() => Number(rig.read('size').split(' ')[1])).toBeLessThan(80);
  await reload(ui, 'ready');
  await see(ui.page.getByRole('tablist')).toHaveText(['ab', 'c']);
});

test('of twenty tabs in a narrow window the active one is in view, and the rest can be reached', async ({
  rig,
  ui,
}) => {
  await rig.muster('add', rig.shop, '--trust');
  await ui.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setSize(720, 480));
  await see(ui.page.getByRole('region', { name: 'Workspace shop' })).toContainText('No agents');
  const active = ui.page.getByRole('tab', { selected: true });
  for (let count = 1; count <= 20; count++) {
    await ui.page.keyboard.press('Control+Shift+T');
    await see(ui.tabs).toHaveCount(count);
  }
  await see(active).toHaveText('shell-20');
  await see(active).toBeInViewport({ ratio: 0.9 });
  await see(ui.tabs.first()).not.toBeInViewport();
  await ui.page.keyboard.press('Control+Shift+BracketRight');
  await see(ui.tabs.first()).toBeInViewport({ ratio: 0.9 });

  await ui.page.keyboard.press('Control+Shift+P');
  await ui.page.keyboard.type('shell-13\n');
  await see(active).toHaveText('shell-13');
  await see(active).toBeInViewport({ ratio: 0.9 });
});

test('a window that is left alone stops animating, though the program asked for a blinking cursor', async ({ ui }) => {
  await ui.shell('a', `printf '\\e]133;C\\a\\e[1 qready'; cat`);
  await see(ui.row('a')).toHaveAttribute('data-status', 'working');
  await see(ui.terminal('a').locator('.xterm-cursor')).toBeVisible();
  const running = () => document.getAnimations().filter(({ playState }) => playState === 'running').length;
  await expect.poll(() => ui.page.evaluate(running)).toBe(0);
});

test('a tab opens with its recent lines, and has the older ones when they are scrolled to or searched', async ({
  ui,
}) => {
  const { page, row, terminal } = ui;
  await ui.shell('long', 'seq -f "line %g." 3000; cat');
  await see(terminal('long')).toContainText('line 3000.');
  await ui.shell('other', 'echo elsewhere; cat');
  await see(terminal('other')).toHaveText(/^\s*elsewhere\s*$/);
  await row('long').getByRole('button').first().click();
  await see(terminal('long')).toContainText('line 3000.');
  const scrollUp = async () => {
    for (let count = 0; count < 5; count++) await page.keyboard.press('Shift+PageUp');
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    return terminal('long').textContent();
  };
  await expect.poll(scrollUp).toMatch(/line 1\d\d\d\./);

  for (const name of ['other', 'long']) await row(name).getByRole('button').first().click();
  await page.keyboard.press('Control+Shift+F');
  await page.getByLabel('Find in the terminal').fill('line 7.');
  await see(terminal('long')).toContainText('line 7.');
});

test('a match stays selected when the search closes just after output', async ({ rig, ui }) => {
  const { page } = ui;
  await ui.shell('a', 'mkfifo ../more; echo needle; cat ../more; cat');
  await see(ui.terminal('a')).toContainText('needle');
  await page.clock.install({ time: 0 });
  await page.keyboard.press('Control+Shift+F');
  await page.getByLabel('Find in the terminal').fill('needle');
  await see(page.locator('.find-bar')).toContainText('1 of 1');

  // Output makes the search look again a moment later. The clock holds that back until the search has closed.
  await page.clock.pauseAt(3_600_000);
  await writeFile(join(rig.shop, '../more'), 'haystack');
  await expect.poll(() => page.clock.runFor(20).then(() => ui.terminal('a').textContent())).toContain('haystack');
  await page.keyboard.press('Escape');
  await see(page.locator('.xterm-helper-textarea')).toBeFocused();
  await page.clock.runFor(1000);
  await page.clock.resume();

  await page.keyboard.press('Control+Shift+C');
  await expect.poll(() => ui.app.evaluate(({ clipboard }) => clipboard.readText())).toBe('needle');
});

// The keeper has to be Electron here: its libuv ends a pty's stream sooner than Node's does.
test('a program that exits right after much output keeps all of it', async ({ rig, ui }) => {
  rig.write('lines', Array.from({ length: 9000 }, (_, at) => `${at} \x1b[32m二\x1b[0m compiled\n`).join(''));
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('start', 'a', '--provider', 'shell', '--cwd', rig.shop, '--', 'cat ~/lines; printf last; exit 3');
  await see(ui.row('a')).toHaveAttribute('data-status', 'exited');
  const { text } = await rig.muster('screen', 'a', '--scrollback');
  expect(text.split('\n')).toEqual([...Array.from({ length: 9000 }, (_, at) => `${at} 二 compiled`), 'last']);
});
