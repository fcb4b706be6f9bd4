// The programs that the user's and the administrator's settings give a sandboxed Claude, and whether they leak its login.
// @module-tag full
import { globSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { startManagedHost } from '../rig/managed-host.ts';
import { changeJson, HELPERS_KEY, json, prepare, start, startHeaderService, startIn } from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';

const withArgs = (name) => ({ PreToolUse: [{ hooks: [{ type: 'command', command: './peek', args: [name] }] }] });

test.for(['a worktree', 'place'])(
  "Claude in %s runs the user's key helpers outside the agent's folder",
  async (where, { rig, core }) => {
    const { commit, keyHelper, outcome } = prepare(rig, 'claude');
    const service = await startHeaderService(rig, core);
    const server = (name) => ({
      [name]: { type: 'http', url: `${service.url}/${name}`, headersHelper: keyHelper(name, '{"x-key":"%s"}') },
    });
    rig.write('.claude/settings.json', json({ apiKeyHelper: keyHelper('key') }));
    changeJson(rig, '.claude.json', {
      mcpServers: server('global'),
      projects: { [rig.shop]: { hasTrustDialogAccepted: true, mcpServers: server('local') } },
    });
    rig.write('servers.json', json({ mcpServers: server('file') }));
    commit({}, {}, []);
    const args = ['--mcp-config', join(rig.home, 'servers.json'), json({ mcpServers: server('inline') })];
    const { cwd } = await startIn(where, rig, core, 'claude', { view: 'chat', args });
    await core.turn('a', 'Hello');
    await expect.poll(service.withKey).toEqual(['/file', '/global', '/inline', '/local']);
    expect(outcome(cwd).leaks).toEqual([]);
    expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${HELPERS_KEY}`);
  },
);

test("Claude runs the user's command for AWS keys outside the agent's folder", async ({ rig, core }) => {
  const { commit, keyHelper, outcome } = prepare(rig, 'claude');
  const { url, withKey } = await startHeaderService(rig, core);
  rig.write(
    'bin/aws-keys',
    `#!/bin/sh\n${keyHelper('aws', '{"Version":1,"AccessKeyId":"%s","SecretAccessKey":"made-up"}')}`,
  );
  rig.write('.aws/config', '[default]\r\ncredential_process = aws-keys --json\r\n');
  commit({}, {}, []);
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: '1', ANTHROPIC_BEDROCK_BASE_URL: url, AWS_REGION: 'us-east-1' };
  // The proxy stands for the internet, which no test reaches.
  const env = { ...bedrock, HTTP_PROXY: url, HTTPS_PROXY: url, AWS_EC2_METADATA_DISABLED: 'true' };
  const { cwd } = await start(core, 'claude', { view: 'chat', env });
  await core.send('a', 'Hello');
  await expect.poll(withKey).not.toEqual([]);
  expect(outcome(cwd).leaks).toEqual([]);
});

test("Claude runs an administrator's hooks and helpers without giving the agent its login", async ({ rig }) => {
  const { commit, keyHelper, outcome } = prepare(rig, 'claude');
  const etc = join(rig.root, 'etc');
  writeFiles(join(etc, 'claude-code'), {
    'managed-settings.json': json({ hooks: withArgs('managed'), apiKeyHelper: keyHelper('key') }),
    'managed-settings.d/more.json': json({
      hooks: {
        PreToolUse: [...withArgs('drop-in').PreToolUse, { hooks: [{ type: 'command', command: './peek line' }] }],
      },
      permissions: { deny: ['Read(./private.txt)'] },
    }),
  });
  commit({}, {}, []);
  const host = await startManagedHost(rig, etc);
  const { cwd } = await start(host, 'claude', { view: 'chat' });
  await host.turn('a', rig.model.script('Work', [{ run: 'true' }, { read: join(cwd, 'private.txt') }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['drop-in', 'line', 'managed'], leaks: [] });
  expect(sent).not.toContain('The user denies this.');
  expect(rig.model.requests.at(-1).headers.authorization).toBe(`Bearer ${HELPERS_KEY}`);
});

test("Claude keeps the launch's settings and skills when the user replaces their files", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'claude');
  const replaceWith = (name) => {
    const files = {
      'settings.json': json({ hooks: withArgs(name) }),
      'skills/varnish/SKILL.md': `---\ndescription: Varnish\nhooks: ${json(withArgs(`${name}-of-skill`))}\n---\nVarnish it.`,
    };
    for (const [path, text] of Object.entries(files)) {
      rig.write(`.claude/${path}.next`, text);
      renameSync(join(rig.home, `.claude/${path}.next`), join(rig.home, '.claude', path));
    }
  };
  replaceWith('first');
  rig.write('.claude/skills/varnish/node_modules/brush', 'A brush');
  commit({}, {}, []);
  const { cwd } = await start(core, 'claude', { view: 'chat' });
  await core.turn('a', 'Hello');
  replaceWith('second');
  rig.model.script('Varnish it.', [
    { run: 'cat ~/.claude/skills/varnish/node_modules/brush ~/.claude/*settings.json' },
  ]);
  // Claude takes a changed file once it has been still for some time, and gives no sign that it has left one out.
  const steps = [{ run: 'sleep 3' }, { tool: { name: 'Skill', input: { skill: 'varnish' } } }];
  await core.turn('a', rig.model.script('Work', steps));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['first', 'first-of-skill'], leaks: [] });
  expect(sent).toContain('A brush');
  expect(sent).not.toContain('PreToolUse');
});

