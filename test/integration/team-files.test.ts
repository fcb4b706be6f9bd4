import { expect } from 'vitest';
import { test } from '../rig/team.ts';

test('an agent starts from its file, under the flags, with no more access than the user confirms', async ({
  rig,
  core,
}) => {
  const file = (mode) =>
    `---\nprovider: claude\nview: chat\nmodel: opus\nmode: ${mode}\nrole: cook\nlimits: {turns: 7}\n---\nUse butter.\n`;
  rig.write('.config/muster/agents/chef.md', file('edits'));
  rig.write('shop/.muster/agents/broken.md', '---\nmode: wild\n---\n');
  await rig.muster('add', rig.shop, '--trust');
  const start = (name, ...flags) => ['start', name, '--cwd', rig.shop, ...flags];
  expect(await rig.run(start('chef'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('asks for "Accepts edits"'),
  });
  expect(await rig.run(start('broken'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('broken.md, line 2: mode must be'),
  });
  expect(await rig.run(start('nobody'))).toMatchObject({ code: 2, stderr: expect.stringContaining('--provider') });
  expect(await rig.muster(...start('Chef', '--yes'))).toMatchObject({
    mode: 'edits',
    view: 'chat',
    role: 'cook',
    team: { limits: { turns: 7 } },
  });
  const second = await rig.muster(...start('second', '--file', 'chef', '--provider', 'codex', '--role', 'baker'));
  expect(second).toMatchObject({ provider: 'codex', model: 'gpt-5.5', mode: 'edits', role: 'baker' });

  rig.write('.config/muster/agents/chef.md', file('auto'));
  await expect(
    core.call('agent.start', { file: 'chef', cwd: rig.shop, confirmed: ['"Accepts edits"'] }),
  ).rejects.toMatchObject({ code: 'needs-confirmation' });
});

test("Claude Code's own agent files give their instructions, model and tools", async ({ rig, core }) => {
  const front =
    'name: proof-reader\ndescription: Use it when: prose changed\ntools: Read, Grep\nmodel: haiku\ncolor: red';
  rig.write('shop/.claude/agents/proof.md', `---\n${front}\n---\nMind the commas.\n`);
  await core.start('proof-reader', undefined, { view: 'chat', prompt: 'Hello' });
  await core.wait('proof-reader', 'idle');
  const { model, tools, system } = rig.model.requests.at(-1).body;
  expect([model, JSON.stringify(system)]).toEqual([
    expect.stringContaining('haiku'),
    expect.stringContaining('Mind the commas.'),
  ]);
  expect(tools.flatMap(({ name }) => (/^(mcp__muster|Deferred)/.test(name) ? [] : name)).sort()).toEqual([
    'Grep',
    'Read',
  ]);
});

test('the example team starts as one family, and its task goes to the lead', async ({ rig, core, team }) => {
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('team', 'example', rig.shop);
  const start = ['team', 'start', 'feature', '--cwd', rig.shop, '--prompt', 'Add a basket'];
  expect((await rig.run(start)).stderr).toContain('"Accepts edits" for builder');
  expect(await rig.muster('ps')).toEqual([]);
  expect(await rig.muster(...start, '--yes')).toMatchObject([
    { name: 'lead', provider: 'claude', team: { name: 'feature', familyLimits: { turns: 60 } } },
    { name: 'builder', mode: 'edits', git: { worktree: {} } },
    { name: 'reviewer', provider: 'codex' },
  ]);
  await core.wait('lead', 'idle');
  expect(await core.lines('lead')).toContain('message Add a basket');
  await team.as('lead', 'task.add', { role: 'reviewer', text: 'Look' });
  await team.gets('lead', [expect.stringMatching(/^reviewer result .*ok: delivered$/)]);
  await rig.muster('stop', 'lead', '--family');
  expect((await rig.muster('ps')).map(({ status }) => status)).toEqual(['asleep', 'asleep', 'asleep']);
});
