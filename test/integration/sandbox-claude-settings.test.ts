// The programs that the user's and the administrator's settings give a sandboxed Claude, and whether they leak its login.
// @module-tag full
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { startManagedHost } from '../rig/managed-host.ts';
import {
  changeJson,
  HELPERS_KEY,
  json,
  prepare,
  start,
  startHeaderService,
  startIn,
  withArgs,
} from '../rig/project-code.ts';
import { writeFiles } from '../rig/rig.ts';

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

test("Claude is refused the sandbox if its organization's server gives it a hook with args", async ({ rig, core }) => {
  rig.write('.claude/remote-settings.json', json({ hooks: withArgs('remote') }));
  await expect(start(core, 'claude', { view: 'chat', worktree: {} })).rejects.toThrow('from its server');
});
