import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelled } from '../../electron/agents/labels.ts';
import { mentions } from '../../electron/features/teams/channels/mentions.ts';
import { readAgentFile } from '../../electron/features/teams/files/agent-file.ts';
import { readTeamFile } from '../../electron/features/teams/files/team-file.ts';
import { Registry } from '../../electron/providers/registry.ts';
import { checkout, writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

const providers = new Registry().all;

function written(name, text, folder = scratchFolder()) {
  writeFiles(folder, { [name]: text });
  return join(folder, name);
}
const agent = (text) => readAgentFile(written('cook.md', text), providers);
const team = (text) =>
  readTeamFile(written('crew.yml', text), providers, (name) =>
    name.toLowerCase() === 'cook' ? { name, provider: 'claude', model: 'opus', limits: { turns: 3 } } : undefined,
  );

test.for([
  '---\nprovider: codex\nmode: edits\nchannels: [desk]\nlimits: {toolCalls: 1500, cost: 2.5}\n---\nStir.\nTaste.\n',
  '\ufeff\r\n--- \r\nProvider: Codex\r\n\r\nMODE: Edits\r\nChannels: Desk\r\nrole:\r\nLimits:\r\n  Tool Calls: 1,500\r\n  COST: $2.50\r\n---\r\n\r\nStir.\r\nTaste.',
  '---\ndescription: Cooks: soup #1\nprovider: "codex"\nmode: edits # for now\nchannels:\n  - #desk\nlimits:\n  tool_calls: 1500\n  cost: 2.5\n---\nStir.\nTaste.\n',
])('%j reads like a clean agent file', async (text) => {
  expect(await agent(text)).toMatchObject({
    name: 'cook',
    provider: 'codex',
    mode: 'edits',
    channels: ['desk'],
    instructions: 'Stir.\nTaste.',
    limits: { toolCalls: 1500, cost: 2.5 },
  });
});

test('the example in the manual is a good agent file', async () => {
  const [, example] = readFileSync(join(checkout, 'docs/agent-files.md'), 'utf8').split(/```(?:text\n)?/);
  expect(await agent(example)).toMatchObject({ publish: ['feature'], limits: { minutes: 90 } });
});

test('channels take commas and signs, an empty list is none, and front matter can be left out', async () => {
  expect(await agent('---\nchannels: #a, #b\npublish: []\n---')).toMatchObject({ channels: ['a', 'b'], publish: [] });
  for (const typed of ['[a, b] #only these', '#a #b', '[#a, #b]\ndescription: [Draft] soup'])
    expect((await agent(`---\nchannels: ${typed}\n---`)).channels).toEqual(['a', 'b']);
  expect(await agent('Stir.\n---\nTaste.')).toMatchObject({ instructions: 'Stir.\n---\nTaste.' });
});

test.for([
  ['\n---\nrole: a\npolicy: open\n---\n', 'cook.md, line 4: there is no field "policy"'],
  ['---\nlimits:\n  turns: 3\n  cost: 1,5\n---\n', 'line 4: limits.cost must be a number'],
  ['---\nlimits:\n  turn: 3\n---\n', 'line 3: limits: there is no field "turn"'],
  ['---\nlimits: 3\n---\n', 'line 2: limits: expected fields'],
  ['---\nprovider: shell\n---\n', 'line 2: provider must be one of claude'],
  ['---\nchannels:\n  - a\n  - b c\n---\n', 'line 4: channels must be one word'],
  ['---\nmodel: [a, b]\n---\n', 'line 2: model must be one value'],
  ['---\nmode: ask\n', 'line 1: the front matter that starts here has no closing'],
])('a mistake in an agent file is named: %#', async ([text, cause]) => {
  await expect(agent(text)).rejects.toThrow(cause);
});

test.for([
  'agents: [cook]\nchannels: [desk]',
  '\ufeffAgents: cook\r\n\r\nCHANNELS: #desk\r\n',
  'channels: desk\nagents:\n  Name: cook\n',
])('%j reads like a clean team file', async (text) => {
  expect((await team(text)).members).toMatchObject([{ name: 'cook', file: { model: 'opus', channels: ['desk'] } }]);
});

test("a member's fields go over the team's, and those over its file", async () => {
  const { members } = await team(
    'limits: {cost: 1, minutes: 2}\nagents:\n- name: b\n  file: cook\n  provider: codex\n  worktree: Yes\n  limits: {cost: 4}',
  );
  expect(members).toMatchObject([
    { worktree: true, file: { provider: 'codex', limits: { turns: 3, cost: 4, minutes: 2 } } },
  ]);
  expect(members[0].file.model).toBeUndefined();
});

test.for([
  ['agents:\n  - cook\n  - ghost\n', 'crew.yml, line 3: agents.name ghost needs a provider'],
  ['agents:\n  - name: a\n    file: ghost\n', 'line 3: agents.file names no agent file'],
  ['agents: [cook, Cook]', 'line 1: agents must each have a name of their own'],
  ['description: none', 'line 1: agents must list 1 to 20'],
])('a mistake in a team file is named: %#', async ([text, cause]) => {
  await expect(team(text)).rejects.toThrow(cause);
});

test('any front matter is read, or refused with its file and line', async () => {
  const folder = scratchFolder();
  const pieces = [
    '\n',
    '  ',
    '- ',
    ': ',
    '[',
    ']',
    '{',
    '}',
    '#',
    '*',
    '&',
    '"',
    'limits',
    'mode',
    'channels',
    '__proto__',
    'turns',
    '1',
    '---',
  ];
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 14 }), async (parts) => {
    const path = written('cook.md', `---\n${parts.join('')}\n---\n`, folder);
    const outcome = await readAgentFile(path, providers).catch((error) => error.message);
    expect(outcome.name ?? outcome).toMatch(/^cook$|cook\.md, line \d+: /);
  });
  await fc.assert(property, { seed: 5, numRuns: 400 });
});

test.for([
  ['@ann.', true],
  ['(@ANN)', true],
  ['@anna', false],
  ['@ann-2', false],
  ['@ann.smith', false],
  ['mail@ann', false],
])('%s mentions ann: %s', ([text, isMention]) => expect(mentions(text, 'ann')).toBe(isMention));

test("an agent's text never starts a prompt, and holds no label but its own", () => {
  const pieces = [
    '!',
    '/',
    '\n',
    ' ',
    '[',
    '\\',
    'Message from the agent x]',
    'Note from Muster]',
    'Task 1 from the user]',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
    const text = labelled({ from: 'a', text: parts.join('') });
    expect([
      text.startsWith('[Message from the agent a] '),
      text.match(/(?<!\\)\[\s*(Message|Note|Task)/g).length,
    ]).toEqual([true, 1]);
  });
  fc.assert(property, { seed: 5 });
});
