// The skills, commands and plugins of a sandboxed Claude: they work as they do outside, and do not leak its login.
// @module-tag full
import { existsSync, globSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { json, prepare, start, startIn, withArgs } from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';

const CHAT = { view: 'chat', worktree: {} };
const sentTo = (rig) => json(rig.model.requests.at(-1).body);
const promptHook = (command) => ({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });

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
  const run = 'cd ~/.claude/skills; cat varnish/brush keys/id_ed25519';
  rig.model.script('Finish it.', [{ run }]);
  for (const name of ['varnish', 'tools', 'polish'])
    await core.turn('a', rig.model.script(`Use ${name}`, [{ tool: { name: 'Skill', input: { skill: name } } }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect({ ran, leaks }).toEqual({ ran: ['first', 'tools'], leaks: [] });
  expect(sent).toContain('A brush');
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
  writeFiles(rig.home, { '.claude/skills/wax/brush': '', '.claude/commands/kept': '' });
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
  rig.write('.claude/agents/late.md', 'The second edition');
  // Claude's own tool shows what Claude would load.
  const skills = ['wax', 'oil', 'stain', 'buff'].map((name) => `skills/${name}/SKILL.md`);
  const reads = ['commands/sand.md', 'agents/late.md', ...skills].map((name) => ({
    read: join(rig.home, '.claude', name),
  }));
  await core.turn('a', rig.model.script('Read them', reads));
  expect(sentTo(rig).match(/first edition/g)).toHaveLength(5);
  rig.model.script('Finish it', [{ run: 'git commit --allow-empty -m Finished' }]);
  for (const name of Object.keys(files))
    await core.turn('a', rig.model.script(`Use ${name}`, [{ tool: { name: 'Skill', input: { skill: name } } }]));
  const { ran, leaks, sent } = outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(['buff', 'oil', 'sand', 'stain', 'wax'].map((name) => `first-${name}`));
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

test("a skill's files can be searched, run and copied, also through a link or from another CLI", async ({
  rig,
  core,
}) => {
  const folders = { plain: '.claude/skills/plain', linked: 'kit/skills/linked', shared: '.codex/skills/shared' };
  for (const [name, folder] of Object.entries(folders)) {
    writeFiles(join(rig.home, folder), {
      'SKILL.md': `---\ndescription: The ${name} skill\n---\nFinish it.`,
      'template/page.md': `A ${name} page`,
      'notes/read.md': `The ${name} notes`,
      run: 'cat "$(dirname "$0")/../../cloth"',
    });
    if (name !== 'plain') symlinkSync(join(rig.home, folder), join(rig.home, '.claude/skills', name));
  }
  writeFiles(rig.home, { 'kit/cloth': 'A cloth', '.codex/history.jsonl': 'Only for Codex' });
  const { cwd } = await start(core, 'claude', CHAT);
  const names = Object.keys(folders);
  const steps = names.flatMap((name) => [
    { run: `cp -r ~/.claude/skills/${name}/template ${name}` },
    { run: `grep -r 'page$' ~/.claude/skills/${name}/` },
    { read: join(rig.home, '.claude/skills', name, 'notes/read.md') },
  ]);
  const run = 'sh ~/.claude/skills/linked/run; cat ~/.codex/history.jsonl';
  await core.turn('a', rig.model.script('Work', [...steps, { run }]));
  for (const name of names) {
    for (const text of [`The ${name} skill`, `A ${name} page`, `The ${name} notes`])
      expect(sentTo(rig)).toContain(text);
    expect(lstatSync(join(cwd, name)).isDirectory()).toBe(true);
  }
  expect(sentTo(rig)).toContain('A cloth');
  expect(sentTo(rig)).not.toContain('Only for Codex');
});

test("Claude's file tools write nothing in its own folder", async ({ rig, core }) => {
  const names = 'CLAUDE.md settings.local.json .hidden projects/a plans/a skills/a/SKILL.md plugins/a plugins/data/a';
  const paths = names.split(' ').map((name) => join(rig.home, '.claude', name));
  await start(core, 'claude', CHAT);
  const steps = paths.map((file_path) => ({ tool: { name: 'Write', input: { file_path, content: 'New' } } }));
  await core.turn('a', rig.model.script('Work', steps));
  const edits = (await core.rows('a')).filter(({ tool }) => tool === 'edit');
  expect(edits.map(({ state }) => state === 'ok')).toEqual(paths.map(() => false));
  expect(paths.filter(existsSync)).toEqual([]);
});

test('Claude starts in the sandbox though its folders are broken links', async ({ rig, core }) => {
  mkdirSync(join(rig.home, '.claude'));
  for (const name of ['skills', 'commands', 'agents', 'plugins'])
    symlinkSync(join(rig.home, 'moved', name), join(rig.home, '.claude', name));
  const { cwd } = await start(core, 'claude', CHAT);
  await core.turn('a', rig.model.script('Work', [{ run: 'touch made' }]));
  expect(existsSync(join(cwd, 'made'))).toBe(true);
});

test.for(['chat', 'terminal'])(
  "a plugin's hook in the %s view writes a copy of its data",
  async (view, { rig, core }) => {
    const count = 'f="$CLAUDE_PLUGIN_DATA/prompts"; echo prompt >> "$f" || exit 2; echo "Seen: $(wc -l < "$f")"';
    for (const name of ['new', 'used'])
      writeFiles(join(rig.home, name), { '.claude-plugin/plugin.json': json({ name, ...promptHook(count) }) });
    rig.write('.claude/plugins/data/used-inline/prompts', 'prompt\n'.repeat(5));
    const args = ['new', 'used'].flatMap((name) => ['--plugin-dir', join(rig.home, name)]);
    await start(core, 'claude', { ...CHAT, view, args });
    for (const prompt of ['One', 'Two']) await core.turn('a', prompt);
    const sent = json(rig.model.requests.map(({ body }) => body));
    for (const lines of [2, 7]) expect(sent).toContain(`Seen: ${lines}`);
    expect(rig.read('.claude/plugins/data/used-inline/prompts')).toBe('prompt\n'.repeat(5));
  },
);

test.for(['chat', 'terminal'])(
  "a hook's log in Claude's folder is refused in the %s view, and can be allowed",
  async (view, { rig, core }) => {
    const logs = join(rig.home, '.claude/logs');
    rig.write('.claude/logs/prompts', '');
    rig.write('.claude/settings.json', json(promptHook(`cat >> ${logs}/prompts || exit 2`)));
    const { workspaceId } = await start(core, 'claude', { ...CHAT, view });
    await core.turn('a', 'One');
    const refused = async () => (await core.rows('a')).flatMap(({ refusal }) => refusal ?? []);
    await expect.poll(refused).toMatchObject([{ kind: 'write', target: `${logs}/prompts`, state: 'open' }]);
    const allow = (target) => core.call('sandbox.allow', { workspaceId, kind: 'write', target });
    await expect(allow(join(rig.home, '.claude/projects'))).rejects.toThrow("a CLI's login, sessions or data");
    await allow(logs);
    await core.turn('a', 'Two');
    expect(rig.read('.claude/logs/prompts')).toContain('"prompt":"Two');
  },
);
