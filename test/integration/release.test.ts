// Today's code uses each thing in the home that the released version left. test/release/scenario.ts made that home.
// @module-tag full
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { ACCOUNT_ENV } from '../release/fixture.ts';
import { contents } from '../rig/contents.ts';
import { test as inEmptyHome } from '../rig/core.ts';
import { test, unpackRelease } from '../rig/release.ts';
import { createRig } from '../rig/rig.ts';
import { outline } from '../rig/shorthand.ts';
import { callerOf } from '../rig/socket.ts';
import { PIXEL } from '../rig/steps.ts';
import { use } from '../rig/team.ts';
import { QUICK, someQuick } from '../rig/tiers.ts';
import { list } from '../rig/work.ts';

const DAY_MS = 86_400_000;

/** Sends a message, to which the model answers with these steps, and returns the agent once the turn has completed. */
async function turn(rig, name, text, ...steps) {
  await rig.muster('send', name, rig.model.script(text, steps));
  const agent = await rig.muster('wait', name);
  expect(agent).toMatchObject({ status: 'idle', lastTurn: { outcome: 'completed' } });
  return agent;
}

/** Muster's own notes are left out, since their wording may change. */
const conversation = async (rig, name) =>
  outline((await rig.muster('log', name)).filter(({ kind }) => kind !== 'note'));
const turnRows = async (rig, name) => (await rig.muster('log', name)).filter(({ kind }) => kind === 'turn');
const changedPaths = async (rig, ...args) => (await rig.muster('diff', ...args)).files.map(({ path }) => path);
const errorCode = async (rig, ...args) => JSON.parse((await rig.run(['--json', ...args])).stdout).error?.code;

