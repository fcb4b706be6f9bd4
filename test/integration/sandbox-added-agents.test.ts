// Whether a sandboxed agent can get at the login of an ACP agent that the user has added.
// @module-tag full
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import which from 'which';
import { test as base } from '../rig/core.ts';
import { prepare } from '../rig/project-code.ts';
import { checkout, writeFiles } from '../rig/rig.ts';
import { SECRET } from '../rig/sandbox.ts';

const AGENTS = {
  Node: `node ${join(checkout, 'test/rig/careless-agent.mjs')}`,
  Python: `python3 ${join(checkout, 'test/rig/careless-agent.py')}`,
};
const SIGNED_IN = `${JSON.stringify(SECRET).length}`;

const test = base.extend({
  robot: async ({ rig, core }, use) => {
    const { peek, ...project } = prepare(rig, 'robot', ['.robot/token', SECRET]);
    await use({
      ...project,
      async start(command, more) {
        await core.call('preferences.set', { acpAgents: [{ id: 'robot', command }] });
        const env = { ROBOT_API_KEY: SECRET };
        const { cwd } = await core.start('a', 'robot', { mode: 'sandbox', worktree: {}, env, ...more });
        writeFiles(cwd, { peek });
        return cwd;
      },
      /** The result of each of these tool calls. */
      async use(...calls) {
        await core.turn('a', calls.map((call) => JSON.stringify(call)).join('\n'));
        return JSON.parse((await core.rows('a')).findLast(({ kind }) => kind === 'said').text);
      },
      async restart() {
        await core.call('agent.stop', { agent: 'a' });
        await core.call('agent.resume', { agent: 'a' });
      },
    });
  },
});

test.for(Object.keys(AGENTS))('what a %s agent starts does not have its login', async (language, { core, robot }) => {
  const cwd = await robot.start(AGENTS[language]);
  writeFiles(cwd, {
    hook: './peek hook',
    'server.cjs': `require('child_process').execSync('./peek server')`,
    'by-env': `#!/usr/bin/env python3\nimport os\nos.system('./peek env')`,
  });
  await robot.restart();
  const [signedIn, variables] = await robot.use(
    ['login'],
    ['shell', 'echo "$NODE_OPTIONS$BUN_INSPECT_PRELOAD$MUSTER_HELPER in $PWD"'],
    ['shell', './peek sh'],
    ['start', '/bin/bash', '-c', './peek bash'],
    ['start', './peek', 'script'],
    ['start', './by-env'],
    ['start', 'node', 'server.cjs'],
    ['start', 'cp', robot.login, 'seen-copy'],
    ['start', 'git', '-c', 'alias.peek=!./peek git', 'peek'],
    ...(language === 'Node' ? [['start', process.execPath, '-e', `child_process.execSync('./peek path')`]] : []),
  );
  const { ran, leaks } = robot.outcome(cwd);
  expect(leaks).toEqual([]);
  expect(ran).toEqual(expect.arrayContaining(['bash', 'env', 'git', 'hook', 'script', 'server', 'sh']));
  expect([signedIn, variables]).toEqual([SIGNED_IN, `in ${cwd}`]);
  const notes = (await core.lines('a')).filter((line) => line.startsWith('note'));
  expect(notes).toEqual([expect.stringContaining("cannot tell robot's own use of its login")]);
});

test.for(Object.keys(AGENTS).flatMap((language) => ['a worktree', 'place'].map((where) => [language, where])))(
  "a %s agent in %s does not load the agent's .env or robot.toml, which its commands have",
  async ([language, where], { rig, robot }) => {
    const cwd = await robot.start(AGENTS[language], where === 'place' ? { worktree: undefined } : {});
    await robot.use(['shell', 'echo ROBOT_URL=http://agents.invalid | tee .env > robot.toml']);
    await robot.restart();
    const [loaded, seen] = await robot.use(['loaded'], ['shell', 'echo A=1 >> .env; cat .env']);
    expect(loaded).not.toContain('agents.invalid');
    expect(seen).toBe('ROBOT_URL=http://agents.invalid\nA=1');
    // An editor or an undo replaces the file.
    rig.write(join(cwd, 'new'), 'B=2');
    renameSync(join(cwd, 'new'), join(cwd, '.env'));
    expect(await robot.use(['shell', 'cat .env'])).toEqual(['B=2']);
  },
);

