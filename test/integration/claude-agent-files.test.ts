// Muster can use every agent file that the real Claude Code loads.
// @module-tag full
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';

const FIELDS = {
  colon: 'hint: Say this: please',
  brackets: 'argument-hint: [file] [line]',
  signs: 'hint: *.ts files\nnote: @me `now`\nformat: %d: {x',
  tabs: 'hooks:\n\tStop: none',
  twice: 'model: opus\nmodel: haiku\nModel: sonnet',
  odd: 'permissionMode: sometimes\neffort: very high\nmodel: [opus, haiku]',
  star: 'tools: *',
  rules: 'tools: Read Bash(git add:*, git diff: *)\ndisallowedTools: Edit',
  list: 'hint: a: b\ntools:\n  - Read\n  - Bash',
};
const file = (name, fields = '', body = 'Look.') => `---\nname: ${name}\ndescription: Looks\n${fields}\n---\n${body}\n`;
const FILES = {
  ...Object.fromEntries(Object.entries(FIELDS).map(([name, fields]) => [`${name}.md`, file(name, fields)])),
  'long.md': file('long', '', 'Look closely. '.repeat(6000)),
  'README.md': file('read-me'),
  '.hidden.md': file('hidden'),
  'a.md': file('b'),
  'b.md': file('Code Reviewer'),
  'joined.md': '---\nname: joined\ndescription: Looks---\nLook.\n',
  'windows.md': `\ufeff${file('windows', 'hint: a: b').replaceAll('\n', '\r\n')}`,
};

test('every agent file that Claude loads can be used, with the tools that Claude gives it', async ({ rig, core }) => {
  for (const [path, text] of Object.entries(FILES)) rig.write(`shop/.claude/agents/${path}`, text);
  rig.write('shop/.claude/agents/notes/README.md', 'These are our agents.\n');
  const args = ['-p', 'Hello', '--agent', 'rules', '--output-format', 'stream-json', '--verbose'];
  const running = promisify(execFile)(join(rig.home, 'bin/claude'), args, { env: rig.env, cwd: rig.shop });
  running.child.stdin.end();
  const lines = (await running).stdout.trim().split('\n');
  const { agents: loaded } = lines.map((line) => JSON.parse(line)).find(({ subtype }) => subtype === 'init');
  const lastTools = () =>
    rig.model.requests
      .at(-1)
      .body.tools.flatMap(({ name }) => (/^(mcp__muster|Deferred)/.test(name) ? [] : name))
      .sort();
  expect(lastTools()).toEqual(['Bash', 'Read']);

  await core.call('workspace.add', { path: rig.shop, trust: true });
  const { agents } = await core.call('team.files', { cwd: rig.shop });
  expect(agents.flatMap(({ problem }) => problem ?? [])).toEqual([]);
  expect(agents).toHaveLength(Object.keys(FILES).length);
  expect(loaded).toEqual(expect.arrayContaining(agents.map(({ name }) => name)));
  expect(agents.find(({ name }) => name === 'twice').model).toBe('haiku');
  for (const name of ['rules', 'list']) {
    await core.start(name, undefined, { view: 'chat', prompt: 'Hello' });
    await core.wait(name, 'idle');
    expect(lastTools(), name).toEqual(['Bash', 'Read']);
  }
});