describe('agents', () => {
  test('the roster has each agent with its provider, view, place and relatives', QUICK, async ({ rig }) => {
    // The host reads each agent's repository in the background, and `radar` waits for that.
    await rig.muster('radar');
    const agents = Object.fromEntries((await rig.muster('ps')).map((agent) => [agent.name, agent]));
    const inPlace = (provider, view) => ({ provider, view, cwd: rig.shop, git: { branch: 'main' } });
    const inWorktree = (provider, view, name) => ({
      provider,
      view,
      git: { branch: `muster/${name}`, base: 'main', worktree: { isGone: false } },
    });
    expect(agents).toMatchObject({
      'claude-chat': { ...inPlace('claude', 'chat'), mode: 'edits', lastTurn: { summary: 'Wrote down the walrus' } },
      'claude-terminal': inPlace('claude', 'terminal'),
      'codex-chat': inPlace('codex', 'chat'),
      'codex-terminal': inPlace('codex', 'terminal'),
      opencode: inPlace('opencode', 'chat'),
      pi: { ...inPlace('pi', 'chat'), account: 'local' },
      shell: { provider: 'shell', status: 'exited', exitCode: 0 },
      'count-geese': { provider: 'codex', status: 'exited', mirror: {} },
      parent: { team: { channels: ['general', 'news'], limits: { turns: 40 }, policy: { starting: 'open' } } },
      child: { parent: 'parent', role: 'counter', team: { family: agents.parent.team.family } },
      turns: inWorktree('claude', 'chat', 'turns'),
      reviewed: inWorktree('codex', 'chat', 'reviewed'),
      'reviewed-review': { parent: 'reviewed', mode: 'plan', cwd: agents.reviewed.cwd },
      landed: inWorktree('claude', 'terminal', 'landed'),
      conflicted: inWorktree('codex', 'terminal', 'conflicted'),
      'race-claude': { race: 'race' },
      'race-codex': { race: 'race' },
    });
    expect(Object.values(agents).flatMap(({ problem, git }) => problem ?? git?.problem ?? [])).toEqual([]);
    for (const name of Object.keys(agents)) await rig.muster('log', name);
    await rig.muster('archive');
    expect((await callerOf(rig)('host.snapshot')).unreadable).toEqual([]);
  });

  someQuick(test, [
    ['claude-chat', 'walrus'],
    ['claude-terminal', 'heron'],
    ['codex-chat', 'otter'],
    ['codex-terminal', 'badger'],
    ['opencode', 'marten'],
    ['pi', 'ibex'],
  ])('%s keeps its transcript, and resumes its session', async ([name, word], { rig }) => {
    const before = [
      `message Remember the ${word}`,
      'thought The file comes first',
      `read ${name}.txt: ok`,
      `edit ${name}.txt: ok`,
      `said Wrote down the ${word}`,
      'turn completed',
    ];
    expect(await conversation(rig, name)).toEqual(before);
    // An export has the details of tool calls.
    expect((await rig.run(['export', name])).stdout).toMatch(new RegExp(`^-empty\\n(\\\\.*\\n)?\\+${word}$`, 'm'));

    const { sessionId } = await rig.muster('status', name);
    await rig.muster('resume', name);
    expect(await turn(rig, name, 'Which animal?', { text: 'That one' })).toMatchObject({ sessionId });
    expect(rig.model.lastRequest()).toContain(`Wrote down the ${word}`);
    expect(await conversation(rig, name)).toEqual([
      ...before,
      'message Which animal?',
      'said That one',
      'turn completed',
    ]);
  });

  test('a fork and a reviewer go on in their own sessions', async ({ rig }) => {
    await turn(rig, 'fork', 'Which animals?');
    expect(rig.model.lastRequest()).toMatch(/Wrote down the walrus.*Two animals now/);
    await turn(rig, 'reviewed-review', 'Anything else?');
    expect(rig.model.lastRequest()).toMatch(/\+tea 4.*The hours lack a day/);
  });

  test('a shell shows its last screen, and runs its command again with its variables', async ({ rig }) => {
    expect((await rig.muster('screen', 'shell')).text).toContain('Good morning');
    await rig.muster('resume', 'shell');
    await rig.muster('wait', 'shell', '--until', 'exited');
    expect(rig.read('shell.log')).toBe('Good morning\n');
  });

  test('a mirror keeps its rows, and its session can be adopted', async ({ rig }) => {
    expect(await conversation(rig, 'count-geese')).toEqual([
      'message Count the geese',
      'said Nine geese',
      'turn completed',
    ]);
    const { sessionId } = await rig.muster('status', 'count-geese');
    await rig.muster('adopt', sessionId, '--name', 'adopted', '--view', 'chat');
    await turn(rig, 'adopted', 'And the ducks?');
    expect(rig.model.lastRequest()).toContain('Nine geese');
  });

  test('search finds messages and the output of tools, and usage adds up the turns', async ({ rig }) => {
    const agentsWith = async (...words) => [
      ...new Set((await rig.muster('search', ...words)).map(({ agent }) => agent)),
    ];
    expect(await agentsWith('"Remember the heron"')).toEqual(['claude-terminal']);
    expect(await agentsWith('+marten')).toEqual(['opencode']);
    expect(await rig.muster('usage', '--since', '1d')).toContainEqual(
      expect.objectContaining({ name: 'codex-chat', turns: 1, inputTokens: 300, outputTokens: 60 }),
    );
  });

  test('an account still gives its agent its endpoint, model and key', async ({ rig }) => {
    expect(await rig.muster('account', 'ls')).toContainEqual(
      expect.objectContaining({ provider: 'pi', name: 'local', kind: 'endpoint', url: `${rig.model.url}/v1` }),
    );
    await turn(rig, 'pi', 'Who pays?');
    expect(rig.model.requests.at(-1)).toMatchObject({
      headers: { authorization: `Bearer ${ACCOUNT_ENV.LOCAL_KEY}` },
      body: { model: 'own-model' },
    });
  });

  test('a draft with its image can be sent, and the settings are kept', async ({ rig }) => {
    const { id } = await rig.muster('status', 'claude-chat');
    const { draft, history } = await callerOf(rig)('composer.read', { agent: id });
    expect([draft.text, history]).toEqual(['Half a thought', ['Remember the walrus']]);
    expect(readFileSync(draft.attachments[0], 'base64')).toBe(PIXEL);
    await rig.muster('send', 'claude-chat', draft.text, '--attach', draft.attachments[0]);
    await rig.muster('wait', 'claude-chat');
    expect(rig.model.lastRequest()).toContain('"media_type":"image/png"');
    expect((await callerOf(rig)('host.snapshot')).preferences.theme).toBe('light');
  });
});

