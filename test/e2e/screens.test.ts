// Visits every screen at the smallest size, in both themes. With PHOTOGRAPHS set to a folder it also saves each.
// @module-tag full
import { AxeBuilder } from '@axe-core/playwright';
import { expect } from 'vitest';
import { reservePort } from '../../electron/platform/ports.ts';
import { gate } from '../rig/model/model.ts';
import { QUESTIONS } from '../rig/steps.ts';
import { photograph, see, test } from '../rig/window.ts';

test('axe finds no serious fault on any screen, and nothing runs off the window', async ({ rig, ui }) => {
  const { app, page } = ui;
  const faults = [];
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setContentSize(900, 600));
  async function inspect(screen) {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
      // Loading axe into the page takes longer than most checks, so it is loaded only once.
      const axeSource = (await page.evaluate(() => 'axe' in window)) ? '/* loaded */' : undefined;
      // A terminal's colours are its program's.
      const { violations } = await new AxeBuilder({ page, axeSource })
        .setLegacyMode()
        .exclude('.xterm-rows')
        .options({ resultTypes: ['violations'] })
        .analyze();
      for (const { id, impact, nodes } of violations)
        if (impact === 'serious' || impact === 'critical')
          faults.push(`${screen}, ${colorScheme}: ${id} at ${nodes[0].target}`);
      await photograph(page, `${screen}-${colorScheme}`);
    }
    const isWide = () =>
      [...document.querySelectorAll('html, dialog, footer, .overview, .history, .standings, .composer')].some(
        (one) => one.scrollWidth > one.clientWidth,
      );
    if (await page.evaluate(isWide)) faults.push(`${screen} is too wide`);
  }
  const act = async (label) => {
    await page.keyboard.press('Control+Shift+P');
    await page.getByRole('option', { name: new RegExp(`^${label}( Ctrl.*)?$`) }).click();
  };
  const visit = async (screen, open, text) => {
    await open();
    await see(page.getByRole('dialog')).toContainText(text);
    await inspect(screen);
    await page.keyboard.press('Escape');
    await see(page.getByRole('dialog')).toHaveCount(0);
  };
  const inWorkspace = (label) => async () => {
    await ui.button('Actions for the workspace shop').click();
    await page.getByRole('menuitem', { name: label }).click();
  };
  const show = (name) => ui.row(name).getByRole('button').first().click();

  await see(page.getByRole('main')).toContainText('Found Claude');
  await inspect('first-run');
  await visit('trust', () => page.getByRole('button', { name: /^shop/ }).click(), 'Trust shop?');
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('team', 'example', rig.shop);
  await inspect('no-agents');
  await visit('new-agent', () => act('New agent'), 'Version');

  const edit = (text) => [
    { run: `echo '${text}' > README.md` },
    { text: `It says **${text}** now.\n\n\`\`\`js\nconst total = sum(items); // All\n\`\`\`` },
  ];
  rig.model.script('Reword', [(heard) => edit(/cache-codex-2/.test(heard) ? 'Two' : 'One')[0], edit('that')[1]]);
  await rig.muster(
    'race',
    'cache',
    '--providers',
    'codex,codex',
    '--prompt',
    'Reword the README',
    '--mode',
    'edits',
    '--view',
    'chat',
    '--cwd',
    rig.shop,
  );
  const [one, two] = (await rig.muster('ps')).map(({ name }) => name);
  for (const name of [one, two]) await rig.muster('wait', name);
  await ui.agent('painter', 'claude', '--prompt', rig.model.script('Paint', [QUESTIONS.claude[1]]));
  await see(ui.row('painter needs you').getByRole('button', { name: /Deny|Decline|Skip/ })).toBeEnabled();
  await inspect('question');
  await rig.muster('interrupt', 'painter');
  const held = gate();
  await ui.agent(
    'totals',
    'claude',
    '--view',
    'terminal',
    '--role',
    'builder',
    '--prompt',
    rig.model.script('Fix', [
      { run: 'touch made', asks: true },
      { text: 'Made', gate: held },
    ]),
  );
  await see(ui.row('totals needs you').getByRole('button', { name: 'Allow', exact: true })).toBeEnabled();
  await see(ui.terminal('totals')).toContainText('touch made');
  await inspect('terminal');
  await act('Show or hide the board');
  await see(ui.row('Card of totals')).toBeVisible();
  await inspect('overview');
  await rig.muster('answer', 'totals', 'allow');
  await visit('quit', () => act('Quit Muster'), /working/);
  held.open();

  const rival = rig.model.script('Rival', [{ run: 'echo Three > README.md' }]);
  await ui.agent('rival', 'codex', '--worktree', '--mode', 'edits', '--prompt', rival);
  await show(one);
  await see(ui.chat(one)).toContainText('Completed');
  await see(page.getByRole('complementary')).toContainText('Will conflict with rival');
  await inspect('chat');
  await ui.button(`Actions for the tab of ${one}`).click();
  await see(page.getByRole('menu')).toBeVisible();
  await inspect('menu');
  await page.keyboard.press('Escape');
  await visit(
    'compare',
    () =>
      page
        .getByRole('complementary')
        .getByRole('button', { name: /^Compare/ })
        .first()
        .click(),
    'README.md',
  );
  await visit('undo', () => act('Undo the last turn'), 'README.md');
  await act('Review changes');
  await see(page.getByRole('region', { name: `Review of ${one}` })).toContainText('# Shop');
  await inspect('review');
  await act('Review changes');

  await rig.muster('post', 'general', 'The schema has changed');
  await rig.muster('task', 'add', 'reviewer', 'Look at the cache');
  await act('Show or hide the Team panel');
  for (const name of ['Family', 'Channels', 'Tasks', 'Broadcast']) {
    await page.getByRole('complementary').getByRole('radio', { name }).check();
    await inspect(`team-${name.toLowerCase()}`);
  }
  await act('Show or hide the Team panel');

  await rig.muster(
    'schedule',
    'add',
    'triage',
    '--cron',
    '0 9 1 1 *',
    '--provider',
    'claude',
    '--prompt',
    'Triage',
    '--cwd',
    rig.shop,
  );
  for (const [screen, label, text] of [
    ['land', 'Land', 'main'],
    ['pull-request', 'Push to a pull request', 'pull request'],
    ['rename', 'Rename agent', one],
    ['remove', 'Remove agent', 'archive'],
    ['rules', 'Team rules of the agent', 'Role'],
    ['hand-over', 'Hand over to another account or provider', 'Reword'],
    ['new-team', 'New team', 'feature'],
    ['new-race', 'New race', 'race'],
    ['providers', 'Providers: accounts, skills and MCP servers', 'MCP'],
    ['usage', 'Usage and limits', 'Turns'],
    ['schedules', 'Schedules', 'triage'],
    ['resources', 'CPU, memory and ports', 'totals'],
    ['settings', 'Settings', 'Appearance'],
    ['no-mesh', 'Other machines: the mesh', 'Join a space'],
  ])
    await visit(screen, () => act(label), text);
  for (const [screen, label, name, text] of [
    ['standings', 'Compare the race', /^The race/, two],
    ['history', 'History and search', /^History$/, 'sessions'],
  ]) {
    await act(label);
    await see(page.getByRole('region', { name })).toContainText(text);
    await inspect(screen);
    await page.keyboard.press('Escape');
    await see(page.getByRole('region', { name })).toHaveCount(0);
  }
  await rig.muster('mesh', 'init', '--name', 'laptop', '--listen', `${await reservePort()}`);
  await rig.muster('mesh', 'invite', 'build');
  await visit('mesh', () => act('Other machines: the mesh'), 'Members');
  await visit('palette', () => page.keyboard.press('Control+Shift+P'), one);
  await visit('policy', inWorkspace('Team policy'), 'Starting');
  await visit('set-up', inWorkspace('Set-up commands'), 'workspace.yml');
  await rig.muster('rm', two, '--yes');
  await visit('archives', inWorkspace('Archives'), two);
  await rig.muster('stop', one);
  await visit('mode', () => ui.button('Permissions…').click(), 'Permissions');
  await inspect('asleep');
  expect(faults).toEqual([]);
});
