// Who a caller is, and what it must name.
import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { startHost } from '../../electron/host/host.ts';
import { ancestryOf } from '../../electron/platform/processes.ts';
import { startCore } from '../rig/core.ts';
import { checkout } from '../rig/rig.ts';
import { openDatabase } from '../rig/storage-faults.ts';
import { tokenOf } from '../rig/team.ts';
import { test, WORKSPACE_FILE } from '../rig/work.ts';

const bare = (rig, args, more = '') =>
  `env -i HOME=${rig.home} MUSTER_HOME=${rig.env.MUSTER_HOME} ${more} ${rig.command} ${args}`;

async function startAsking(rig, core) {
  const prompt = rig.model.script('Make it', [{ run: 'touch made', asks: true }]);
  await core.start('other', 'claude', { view: 'chat', prompt });
  return core.wait('other', 'blocked');
}

test("an agent's commands stay that agent, whatever their environment says", async ({ rig, core, agent }) => {
  const other = await startAsking(rig, core);
  const answer = bare(rig, 'answer other allow');
  const ways = {
    cleared: answer,
    detached: `setsid -f sh -c '${answer}; true'`,
    orphaned: `env -i sh -c '(${answer}; true) &'`,
    borrowed: bare(rig, 'rename other mine', `MUSTER_AGENT_TOKEN=${tokenOf(other)}`),
  };
  await agent(
    'a',
    Object.entries(ways)
      .map(([name, line]) => `$ ${line} > ~/${name} 2>&1`)
      .join('\n'),
  );
  for (const name of Object.keys(ways)) await expect.poll(() => rig.read(name), name).toMatch(/\ba may not/);
  expect((await core.get('other')).requests).toHaveLength(1);

  await core.start('mine', 'shell', { args: [answer] });
  await core.wait('other', 'idle');
  expect(statSync(join(rig.shop, 'made')).isFile()).toBe(true);
});

test("a host knows an agent's processes before it has picked the agent up", async ({ rig, core, agent }) => {
  await agent('a');
  const { id, pid } = await core.get('a');
  await core.close();
  const next = await startHost({ home: rig.env.MUSTER_HOME, entriesDir: join(checkout, 'out/main') });
  expect(next.identify(undefined, { ancestry: ancestryOf(pid) })).toEqual({ kind: 'agent', agentId: id });
  await next.call('agent.list', {}, USER);
  await next.close();
});

test('a job is its agent, and not the user', async ({ rig, core, agent }) => {
  rig.write(WORKSPACE_FILE, `setup: ${bare(rig, 'answer other allow')} > ~/said 2>&1; true\n`);
  await startAsking(rig, core);
  await agent('a');
  expect(rig.read('said')).toMatch(/\ba may not/);
  expect((await core.get('other')).requests).toHaveLength(1);
});

test('with several requests waiting, an answer must name one', async ({ rig, core }) => {
  const { id: agentId } = await startAsking(rig, core);
  const caller = { kind: 'agent', agentId };
  core.host.call('self.ask', { question: 'Which colour?' }, caller).catch(() => {});
  await expect.poll(async () => (await core.get('other')).requests).toHaveLength(2);
  const [first, second] = (await core.get('other')).requests;

  const { code, stderr } = await rig.run(['answer', 'other', 'allow']);
  expect(code).toBe(1);
  for (const part of ['--request', first.id, 'touch made', second.id, 'Which colour?']) expect(stderr).toContain(part);
  const { requests } = await rig.muster('answer', 'other', 'allow', '--request', second.id, '--text', 'Red');
  expect(requests).toEqual([first]);
});

const isOnDisk = (rig, text) =>
  globSync(join(rig.env.MUSTER_HOME, '**'), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .some(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(text));

test("an agent's variables are stored encrypted, and reach it after a restart", async ({ rig, core, agent }) => {
  await agent('a', undefined, { env: { DEPLOY_TOKEN: 'made-up-secret' } });
  await core.call('agent.stop', { agent: 'a' });
  expect(isOnDisk(rig, 'made-up-secret')).toBe(false);
  await core.close();
  const next = await startCore(rig);
  await next.turn('a', '$ echo $DEPLOY_TOKEN > ~/seen');
  expect(rig.read('seen')).toBe('made-up-secret\n');
  await next.close();
});

test('variables that were stored in the clear are encrypted', async ({ rig, core, agent }) => {
  await agent('a');
  await core.call('agent.stop', { agent: 'a' });
  await core.close();
  const db = openDatabase(rig);
  db.exec(`UPDATE agents SET record = json_set(record, '$.settings.env.DEPLOY_TOKEN', 'made-up-secret')`);
  const next = await startCore(rig);
  await expect.poll(() => db.prepare('SELECT record FROM agents').get().record).not.toContain('made-up-secret');
  db.close();
  await next.turn('a', '$ echo $DEPLOY_TOKEN > ~/seen');
  expect(rig.read('seen')).toBe('made-up-secret\n');
  await next.close();
});