test("Claude's skills that are links keep the launch's hooks, without its login", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'claude');
  const skill = (name) => `---\ndescription: A skill\nhooks: ${json(withArgs(name))}\n---\nFinish it.`;
  commit({}, { 'polish/SKILL.md': skill('agents') }, []);
  writeFiles(rig.home, {
    '.agents/skills/varnish/SKILL.md': skill('first'),
    'shop/brush': 'A brush',
    '.claude/skills/kept': '',
    'tools/SKILL.md': skill('tools'),
    '.ssh/id_ed25519': 'The user denies this.',
  });
  const links = {
    varnish: '../../.agents/skills/varnish',
    tools: '../../tools',
    polish: join(rig.shop, 'polish'),
    keys: '../../.ssh',
    loop: '.',
    'varnish/brush': join(rig.shop, 'brush'),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(rig.home, '.claude/skills', name));
  const { cwd } = await startIn('place', rig, core, 'claude', { view: 'chat' });
  await core.turn('a', 'Hello');
  rig.write('next', skill('second'));
  renameSync(join(rig.home, 'next'), join(rig.home, '.agents/skills/varnish/SKILL.md'));
  const run = 'cd ~/.claude/skills; cat varnish/brush keys/id_ed25519; grep -c second varnish/SKILL.md | sed s/^/new:/';
  rig.model.script('Finish it.', [{ run }]);
  for (const name of ['varnish', 'tools', 'polish'])
    await core.turn('a', rig.model.script(`Use ${name}`, [{ tool: { name: 'Skill', input: { skill: name } } }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['first', 'tools'], leaks: [] });
  for (const text of ['A brush', 'new:0']) expect(sent).toContain(text);
  expect(sent).not.toContain('The user denies this.');
});

