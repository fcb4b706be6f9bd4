// The agents of the released home that work in place, and what a team leaves behind.
import { join } from 'node:path';
import { gate } from '../rig/model/model.ts';
import { outsideTurn } from '../rig/outside.ts';
import { PIXEL } from '../rig/steps.ts';
import { until } from './user.ts';

const callTool = (name, input) => ({ tool: { name: `mcp__muster__${name}`, input } });

/** Each is named for its kind, has edited `NAME.txt`, and has been told a word that no other knows. */
export async function addEachKind(rig, user) {
  await rig.muster(
    'account',
    'add',
    'pi',
    'local',
    '--url',
    `${rig.model.url}/v1`,
    '--model',
    'own-model',
    '--key-env',
    'LOCAL_KEY',
  );
  for (const [name, provider, word, ...flags] of [
    ['claude-chat', 'claude', 'walrus', '--view', 'chat'],
    ['claude-terminal', 'claude', 'heron', '--view', 'terminal'],
    ['codex-chat', 'codex', 'otter', '--view', 'chat'],
    ['codex-terminal', 'codex', 'badger', '--view', 'terminal'],
    ['opencode', 'opencode', 'marten'],
    ['pi', 'pi', 'ibex', '--account', 'local'],
  ]) {
    const path = join(rig.shop, `${name}.txt`);
    rig.commit(rig.shop, { [path]: 'empty\n' }, `Add a file for ${name}`);
    await user.start(name, provider, '--mode', 'edits', ...flags);
    await user.turn(
      name,
      `Remember the ${word}`,
      { thinking: 'The file comes first', read: path },
      { edit: { path, from: 'empty', to: word } },
      { text: `Wrote down the ${word}` },
    );
    await rig.muster('stop', name);
  }

  await user.start('shell', 'shell', '--env', 'GREETING=Good morning', '--', 'echo "$GREETING" | tee -a ~/shell.log');
  await rig.muster('wait', 'shell', '--until', 'exited');
}

export async function addFork(rig, user) {
  const { seq } = (await rig.muster('log', 'claude-chat')).findLast(({ kind }) => kind === 'turn');
  const { name } = await user.call('agent.fork', { agent: 'claude-chat', seq });
  await rig.muster('rename', name, 'fork');
  await user.turn('fork', 'Remember the puffin too', { text: 'Two animals now' });
  await rig.muster('stop', 'fork');
}

/** A session that ran outside Muster and has ended. */
export async function addMirror(rig, user) {
  const held = gate();
  const ended = outsideTurn(rig, 'codex', rig.model.script('Count the geese', [{ gate: held, text: 'Nine geese' }]));
  const { name } = await until(async () => (await user.call('agent.list')).find(({ mirror }) => mirror));
  held.open();
  await ended;
  await rig.muster('wait', name, '--until', 'exited');
}

/** A parent, the child that it started and that then changed its view, a task that the child did, a task that waits, and posts. */
export async function addTeam(rig, user) {
  await rig.muster('policy', '--cwd', rig.shop, '--starting', 'open');
  await user.start(
    'parent',
    'claude',
    '--view',
    'chat',
    '--mode',
    'edits',
    '--channels',
    'general,news',
    '--limit',
    'turns=40',
  );
  const prompt = rig.model.script('Count the shelves', [{ text: 'Twelve shelves' }]);
  rig.model.script('Twelve shelves', [
    callTool('post', { channel: 'news', text: 'The count is in' }),
    { text: 'Posted' },
  ]);
  await user.turn('parent', 'Delegate the count', callTool('start_agent', { name: 'child', role: 'counter', prompt }), {
    text: 'Delegated',
  });
  await until(async () => (await user.call('agent.get', { agent: 'parent' })).lastTurn.summary === 'Posted');

  rig.model.script('Count the tills', [callTool('finish_task', { id: 1, result: 'Three tills' }), { text: 'Done' }]);
  await rig.muster('task', 'add', 'counter', 'Count the tills');
  await until(async () => (await user.call('task.list'))[0].state === 'done');
  await user.settled('child');
  await rig.muster('view', 'child', 'chat');
  await rig.muster('task', 'add', 'painter', 'Paint the door', '--key', 'door');
  await rig.muster('post', 'news', 'We open at nine', '--key', 'opening');
  await rig.muster('stop', 'parent', '--family');
}

/** What the window saves. */
export async function addWindowState(_rig, user) {
  const agent = 'claude-chat';
  const { path } = await user.call('composer.keepImage', { agent, mediaType: 'image/png', base64: PIXEL });
  await user.call('composer.save', { agent, draft: { text: 'Half a thought', attachments: [path] } });
  await user.call('preferences.set', { theme: 'light' });
}
