// Agents and jobs have what a terminal has in their folder, whatever the shell's start-up files do.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { existsSync, globSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { processesOf, readProc, writeFiles } from '../rig/rig.ts';
import { SECRET } from '../rig/sandbox.ts';
import { killHost } from '../rig/scripted.ts';
import { test, WORKSPACE_FILE } from '../rig/work.ts';

const PROFILES = {
  bash: ['.bash_profile', 'set -u; PATH="$HOME/bin:$PATH"; eval "$(direnv hook bash)"\n'],
  zsh: ['.zshrc', 'PATH="$HOME/bin:$PATH"; eval "$(direnv hook zsh)"\n'],
  fish: ['.config/fish/config.fish', 'set -gx PATH $HOME/bin $PATH; direnv hook fish | source\n'],
};

const IN_PLACE = { mode: 'sandbox', worktree: undefined };

function hookDirenv(rig, shell = 'bash') {
  rig.write(...PROFILES[shell]);
  vi.stubEnv('SHELL', `/usr/bin/${shell}`);
}

const allow = (rig) => execFileSync('direnv', ['allow', rig.shop], { env: rig.env });

const variablesOf = ({ pid }) =>
  Object.fromEntries(
    readProc(pid, 'environ')
      .split('\0')
      .map((pair) => pair.split(/=(.*)/s)),
  );

test.for(Object.keys(PROFILES))(
  'with %s, an .envrc counts once the user has allowed it',
  async (shell, { rig, core }) => {
    hookDirenv(rig, shell);
    rig.commit(rig.shop, { '.envrc': 'export SHOP_DB=postgres://shop\n' });
    const blocked = await core.start('a', 'pi');
    expect(variablesOf(blocked).SHOP_DB).toBeUndefined();
    expect(blocked.unavailable).toEqual([expect.stringContaining('`direnv allow`')]);

    allow(rig);
    const prompt = rig.model.script('Look', [{ run: 'echo "db=$SHOP_DB"' }]);
    await core.start('b', 'pi', { mode: 'full', worktree: {} });
    expect((await core.turn('b', prompt)).unavailable).toEqual([]);
    expect(rig.model.lastRequest()).toContain('db=postgres://shop');
  },
);

test("a worktree gets the user's .envrc with its own paths, and never runs its own copy", async ({ rig, core }) => {
  hookDirenv(rig);
  // Even where direnv would load any file unasked.
  rig.write('.config/direnv/direnv.toml', `[whitelist]\nprefix = ["${rig.root}"]\n`);
  rig.commit(rig.shop, {
    '.envrc': 'export SOURCES=$PWD/src VENV=$PWD/.venv\nPATH_add bin\n',
    '.gitignore': '.venv\n',
    'bin/whose': '#!/bin/sh\necho user\n',
    'src/cart.txt': 'empty\n',
  });
  rig.write('shop/.venv/python', '');
  rig.write(WORKSPACE_FILE, 'setup: echo $SOURCES\ncheck: whose; cat $SOURCES/cart.txt\n');
  const { cwd } = await core.start('a', 'pi', { worktree: {} });
  const outputOf = async ({ id }) => (await core.call('job.output', { job: id })).text;
  expect(await outputOf((await rig.muster('job', 'ls', 'a'))[0])).toBe(`${cwd}/src`);

  writeFiles(cwd, {
    '.envrc': 'touch ~/ran\nexport SOURCES=/elsewhere\n',
    'bin/whose': '#!/bin/sh\necho agent\n',
    'src/cart.txt': 'full\n',
  });
  await core.call('agent.stop', { agent: 'a' });
  const variables = variablesOf(await core.call('agent.resume', { agent: 'a' }));
  expect(variables).toMatchObject({ SOURCES: `${cwd}/src`, VENV: `${rig.shop}/.venv` });
  expect(variables.PATH.split(':')[0]).toBe(`${rig.shop}/bin`);
  // A check is the user's approval to run the agent's code.
  expect(await outputOf(await core.call('job.start', { agent: 'a', kind: 'check' }))).toBe('agent\nfull');
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
});

test('a checkout with a sandboxed agent in place keeps the variables that it had, until that agent goes', async ({
  rig,
  host,
}) => {
  rig.commit(rig.shop, { '.envrc': 'source ./env.sh\n', 'env.sh': `export SHOP_DB=${SECRET}\n`, 'web/kept': '' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}eval "$(direnv hook bash)"\n`);
  allow(rig);
  await host.call('host.doctor');
  await host.agent(
    'a',
    { '../env.sh': 'touch ~/ran; export SHOP_DB=changed\n' },
    { ...IN_PLACE, cwd: join(rig.shop, 'web') },
  );
  await host.call('agent.stop', { agent: 'a' });
  await killHost(rig);
  await host.call('agent.resume', { agent: 'a' });
  const other = await host.start('b', 'scripted', { worktree: {} });
  expect([existsSync(join(rig.home, 'ran')), variablesOf(other).SHOP_DB]).toEqual([false, SECRET]);
  expect(other.unavailable).toEqual([expect.stringContaining('from before a started there')]);
  const stored = globSync(join(rig.env.MUSTER_HOME, 'muster.db*')).map((path) => readFileSync(path, 'latin1'));
  expect(stored.join()).toMatch(new RegExp(`^(?!.*${SECRET}).*sandbox-variables`, 's'));

  await host.call('agent.remove', { agent: 'a', confirmed: true });
  expect(variablesOf(await host.start('c', 'scripted', { worktree: {} })).SHOP_DB).toBe('changed');
});

test('a variable that the folder unsets stays unset while its variables are held', async ({ rig, core, agent }) => {
  rig.commit(rig.shop, { '.envrc': 'unset SHOP_DB\n' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}export SHOP_DB=production; eval "$(direnv hook bash)"\n`);
  allow(rig);
  await agent('a', undefined, IN_PLACE);
  expect(variablesOf(await core.start('b', 'scripted', { worktree: {} })).SHOP_DB).toBeUndefined();
});