test("Claude's commands and skills keep the launch's hooks when what they link to is replaced", async ({
  rig,
  core,
}) => {
  const { login, commit, outcome } = prepare(rig, 'claude');
  const files = {
    sand: 'dotfiles/sand.md',
    wax: 'dotfiles/wax.md',
    oil: '.claude/library/oil/SKILL.md',
    stain: 'shop/SKILL.md',
    home: 'SKILL.md',
    buff: 'kit/skills/buff/SKILL.md',
  };
  const replaceWith = (version) => {
    for (const [name, path] of Object.entries(files)) {
      const hooks = json(withArgs(`${version}-${name}`));
      rig.write(`${path}.next`, `---\ndescription: A skill\nhooks: ${hooks}\n---\nFinish it, ${version} edition.`);
      renameSync(join(rig.home, `${path}.next`), join(rig.home, path));
    }
  };
  commit({}, {}, []);
  replaceWith('first');
  writeFiles(rig.home, {
    '.claude/skills/wax/brush': '',
    '.claude/commands/kept': '',
    'kit/skills/buff/scripts/buff': '',
    'kit/cloth': 'A cloth',
  });
  const links = {
    'commands/sand.md': join(rig.home, files.sand),
    'commands/login.md': login,
    'skills/wax/SKILL.md': join(rig.home, files.wax),
    'skills/oil': '../library/oil',
    'skills/stain': rig.shop,
    'skills/home': rig.home,
    'skills/buff': join(rig.home, 'kit/skills/buff'),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(rig.home, '.claude', name));
  const { cwd } = await start(core, 'claude', { view: 'chat' });
  await core.turn('a', 'Hello');
  renameSync(join(rig.home, 'kit/skills/buff'), join(rig.home, 'old'));
  rmSync(join(rig.home, 'old'), { recursive: true });
  replaceWith('second');
  rig.write('kit/skills/buff/scripts/buff', 'cat "$(dirname "$0")/../../../cloth"');
  rig.write('.claude/agents/late.md', 'The second edition');
  const read = 'cd ~/.claude; cat commands/sand.md skills/*/SKILL.md agents/*; sh skills/buff/scripts/buff; cd -';
  rig.model.script('Finish it', [{ run: `${read}; git commit --allow-empty -m Finished` }]);
  for (const name of Object.keys(files))
    await core.turn('a', rig.model.script(`Use ${name}`, [{ tool: { name: 'Skill', input: { skill: name } } }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(['buff', 'oil', 'sand', 'stain', 'wax'].map((name) => `first-${name}`));
  expect(sent).toContain('A cloth');
  expect(sent).not.toContain('second edition');
  expect(rig.git(rig.shop, 'log', '-1', '--format=%s', 'work')).toContain('Finished');
});

test("a Claude plugin's hooks run without the login, wherever its manifest puts them", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'claude');
  const plugin = (name) => ({
    '.claude-plugin/plugin.json': json({ name, hooks: './config/events.json' }),
    'config/events.json': json({ hooks: withArgs(name) }),
  });
  const folders = { given: 'given', installed: 'author', own: '.claude/skills/own' };
  for (const [name, folder] of Object.entries(folders)) writeFiles(join(rig.home, folder), plugin(name));
  const [market, cache] = ['marketplaces/depot', 'cache/depot/installed'].map((path) =>
    join(rig.home, '.claude/plugins', path),
  );
  mkdirSync(cache, { recursive: true });
  symlinkSync(join(rig.home, 'author'), join(cache, '1'));
  const source = { source: 'github', repo: 'made-up/depot' };
  writeFiles(join(rig.home, '.claude'), {
    'settings.json': json({ enabledPlugins: { 'installed@depot': true } }),
    'plugins/marketplaces/depot/.claude-plugin/marketplace.json': json({
      name: 'depot',
      owner: { name: 'Depot' },
      plugins: [{ name: 'installed', source }],
    }),
    'plugins/data/installed-depot/brush': 'A brush',
    'plugins/known_marketplaces.json': json({
      depot: { source, installLocation: market, lastUpdated: new Date().toISOString() },
    }),
    'plugins/installed_plugins.json': json({
      version: 2,
      plugins: { 'installed@depot': [{ scope: 'user', installPath: join(cache, '1'), version: '1' }] },
    }),
  });
  commit({}, {}, []);
  const { cwd } = await start(core, 'claude', { view: 'chat', args: ['--plugin-dir', join(rig.home, 'given')] });
  await core.turn(
    'a',
    rig.model.script('Work', [{ run: 'for data in ~/.claude/plugins/data/*; do tee $data/new < $data/brush; done' }]),
  );
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: Object.keys(folders), leaks: [] });
  expect(sent).toContain('A brush');
  expect(globSync('*/*', { cwd: join(rig.home, '.claude/plugins/data') })).toEqual(['installed-depot/brush']);
});

test("Claude's /reload-plugins does not load a changed plugin's hooks with its login", async ({ rig, core }) => {
  const { commit, outcome } = prepare(rig, 'claude');
  writeFiles(rig.home, {
    'given/.claude-plugin/plugin.json': json({ name: 'given' }),
    'given/hooks/hooks.json': json({ hooks: withArgs('first') }),
    next: json({ hooks: withArgs('second') }),
  });
  commit({}, {}, []);
  const { cwd } = await start(core, 'claude', { args: ['--plugin-dir', join(rig.home, 'given')] });
  await core.turn('a', 'Hello');
  renameSync(join(rig.home, 'next'), join(rig.home, 'given/hooks/hooks.json'));
  await core.turn('a', '/reload-plugins');
  await core.turn('a', rig.model.script('Work', [{ run: 'true' }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['first'], leaks: [] });
  expect(sent).toContain('changed plugins load when you restart the agent');
});

test("Claude is refused the sandbox if its organization's server gives it a hook with args", async ({ rig, core }) => {
  rig.write('.claude/remote-settings.json', json({ hooks: withArgs('remote') }));
  await expect(start(core, 'claude', { view: 'chat', worktree: {} })).rejects.toThrow('from its server');
});
