// @module-tag full
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { photograph, see, test } from '../rig/window.ts';

const paragraphs = (count) => Array.from({ length: count }, (_, at) => `Paragraph ${at} goes on.`).join('\n\n');

test('a long chat is followed until the user scrolls, and a message or the button returns to its end', async ({
  rig,
  ui,
}) => {
  const { page } = ui;
  const list = ui.chat('a').locator('.entries');
  const toEnd = ui.button('Jump to the end');
  const distance = () =>
    list.evaluate(({ scrollHeight, clientHeight, scrollTop }) => scrollHeight - clientHeight - scrollTop);
  const isAtEnd = async () => {
    await expect.poll(distance).toBeLessThan(2);
    await see(toEnd).toBeHidden();
  };
  /** Resolves once the reply has grown by more than a few lines. */
  const grows = async () => {
    const height = () => list.evaluate(({ scrollHeight }) => scrollHeight);
    const before = await height();
    await expect.poll(height).toBeGreaterThan(before + 100);
  };
  const show = (name) => ui.row(name).getByRole('button').first().click();
  await ui.shell('sh');
  await ui.agent('a', 'claude');
  for (let turn = 0; turn < 12; turn++) {
    const text = rig.model.script(`Chapter ${turn}.`, [{ text: paragraphs(turn % 3 === 0 ? 40 : 1) }]);
    await ui.call('agent.send', { agent: 'a', text });
  }
  await see(list.locator('[data-kind=message]').last()).toContainText('Chapter 11.');
  const midway = gate();
  const text = rig.model.script('Go on', [{ text: `${paragraphs(4000)} midway end`, paceMs: 25, midway }]);
  await ui.call('agent.send', { agent: 'a', text });
  await see(list.locator('[data-kind=live]')).toContainText('Paragraph 30 ');

  for (let round = 0; round < 3; round++) {
    await show('sh');
    await show('a');
    await see(list.locator('[data-kind=live]')).toBeVisible();
    await grows();
    await isAtEnd();
  }

  const dragScrollbar = async () => {
    const { x, y, width, height } = await list.boundingBox();
    await page.mouse.move(x + width - 4, y + height - 24);
    await page.mouse.down();
    // The list draws only the rows in view, so the drag must end within the reply for its growth to show.
    await page.mouse.move(x + width - 4, y + height - 64, { steps: 5 });
    await page.mouse.up();
  };
  const wheel = () => list.hover().then(() => page.mouse.wheel(0, -600));
  for (const scrollUp of [wheel, () => list.press('PageUp'), dragScrollbar]) {
    await scrollUp();
    await see(toEnd).toBeVisible();
    await grows();
    await see(list.locator('[data-kind=live]')).toBeInViewport();
    expect(await distance()).toBeGreaterThan(100);
    await photograph(page, 'scrolled-up');
    await toEnd.click();
    await grows();
    await isAtEnd();
  }

  await wheel();
  await see(toEnd).toBeVisible();
  await ui.box('a').fill('Enough');
  await ui.box('a').press('Alt+Enter');
  await see(list.locator('[data-kind=said]').last()).toHaveText('ok');
  await isAtEnd();
  await wheel();
  await expect.poll(distance).toBeGreaterThan(500);
  await page.mouse.wheel(0, 5000);
  await isAtEnd();
});
