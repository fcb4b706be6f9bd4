// "Always allow here" with patterns, judged by what the real CLIs then run.
// @module-tag full
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { configure } from '../rig/codex.ts';
import { SETUPS } from '../rig/core.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';
import { test } from '../rig/work.ts';

const tags = (rig, folder = rig.shop) => rig.git(folder, 'tag').split('\n').filter(Boolean);
const steps = (...commands) => commands.map((run) => ({ run, asks: true }));

async function allow(core, rig, pattern) {
  const { id: workspaceId } = await core.call('workspace.add', { path: rig.shop, trust: true });
  await core.call('grant.add', { workspaceId, pattern });
}

/** Denies each request of the turn, and returns them. */
async function denyAll(core, prompt) {
  const denied = [];
  await core.send('a', prompt);
  for (;;) {
    const { requests, status } = await core.wait('a', 'blocked', 'idle');
    if (status === 'idle') return denied;
    denied.push(requests[0]);
    await core.answer('a', 'deny', { requestId: requests[0].id });
  }
}

/** Each CLI's own way to forbid `git tag secret`. Pi has no rules, so its user has an extension. */
function forbidSecretTag(rig) {
  rig.write('.claude/settings.json', JSON.stringify({ permissions: { deny: ['Bash(git tag secret *)'] } }));
  rig.write('.codex/rules/default.rules', 'prefix_rule(pattern = ["git", "tag", "secret"], decision = "forbidden")\n');
  const openCode = '.config/opencode/opencode.json';
  const permission = { bash: { '*': 'allow', 'git tag secret *': 'deny' } };
  rig.write(openCode, JSON.stringify({ ...JSON.parse(rig.read(openCode)), permission }));
  rig.write(
    '.pi/agent/extensions/forbid.js',
    `export default (pi) => pi.on('tool_call', ({ input }) => (/secret/.test(input.command) ? { block: true } : undefined));`,
  );
}

someQuick(
  test,
  [...SETUPS, { provider: 'pi', view: 'chat' }],
  ({ provider, view }) => provider === 'codex' && view === 'chat',
)(
  "$provider in the $view view runs what a pattern covers, asks about the rest, and obeys the user's deny rule",
  async ({ provider, view }, { rig, core }) => {
    forbidSecretTag(rig);
    await core.start('a', provider, { view });
    const covered = steps(
      'git tag one',
      `git tag two -m "it's \\"2\\"" && git tag three`,
      'git tag secret',
      'git tag four; git tag secret',
    );
    await core.send('a', rig.model.script('Tag', covered));
    await core.wait('a', 'blocked');
    await core.answer('a', 'allow', { scope: 'always', patterns: ['git tag *'] });
    await core.wait('a', 'idle');
    expect(tags(rig)).toEqual(['one', 'three', 'two']);
    expect(core.statuses('a').filter((status) => status === 'blocked')).toHaveLength(1);
    expect((await core.approvals('a')).slice(0, 2)).toEqual([
      { state: 'allowed' },
      { state: 'allowed', allowedBy: ['git tag *'] },
    ]);

    for (const command of ['git tag five && touch made', 'git tag "$(touch made)six"', 'git tag seven > made'])
      expect(await denyAll(core, rig.model.script(`Try ${command}`, steps(command)))).toMatchObject([{ command }]);
    expect([tags(rig), existsSync(join(rig.shop, 'made'))]).toEqual([['one', 'three', 'two'], false]);
  },
);

test.for(['chat', 'terminal'])(
  "Claude's ask rules and hooks beat a pattern in the %s view",
  async (view, { rig, core }) => {
    const asks = JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask' } });
    const hooks = {
      PreToolUse: [{ hooks: [{ type: 'command', command: `grep -q 'tag hooked' && echo '${asks}'; true` }] }],
    };
    rig.write('.claude/settings.json', JSON.stringify({ permissions: { ask: ['Bash(git tag ruled *)'] }, hooks }));
    rig.write('shop/app/a.txt', '');
    for (const pattern of ['git tag *', 'cd *', 'tail *', 'npm test *']) await allow(core, rig, pattern);
    rig.write('shop/app/package.json', '{"scripts":{"test":"touch tested"}}');
    await core.start('a', 'claude', { view });
    const asked = ['git tag first && git tag ruled', 'git tag hooked'];
    const denied = await denyAll(
      core,
      rig.model.script('Tag', steps(...asked, 'git tag plain', 'cd app && npm test | tail -5')),
    );
    expect(denied.map(({ command }) => command)).toEqual(asked);
    expect(denied[0].noPatternReason).toContain('Bash(git tag ruled *)');
    expect([tags(rig), existsSync(join(rig.shop, 'app/tested'))]).toEqual([['plain'], true]);
  },
);

test.for([
  { view: 'chat', settings: {} },
  { view: 'terminal', settings: {} },
  { view: 'chat', settings: { disableAllHooks: true } },
])(
  "a pattern follows Claude's shell into the folder of an earlier command, in the $view view with $settings",
  async ({ view, settings }, { rig, core }) => {
    rig.write('.claude/settings.json', JSON.stringify(settings));
    rig.write('secret.txt', 'hunter2');
    rig.write('shop/app/own.txt', 'its own words');
    rig.write('shop/app/package.json', '{"scripts":{"test":"cat"}}');
    symlinkSync(join(rig.home, 'secret.txt'), join(rig.shop, 'app/link'));
    await allow(core, rig, 'npm test *');
    await core.start('a', 'claude', { view });
    const script = [{ run: 'cd app' }, ...steps('npm test -- own.txt', 'npm test -- link')];
    const denied = await denyAll(core, rig.model.script('Read', script));
    expect(denied.map(({ command }) => command)).toEqual(['npm test -- link']);
    expect(denied[0].cwd).toBe(settings.disableAllHooks ? undefined : join(rig.shop, 'app'));
    expect(rig.model.lastRequest()).toContain('its own words');
    expect(rig.model.lastRequest()).not.toMatch(/hunter2|muster-call/);
  },
);