/** The check that the release confirmed writes in the home folder. */
async function allowCheckLog(rig) {
  const { id: workspaceId } = await rig.muster('add', rig.shop);
  await callerOf(rig)('sandbox.allow', { workspaceId, kind: 'write', target: join(rig.home, 'checks.log') });
}

describe('changes', () => {
  /** Has today's host open the home, and then has git delete every object that nothing holds on to. */
  async function collectGarbage(rig) {
    await rig.muster('radar');
    rig.git(rig.shop, 'reflog', 'expire', '--expire=now', '--all');
    rig.git(rig.shop, 'gc', '--prune=now');
  }

  test('every turn and a revert can be undone and redone, with exact bytes and permissions', QUICK, async ({ rig }) => {
    await collectGarbage(rig);
    const { cwd } = await rig.muster('status', 'turns');
    const rows = await turnRows(rig, 'turns');
    expect(rows.map(({ checkpoint }) => checkpoint.state)).toEqual(['saved', 'saved', 'saved', 'undone']);
    expect((await rig.muster('diff', 'turns', '--turn', rows[0].seq)).patch).toMatch(
      /\+second\n[\s\S]*\+nearly last\n/,
    );
    const found = contents(cwd);
    expect(found).toMatchObject({ 'list.txt': `100644 ${list({ 2: 'second' })}`, 'private.txt': '100755 three\n' });
    const filesAfter = async (direction) => {
      await rig.muster(direction, 'turns');
      return contents(cwd);
    };

    const redone = await filesAfter('redo');
    expect([redone['notes.txt'], redone['README.md']]).toEqual(['100644 notes\n', undefined]);
    expect(await filesAfter('undo')).toEqual(found);
    expect((await filesAfter('undo'))['list.txt']).toBe(`100644 ${list({ 2: 'second', 28: 'nearly last' })}`);
    expect((await filesAfter('undo'))['private.txt']).toBe('100640 one\r\ntwo\r\n');
    expect((await filesAfter('undo'))['private.txt']).toBeUndefined();
    expect((await filesAfter('undo'))['list.txt']).toBe(`100644 ${list()}`);
    expect(await changedPaths(rig, 'turns')).toEqual([]);

    for (let step = 0; step < 3; step++) await filesAfter('redo');
    expect(await filesAfter('redo')).toEqual(found);
  });

  test('an agent hears of the undo that it was not yet told of, and its new turn can be undone', async ({ rig }) => {
    const { cwd } = await turn(rig, 'turns', 'Add one more', { run: 'echo more > more.txt' });
    expect(rig.model.requests.at(-1).prompts.join('\n').split('Swap the readme for notes')[1]).toContain('notes.txt');
    expect(await rig.muster('undo', 'turns')).toMatchObject({ files: ['more.txt'] });
    expect(existsSync(join(cwd, 'more.txt'))).toBe(false);
  });

  test('an agent in place has its diff from the commit that it started at, and undoes only its own turn', async ({
    rig,
  }) => {
    expect((await rig.muster('diff', 'pi')).patch).toMatch(/^-empty\n\+ibex$/m);
    expect(await rig.muster('undo', 'codex-chat')).toMatchObject({ files: ['codex-chat.txt'] });
    expect([rig.read('shop/codex-chat.txt'), rig.read('shop/pi.txt')]).toEqual(['empty\n', 'ibex\n']);
  });

  test('a review goes on from where it was finished, with its viewed files and its unsent comment', async ({ rig }) => {
    await collectGarbage(rig);
    expect((await rig.muster('diff', 'reviewed')).files).toMatchObject([
      { path: 'hours.txt', status: 'added', isViewed: true },
      { path: 'prices.txt', status: 'added', isViewed: false },
    ]);
    const unreviewed = await rig.muster('diff', 'reviewed', '--unreviewed');
    expect(unreviewed).toMatchObject({
      files: [{ path: 'prices.txt' }],
      patch: expect.stringContaining('-tea 3\n+tea 4'),
    });

    await callerOf(rig)('review.send', { agent: 'reviewed' });
    await rig.muster('wait', 'reviewed');
    expect(rig.model.lastRequest()).toMatch(/Tea costs four.*hours\.txt.*We close at six/);
    await callerOf(rig)('review.finish', { agent: 'reviewed', to: unreviewed.to });
    expect(await changedPaths(rig, 'reviewed', '--unreviewed')).toEqual([]);
  });

  test('an agent that has landed once lands only its later work, after the confirmed check', async ({ rig }) => {
    expect(await changedPaths(rig, 'landed')).toEqual(['second.txt']);
    // Its check writes in the home folder, which takes the upgrade step.
    expect((await rig.run(['land', 'landed'])).stderr).toContain(
      'create ~/checks.log, then add `write: [~/checks.log]`',
    );
    const path = 'shop/.muster/workspace.yml';
    rig.write('checks.log', '');
    rig.write(path, `${rig.read(path)}sandbox:\n  write: ~/checks.log\n`);
    await rig.muster('setup', rig.shop, '--confirm');
    const { commit, files } = await rig.muster('land', 'landed');
    expect([files, rig.git(rig.shop, 'rev-parse', 'main')]).toEqual([['second.txt'], commit]);
    expect(['shop/first.txt', 'shop/second.txt', 'checks.log'].map(rig.read)).toEqual([
      'first\n',
      'second\n',
      expect.stringContaining('checked\n'),
    ]);

    await turn(rig, 'landed', 'What next?');
    expect(rig.model.lastRequest()).toMatch(/Write the first part.*Write the second part/);
  });

  test('a conflict that was handed back does not land until the agent has resolved it', async ({ rig }) => {
    await allowCheckLog(rig);
    const main = rig.git(rig.shop, 'rev-parse', 'main');
    expect(await errorCode(rig, 'land', 'conflicted')).toBe('dirty');
    expect(rig.git(rig.shop, 'rev-parse', 'main')).toBe(main);

    await turn(rig, 'conflicted', 'Keep both', { run: "sed -i '/^[<=>]\\{7\\}/d' list.txt" });
    await rig.muster('land', 'conflicted');
    expect(rig.read('shop/list.txt')).toBe(list({ 15: 'from the agent\nfrom the user' }));
    expect(rig.git(rig.shop, 'rev-list', 'main')).toContain(main);
  });

  test('what was under refs/muster is moved out of the repository, and a mirror push has none of it', async ({
    rig,
  }) => {
    const refs = () => rig.git(rig.shop, 'for-each-ref', 'refs/muster');
    const history = () => rig.git(rig.shop, 'rev-list', '--all', '--objects');
    expect([refs(), history()]).toEqual([
      expect.stringContaining('refs/muster/'),
      expect.stringContaining('untracked.txt'),
    ]);
    await rig.muster('ps');
    expect([refs(), history()]).toEqual(['', expect.not.stringContaining('untracked.txt')]);
  });

  test('an archive comes back with its unpushed commit, its loose files and its session', async ({ rig }) => {
    await collectGarbage(rig);
    expect(rig.git(rig.shop, 'log', '--branches', '--remotes', '--format=%s')).not.toContain('Unpushed work');
    expect(await rig.muster('archive', 'ls')).toMatchObject([{ name: 'archived', branch: 'muster/archived' }]);

    const { cwd } = await rig.muster('archive', 'restore', 'archived');
    expect(rig.git(cwd, 'log', '-1', '--format=%s%d')).toBe('Unpushed work (HEAD -> muster/archived)');
    expect(rig.git(cwd, 'status', '--porcelain')).toBe(' M committed.txt\n?? untracked.txt');
    await turn(rig, 'archived', 'Where were we?');
    expect(rig.model.lastRequest()).toMatch(/Remember the lynx.*Left it half done/);
    expect(contents(cwd)).toMatchObject({
      'committed.txt': '100644 committed\nuncommitted\n',
      'untracked.txt': '100600 untracked\n',
      'setup.log': '100644 ready\n',
    });
    expect(await rig.muster('archive', 'ls')).toEqual([]);
  });

  test('a race keeps its results and its own check, and can be ended', async ({ rig }) => {
    const checks = async () => (await rig.muster('standings', 'race')).map(({ agent, check }) => `${agent} ${check}`);
    expect(await checks()).toEqual(['race-claude passed', 'race-codex failed']);

    await allowCheckLog(rig);
    // The failed check printed the entry in capitals.
    rig.model.script('RACE-CODEX', [{ run: 'echo claude >> entry.txt' }]);
    await rig.muster('job', 'send', 'race-codex');
    await expect.poll(checks).toEqual(['race-claude passed', 'race-codex passed']);

    await rig.muster('land', 'race-claude');
    await rig.muster('keep', 'race-claude', '--yes');
    expect(rig.read('shop/entry.txt')).toBe('race-claude\n');
    expect((await rig.muster('archive', 'ls')).map(({ name }) => name)).toContain('race-codex');
  });

  test('the loser of a race can be archived while its failed check is as the release left it', async ({ rig }) => {
    const { cwd } = await rig.muster('status', 'race-codex');
    await rig.muster('keep', 'race-claude', '--yes');
    expect(existsSync(cwd)).toBe(false);
    expect((await rig.muster('ps')).filter((agent) => agent.cwd === cwd)).toEqual([]);
  });

  test('the set-up commands are still confirmed, and run for a new worktree with ports of its own', async ({ rig }) => {
    expect(await rig.muster('setup', rig.shop)).toMatchObject({ isConfirmed: true, file: { copy: ['.env'] } });
    const taken = (await rig.muster('ps')).flatMap(({ git }) => git?.worktree?.ports ?? []);
    const { cwd, git } = await rig.muster('start', 'new', '--provider', 'shell', '--cwd', rig.shop, '--worktree');
    expect(contents(cwd)).toMatchObject({ '.env': '100644 COLOUR=green\n', 'setup.log': '100644 ready\n' });
    expect(taken).not.toEqual([]);
    expect(taken).not.toContain(git.worktree.ports[0]);
  });
});