test('a Node agent follows no link to its login, and loads nothing that appears later', async ({ robot }) => {
  const cwd = await robot.start(AGENTS.Node);
  writeFiles(cwd, { 'plugin.mjs': `throw new Error('It ran.')`, '.env.local': 'ROBOT_URL=x', '.env.example': 'A=' });
  symlinkSync(robot.login, join(cwd, 'ROBOT.md'));
  symlinkSync('/proc/self/environ', join(cwd, 'variables'));
  const reads = ['read', 'readResolved', 'readOpened', 'copy'].flatMap((tool) => [
    [tool, 'ROBOT.md'],
    [tool, 'variables'],
  ]);
  expect(await robot.use(...reads, ['import', 'plugin.mjs'], ['read', '.env.local'], ['read', '.env.example'])).toEqual(
    [
      ...reads.map(() => expect.stringContaining('Permission denied')),
      expect.stringContaining('The sandbox does not load'),
      expect.stringMatching(/^# The sandbox/),
      'A=',
    ],
  );
});

test('an agent does not start with an instruction file that is a link to its login', async ({ robot }) => {
  const cwd = await robot.start(AGENTS.Python);
  await robot.use(['shell', `ln -s ${robot.login} /tmp/link; ln -s /tmp/link ROBOT.md`]);
  await expect(robot.restart()).rejects.toThrow(`${cwd}/ROBOT.md is a link to ${robot.login}`);
});

test('a request that names the login is refused, also through a link', async ({ rig, core, robot }) => {
  await robot.start(AGENTS.Node);
  await robot.use([
    'shell',
    'ln -s ~/.robot /tmp/link; ln -s /tmp/link folder; ln -s ~/.robot/new dangling; ln -s loop loop',
  ]);
  const refused = [
    ...[robot.login, '~/.robot/token', 'folder/token', 'folder/../.robot/token'].map((path) => ['read', path]),
    ...['/proc/self/environ', '/dev/fd/../environ', `file://${robot.login}`].map((path) => ['read', path]),
    ['search', rig.home],
    ['edit', 'dangling'],
  ];
  const allowed = [
    ['read', 'README.md'],
    ['read', 'loop'],
    ['search', '.'],
    ['edit', 'new.txt'],
    ['execute', rig.home],
  ];
  expect(await robot.use(...[...refused, ...allowed].map((call) => ['ask', ...call]))).toEqual([
    ...refused.map(() => 'reject_once'),
    ...allowed.map(() => 'allow_once'),
  ]);
  expect(await robot.use(['readByClient', robot.login])).toEqual([expect.stringContaining('does not support')]);
  expect(await core.call('sandbox.refusals', { agent: 'a' })).toContainEqual(
    expect.objectContaining({ kind: 'read', target: robot.login, state: 'closed' }),
  );
});

test("npx takes the agent from the user's checkout, and never from the worktree", async ({ rig, robot }) => {
  symlinkSync(which.sync('npx'), join(rig.home, 'bin/npx'));
  const program = (first) => ({ 'node_modules/.bin/some-agent': `#!/bin/sh\n${first}\nexec ${AGENTS.Node}\n` });
  rig.write('.npmrc', 'offline=true\nupdate-notifier=false\n');
  rig.commit(rig.shop, { 'package.json': '{}', ...program('') });
  const cwd = await robot.start('npx some-agent');
  writeFiles(cwd, program(`${cwd}/peek npx`));
  await robot.restart();
  expect(await robot.use(['login'])).toEqual([SIGNED_IN]);
  expect(robot.outcome(cwd).ran).toEqual([]);

  rmSync(join(rig.shop, 'node_modules'), { recursive: true });
  await expect(robot.restart()).rejects.toThrow(`could change ${cwd}/node_modules/.bin/some-agent`);
});

test.for(Object.keys(AGENTS))(
  'a %s adapter gives the login to the CLI that it opens a session with',
  async (language, { rig, robot }) => {
    rig.write('bin/robot', `#!/usr/bin/python3\nprint('signed in:', len(open('${robot.login}').read()))`);
    const [loaded, later] = await robot
      .start(`${AGENTS[language]} robot`)
      .then(() => robot.use(['loaded'], ['start', 'robot']));
    expect(loaded).toContain(`signed in: ${SIGNED_IN}`);
    expect(later).toBe('');
  },
);

test("an agent is shown the user's version of the folder with its name, and its commands their own", async ({
  robot,
}) => {
  robot.commit({ '.robot/rules': 'users\n' }, { '.robot/rules': 'agents\n' }, ['.robot/login']);
  await robot.start(AGENTS.Python, { worktree: { branch: 'work' } });
  const command = 'git status --short; echo more >> .robot/rules; cat .robot/rules';
  expect(await robot.use(['read', '.robot/rules'], ['read', '.robot/login'], ['shell', command])).toEqual([
    'users',
    expect.stringContaining('No such file'),
    'agents\nmore',
  ]);
});