test('another workspace in that checkout keeps its own variables', async ({ rig, core, agent }) => {
  const cwd = join(rig.shop, 'web');
  rig.commit(rig.shop, { '.envrc': 'export SHOP_DB=root\n', 'web/.envrc': 'export SHOP_DB=web\n' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}eval "$(direnv hook bash)"\n`);
  for (const folder of [rig.shop, cwd]) execFileSync('direnv', ['allow', folder], { env: rig.env });
  await core.call('workspace.add', { path: cwd, trust: true });
  await agent('a', undefined, IN_PLACE);
  expect(variablesOf(await core.start('b', 'scripted', { cwd })).SHOP_DB).toBe('web');
});

test('held variables follow a checkout that moves', async ({ rig, core, agent }) => {
  rig.commit(rig.shop, { '.envrc': 'source ./env.sh\n', 'env.sh': 'export SHOP_DB=$PWD/shop.db\n' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}eval "$(direnv hook bash)"\n`);
  allow(rig);
  await agent('a', { 'env.sh': 'touch ~/ran\n' }, IN_PLACE);
  await core.call('agent.stop', { agent: 'a' });
  const cwd = join(rig.home, 'store');
  renameSync(rig.shop, cwd);
  await rig.muster('locate', rig.shop, cwd);
  execFileSync('direnv', ['allow', cwd], { env: rig.env });
  await core.call('agent.resume', { agent: 'a' });
  const { SHOP_DB } = variablesOf(await core.start('b', 'scripted', { cwd }));
  expect([existsSync(join(rig.home, 'ran')), SHOP_DB]).toEqual([false, join(cwd, 'shop.db')]);
});

test("Muster does not look for a CLI among the programs that a sandboxed agent has put on its checkout's PATH", async ({
  rig,
  core,
  agent,
}) => {
  rig.commit(rig.shop, { '.envrc': 'PATH_add bin\n' });
  rig.write('.bash_profile', `${rig.read('.bash_profile')}eval "$(direnv hook bash)"\n`);
  allow(rig);
  await agent('a', "$ mkdir bin; printf '#!/bin/sh\\ntouch ~/ran' > bin/gemini; chmod +x bin/gemini", IN_PLACE);
  expect(existsSync(join(rig.shop, 'bin/gemini'))).toBe(true);
  const { code } = await core.start('b', 'gemini', { mode: 'sandbox', worktree: {} }).catch((error) => error);
  expect([code, existsSync(join(rig.home, 'ran'))]).toEqual(['not-installed', false]);
});

test("a chosen account wins over the folder's variables", async ({ rig, core }) => {
  hookDirenv(rig);
  vi.stubEnv('WORK_KEY', 'key-of-the-account');
  rig.commit(rig.shop, { '.envrc': 'export ANTHROPIC_API_KEY=key-of-the-folder WORK_KEY=another SHOP_DB=shop\n' });
  allow(rig);
  const account = { provider: 'claude', name: 'work', kind: 'endpoint', model: 'large', keyVariable: 'WORK_KEY' };
  await core.call('account.add', { ...account, url: rig.model.url });
  expect(variablesOf(await core.start('a', 'claude', { view: 'chat', account: 'work' })).SHOP_DB).toBe('shop');
  await core.turn('a', 'Hello');
  const headers = JSON.stringify(rig.model.requests.at(-1).headers);
  expect(headers).toContain('key-of-the-account');
  expect(headers).not.toContain('key-of-the-folder');
});

const ONLY_INTERACTIVE = 'case $- in *i*) PATH="$HOME/bin:$PATH"; ENDING;; esac\n';

test.for([
  ['bash', '.bash_profile', ONLY_INTERACTIVE.replace('ENDING', 'exec tmux')],
  ['bash', '.bash_profile', ONLY_INTERACTIVE.replace('ENDING', 'exec fish')],
  ['bash', '.bash_profile', ONLY_INTERACTIVE.replace('ENDING', 'tmux new -d -s main; exec tmux attach')],
  ['zsh', '.zshrc', ONLY_INTERACTIVE.replace('ENDING', '[ -n "$TMUX" ] || exec tmux')],
  ['zsh', '.zprofile', 'PATH="$HOME/bin:$PATH"; case $- in *i*) exec tmux;; esac\n'],
])('the CLIs are found, and no tmux is left, when %s has in %s: %s', async ([shell, file, text], { rig, core }) => {
  rig.write(file, text);
  vi.stubEnv('SHELL', `/usr/bin/${shell}`);
  vi.stubEnv('TMUX_TMPDIR', rig.env.TMPDIR);
  expect(await core.call('provider.probe', { provider: 'pi' })).toMatchObject({ state: 'ready' });
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
  const { TMUX, STY, TMUX_TMPDIR } = variablesOf(await core.start('a', 'pi'));
  expect([TMUX, STY, TMUX_TMPDIR]).toEqual([undefined, undefined, rig.env.TMPDIR]);
});