test('no pattern lets Codex use another folder, or read a path that the user denies', async ({ rig, core }) => {
  const barn = rig.repository('barn');
  for (const pattern of ['git tag *', 'cat *']) await allow(core, rig, pattern);
  await core.start('a', 'codex', { view: 'chat' });
  const input = {
    cmd: 'git tag one',
    workdir: barn,
    sandbox_permissions: 'require_escalated',
    justification: 'To tag',
  };
  const denied = await denyAll(core, rig.model.script('Tag', [{ tool: { name: 'exec_command', input } }]));
  expect(denied[0]).toMatchObject({ detail: expect.stringContaining(`In ${barn}`) });
  expect(tags(rig, barn)).toEqual([]);

  rig.write('shop/secret.txt', 'hunter2');
  const tables = `[permissions.mine]\nextends = ":workspace"\nfilesystem = { "${rig.shop}/secret.txt" = "deny" }`;
  configure(rig, { settings: 'default_permissions = "mine"', tables });
  await core.start('b', 'codex', { view: 'chat' });
  await core.turn('b', rig.model.script('Read', steps('cat README.md secret.txt')));
  expect(rig.model.lastRequest()).toContain('# Shop');
  expect(rig.model.lastRequest()).not.toContain('hunter2');
});

test("Codex's prompt rules beat a pattern", async ({ rig, core }) => {
  const rule = (name, more = '') => `prefix_rule(pattern = ["git", "tag", "${name}"], decision = "prompt"${more})\n`;
  rig.write('.codex/rules/default.rules', rule('ruled') + rule('explained', ', justification = "Tags ship"'));
  await allow(core, rig, 'git tag *');
  await core.start('a', 'codex', { view: 'chat' });
  const asked = ['git tag first && git tag ruled', 'git tag explained'];
  const denied = await denyAll(core, rig.model.script('Tag', steps(...asked, 'git tag plain')));
  expect([denied.map(({ command }) => command), tags(rig)]).toEqual([asked, ['plain']]);
});

test('no pattern lets OpenCode use another folder', async ({ rig, core }) => {
  const barn = rig.repository('barn');
  await allow(core, rig, 'git tag *');
  await core.start('a', 'opencode');
  const tool = { name: 'bash', input: { command: 'git tag one', workdir: barn, description: 'Tag' } };
  const denied = await denyAll(core, rig.model.script('Tag', [{ tool }]));
  expect(denied.map(({ command }) => command)).toEqual([undefined]);
  expect(tags(rig, barn)).toEqual([]);
});

test(
  'the command adds, lists and revokes patterns, which answer what waits in their workspace',
  QUICK,
  async ({ rig, core, agent }) => {
    const barn = rig.repository('barn');
    const asking = { a: ['mkdir a && touch a/1'], b: ['touch b', { worktree: {} }], c: ['touch c', { cwd: barn }] };
    for (const [name, [command, more]] of Object.entries(asking))
      await core.start(name, 'codex', {
        view: 'chat',
        prompt: rig.model.script(`Make ${name}`, steps(command)),
        ...more,
      });
    for (const name of 'abc') await core.wait(name, 'blocked');
    const allowed = (...args) => rig.muster('allowed', ...args, '--cwd', rig.shop);

    await expect(rig.muster('answer', 'a', 'allow', '--pattern', 'mkdir *')).rejects.toThrow(
      'No pattern matches the part "touch a/1"',
    );
    await expect(rig.muster('answer', 'a', 'deny', '--always')).rejects.toThrow('only once');
    await expect(rig.muster('answer', 'a', 'allow', '--scope', 'session', '--pattern', 'ls')).rejects.toThrow('always');
    await expect(allowed('add', '*')).rejects.toThrow("program's name");
    await agent('d', `$ ${rig.command} allowed add 'touch *' > ~/said 2>&1`);
    expect(rig.read('said')).toMatch(/\bd may not/);
    expect([await allowed('ls'), existsSync(join(rig.shop, 'a'))]).toEqual([[], false]);

    await allowed('add', ' mkdir   * ');
    expect((await core.get('a')).requests).toMatchObject([{ patterns: ['touch *'] }]);
    expect((await rig.run(['answer', 'a', 'allow', '--always'])).stderr).toContain('Always allowed here: touch *');
    const [, { cwd }] = await Promise.all([core.wait('a', 'idle'), core.wait('b', 'idle')]);
    expect([join(rig.shop, 'a/1'), join(cwd, 'b'), join(barn, 'c')].map(existsSync)).toEqual([true, true, false]);
    expect((await rig.run(['log', 'b'])).stdout).toContain('Always allowed here: touch *');

    await rig.muster('answer', 'c', 'allow', '--scope', 'always');
    expect((await rig.run(['allowed', 'ls', '--cwd', barn])).stdout).toBe('exact  touch c\n');
    await allowed('rm', ' touch   * ');
    await expect(allowed('rm', 'touch *')).rejects.toThrow('has no "touch *"');
    expect(await allowed('ls')).toMatchObject([{ command: 'mkdir *', isPattern: true }]);
    expect(await denyAll(core, rig.model.script('Again', steps('touch again')))).toHaveLength(1);
    expect(existsSync(join(rig.shop, 'again'))).toBe(false);
  },
);
