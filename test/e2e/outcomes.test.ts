// What the window says of requests, turns, logins and drafts is what happened.
// @module-tag full
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { PLANS, QUESTIONS } from '../rig/steps.ts';
import { photograph, see, test } from '../rig/window.ts';

test("rows say waiting, denied or rejected with the user's words, and so does the log", async ({ rig, ui }) => {
  const { page } = ui;
  const chat = ui.chat('a');
  const card = chat.getByRole('listitem', { name: 'Request' });
  const refuse = async (reason, button) => {
    await card.press('r');
    await page.keyboard.type(reason);
    await card.getByRole('button', { name: button, exact: true }).click();
  };
  const prompt = rig.model.script('Paint it', [QUESTIONS.claude[1], { run: 'touch made' }]);
  await ui.agent('a', 'claude', '--prompt', prompt);
  await card.getByRole('radio', { name: /^Blue/ }).check();
  await card.getByRole('button', { name: 'Answer' }).click();
  await see(chat.getByRole('region', { name: 'Question' })).toHaveText(/answered.*Which colour\?.*Answer: Blue/);
  const command = chat.locator('[data-kind=tool]').filter({ hasText: 'touch made' });
  await see(command).toHaveText(/^Run\s*touch made\s*waiting for you$/);
  await photograph(page, 'row-waiting');
  await refuse('Use make', 'Deny');
  await see(chat.locator('[data-kind=turn]')).toHaveCount(1);
  await see(command).toHaveText(/^Run\s*touch made\s*denied\s*Reason: Use make$/);
  expect(existsSync(join(rig.shop, 'made'))).toBe(false);

  await ui.call('agent.configure', { agent: 'a', mode: 'plan' });
  await rig.muster('send', 'a', rig.model.script('Plan it', PLANS.claude('Sand, then paint.')));
  const plan = chat.getByRole('region', { name: 'Plan' });
  await see(plan).toContainText('waiting for you');
  await refuse('Prime it first', 'Revise');
  await see(plan).toHaveText(/rejected.*Sand, then paint\..*Reason: Prime it first/);
  await photograph(page, 'row-answers');
  const { stdout } = await rig.run(['log', 'a']);
  expect(stdout).toContain('(question, answered) Which colour?\nAnswer: Blue');
  expect(stdout).toContain('[denied] Run touch made\nReason: Use make');
  expect(stdout).toMatch(/\(plan, rejected\) Sand, then paint\.\s+Reason: Prime it first/);
});

test('a chat names its login, what its CLI skipped, and a turn whose end is unknown', async ({ rig, ui }) => {
  const link = join(rig.home, 'bin/claude');
  const real = realpathSync(link);
  rmSync(link);
  rig.write('bin/claude', `#!/bin/sh\n'${real}' "$@" | sed -u '/"type":"result"/s/.$//'\n`);
  rig.write('shop/.claude/settings.json', '{ "permissions": oops');
  await ui.agent('a', 'claude', '--prompt', 'Hello');
  const pane = ui.page.getByRole('region', { name: 'Pane of a' });
  await see(pane.locator('[data-kind=turn]')).toHaveText(/^Ended, result unknown/);
  await see(pane.locator('.agent-bar')).toContainText(/API key.*ANTHROPIC_API_KEY/);
  await see(pane.getByRole('status')).toContainText(/Claude skipped .*settings\.json/);
  await photograph(ui.page, 'login-and-unknown');
});

test('a switch of view or a stop asks before it loses a draft that cannot be read', async ({ rig, ui }) => {
  const { page } = ui;
  const asking = page.getByRole('dialog', { name: 'Discard the draft in the terminal?' });
  const stash = async (name) => {
    await ui.agent(name, 'claude', '--view', 'terminal');
    await rig.muster('wait', name, '--until', 'idle');
    await ui.call('terminal.keys', { agent: name, text: 'Half a thought' });
    await see(ui.terminal(name)).toContainText('Half a thought');
    // Claude keeps a stashed draft only in its memory.
    await ui.call('terminal.keys', { agent: name, text: '\x13' });
    await see(ui.terminal(name)).toContainText(/stash/i);
  };
  await stash('a');
  await page.getByRole('radio', { name: 'Chat' }).click();
  await see(asking).toContainText('a has a draft in its terminal');
  await photograph(page, 'discard-draft');
  await ui.button('Cancel').click();
  expect(await rig.muster('status', 'a')).toMatchObject({ view: 'terminal', status: 'idle' });
  await page.getByRole('radio', { name: 'Chat' }).click();
  await ui.button('Discard it and switch').click();
  await see(ui.chat('a')).toBeVisible();

  await stash('b');
  await ui.row('b').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Stop agent' }).click();
  await ui.button('Discard it and stop').click();
  await see(ui.row('b')).toHaveAttribute('data-status', 'asleep');
});

test('a schedule whose run failed says so', async ({ rig, ui }) => {
  await rig.muster('add', rig.shop, '--trust');
  const prompt = rig.model.script('Triage', [{ status: 401 }]);
  await ui.call('schedule.add', { name: 'triage', provider: 'codex', cron: '0 9 * * *', prompt, cwd: rig.shop });
  await ui.call('schedule.runNow', { name: 'triage' });
  await ui.button('A scheduled run failed or was missed').click();
  await see(ui.row('Schedule triage').locator('.bad')).toContainText(/failed.*401/);
  await photograph(ui.page, 'schedule-failed');
});