describe('teams, schedules and the mesh', () => {
  test('a parent still reaches its child, and hears the answer and the post that it had missed', async ({ rig }) => {
    const text = rig.model.script('Count them again', [{ text: 'Thirteen shelves' }]);
    await rig.muster(
      'send',
      'parent',
      rig.model.script('Ask again', [use('claude', 'send_message', { to: 'child', text })]),
    );
    await expect.poll(() => conversation(rig, 'parent')).toContain('message Thirteen shelves');
    const heardWith = (prompt) =>
      JSON.stringify(rig.model.requests.find(({ prompts }) => prompts.join().includes(prompt)).body);
    expect(heardWith('Ask again')).toMatch(/Delegate the count.*We open at nine/);
    expect(heardWith('Count them again')).toMatch(/Count the shelves.*Three tills/);
  });

  test('tasks and posts keep their numbers and keys, and the open task goes to a new agent', QUICK, async ({ rig }) => {
    expect(await rig.muster('task', 'ls')).toMatchObject([
      { id: 1, workspace: 'shop', role: 'counter', state: 'done', holder: 'child', result: 'Three tills' },
      { id: 2, workspace: 'shop', role: 'painter', state: 'open', text: 'Paint the door' },
    ]);
    expect(await rig.muster('task', 'add', 'painter', 'Paint the door', '--key', 'door')).toMatchObject({ id: 2 });
    rig.model.script('Paint the door', [use('claude', 'finish_task', { id: 2, result: 'It is green' })]);
    await rig.muster(
      'start',
      'painter',
      '--provider',
      'claude',
      '--view',
      'chat',
      '--cwd',
      rig.shop,
      '--role',
      'painter',
    );
    await expect
      .poll(async () => (await rig.muster('task', 'ls'))[1])
      .toMatchObject({ state: 'done', holder: 'painter', result: 'It is green' });

    await rig.muster('post', 'news', 'We open at nine', '--key', 'opening');
    await rig.muster('post', 'news', 'We close at six');
    expect((await rig.muster('read', 'news')).posts).toMatchObject([
      { seq: 1, workspaceId: expect.any(String), from: 'parent', text: 'The count is in' },
      { seq: 2, from: 'user', text: 'We open at nine' },
      { seq: 4, from: 'user', text: 'We close at six' },
    ]);
  });

  test('a schedule is still due, keeps its last run, and starts another with its settings', async ({ rig }) => {
    const now = Date.now();
    const [schedule] = await rig.muster('schedule', 'ls');
    expect(schedule).toMatchObject({ name: 'daily', timezone: 'UTC', runs: [{ state: 'started' }] });
    expect(schedule.nextAt).toBeGreaterThan(now);
    expect(await conversation(rig, schedule.runs[0].agent)).toContain('said The stock is fine');

    rig.model.script('Check the stock', [{ text: 'The stock is low. Order more?' }]);
    const { runs } = await rig.muster('schedule', 'run', 'daily');
    expect(await rig.muster('wait', runs[0].agent)).toMatchObject({
      provider: 'claude',
      mode: 'plan',
      lastTurn: { summary: 'The stock is low. Order more?' },
    });
  });

  test('the mesh runs with its keys, lets the invited peer in with its access, and delivers the waiting post', async ({
    rig,
  }) => {
    expect(await rig.muster('mesh', 'status')).toMatchObject({
      mesh: { space: 'team', name: 'desk', isConnected: false, peers: [{ name: 'laptop', isOnline: false }] },
      server: { spaces: [{ name: 'team', members: ['desk', 'laptop'] }] },
      ssh: { laptop: 'me@laptop.invalid' },
      unsent: 1,
    });
    await rig.muster('mesh', 'serve', '--background');

    const laptop = await createRig();
    onTestFinished(laptop.dispose);
    await laptop.muster('mesh', 'join', join(rig.home, 'laptop.muster.json'));
    await expect
      .poll(async () => (await laptop.muster('read', 'machines')).posts.map(({ text }) => text))
      .toEqual(['Sent while the server was down']);
    await expect.poll(async () => (await laptop.muster('ps')).map(({ name }) => name)).toContain('claude-chat@desk');
    await turn(laptop, 'claude-chat@desk', 'Hello from afar');
    expect(rig.model.lastRequest()).toMatch(/walrus.*Hello from afar/);
    expect(await errorCode(laptop, 'stop', 'claude-chat@desk')).toBe('forbidden');
  });
});

inEmptyHome(
  'after 40 days the checkpoints have expired and runs were missed, but the archive is whole',
  async ({ rig }) => {
    await unpackRelease(rig, { ageMs: 40 * DAY_MS });
    await expect
      .poll(async () => (await turnRows(rig, 'turns')).map(({ checkpoint }) => checkpoint.state))
      .toEqual(['none', 'none', 'none', 'none']);
    expect((await rig.muster('schedule', 'ls'))[0].runs).toContainEqual(expect.objectContaining({ state: 'missed' }));

    rig.git(rig.shop, 'gc', '--prune=now');
    const { cwd } = await rig.muster('archive', 'restore', 'archived');
    expect(contents(cwd)['committed.txt']).toBe('100644 committed\nuncommitted\n');
  },
);
