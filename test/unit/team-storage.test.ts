import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { initialState } from '../../electron/agents/status.ts';
import { ScheduleStore } from '../../electron/features/schedules/schedule-store.ts';
import { PostStore } from '../../electron/features/teams/channels/post-store.ts';
import { TaskStore } from '../../electron/features/teams/tasks/task-store.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { openStore, SETTINGS } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';
import { openTeams } from './team-layer.ts';

/** The last version in which an agent's record held its membership and its outbox. */
const WHOLE_RECORDS = 8;
const ignore = () => {};

const sender = { peer: 'laptop', asker: 'lead@laptop', isAwaited: true };
const targetsWith = (remote) => [
  { to: { agent: 'b' }, next: [{ to: remote, next: [] }] },
  { to: { channel: 'general', ...remote }, next: [{ to: { task: 1, attempt: 1 }, next: [] }] },
];
const oldTargets = targetsWith({ far: { ...sender, re: 'm1' } });
const targets = targetsWith({ remote: { ...sender, messageId: 'm1' } });

function oldHome({ agent, tasks, sent }) {
  const home = scratchFolder();
  const db = new DatabaseSync(join(home, 'muster.db'));
  db.exec(`${migrations.slice(0, WHOLE_RECORDS).join('')} PRAGMA user_version = ${WHOLE_RECORDS}`);
  db.exec("INSERT INTO workspaces (id, path, trusted) VALUES ('w', '/w', 1)");
  const basics = { id: 'a', name: 'a', provider: 'plain', view: 'chat', workspaceId: 'w', cwd: '/w', createdAt: 1 };
  const blank = { settings: SETTINGS, applied: {}, sessions: [], isQueuePaused: false, state: initialState(1) };
  db.prepare("INSERT INTO agents VALUES ('a', 'a', 'w', ?, NULL)").run(
    JSON.stringify({ ...basics, ...blank, ...agent }),
  );
  for (const task of tasks) db.prepare('INSERT INTO tasks (is_live, record) VALUES (1, ?)').run(JSON.stringify(task));
  db.prepare("INSERT INTO mesh_sent VALUES ('s', NULL, 1, 1, ?), ('torn', NULL, 1, 1, '{')").run(JSON.stringify(sent));
  db.close();
  return home;
}

test('stored members, outboxes, tasks and sent messages keep their meaning under the new keys', async () => {
  const request = { id: 'r', kind: 'approval', title: 'Wants to', summary: 'Post', at: 1 };
  // A channel's name and a call's input are data, whatever they are called.
  const call = { type: 'call', name: 'channel.post', input: { far: 1, origins: 2 }, subject: 'post far' };
  const cursors = { far: 3, heard: 4, constructor: 5 };
  const same = {
    family: 'crew',
    team: 'kitchen',
    role: 'cook',
    channels: Object.keys(cursors),
    publish: [],
    limits: { turns: 3 },
    familyLimits: { cost: 2 },
    policy: { messaging: 'unheard-of' },
    isDetached: true,
    allWorkspaces: true,
    activity: 'Stirring',
    spent: { turns: 2 },
    unattended: { minutes: 0.5 },
  };
  const turn = { hops: 2, hasWorked: true, isSilent: true, isForUser: true, lastSent: { to: 'b', digest: 'd' } };
  const oldRequests = [{ request, deed: call, origins: oldTargets }];
  const member = {
    ...same,
    heard: cursors,
    turn: { ...turn, owed: oldTargets },
    asks: oldRequests,
    approved: oldRequests,
    allowed: ['start'],
    isSidelined: true,
    heldBy: 'r',
    cut: { origins: oldTargets },
    unfinished: oldTargets,
  };
  const entry = { id: 'm', isSent: false, exchange: { origins: oldTargets, hops: 1, answerOf: 'b' } };
  const task = { at: 1, role: 'cook', text: 'Soup', from: 'b', state: 'open', attempts: 0, workspaceId: 'w' };
  const asker = { id: 'b', family: 'crew', isApproved: false, hops: 1 };
  const offer = { owner: 'laptop', offer: 'o', hops: 1 };
  const store = openStore(
    oldHome({
      agent: { member, outbox: [entry, { id: 'plain', isSent: false }], delivered: [entry] },
      tasks: [
        { ...task, asker: { ...asker, owed: oldTargets } },
        { ...task, far: offer },
      ],
      sent: { id: 's', owed: oldTargets, isOpen: true },
    }),
  );
  const { roster, members } = await openTeams(store);

  expect(store.records.problems).toEqual([]);
  const requests = [{ request, action: call, replyTo: targets }];
  expect(members.get(roster.find('a'))).toEqual({
    ...same,
    cursors,
    turn: { ...turn, pendingReplies: targets },
    requests,
    approvedCalls: requests,
    allowedSubjects: ['start'],
    needsResume: true,
    guardRequestId: 'r',
    pausedTurn: { pendingReplies: targets },
    unfinishedReplies: targets,
  });
  const routed = { id: 'm', isSent: false, routing: { replyTo: targets, hops: 1, answerOf: 'b' } };
  expect(roster.find('a').outbox.entries).toEqual([routed, { id: 'plain', isSent: false }]);
  expect(JSON.parse(store.agents.data('a', 'outbox').value).delivered).toEqual([routed]);
  expect(new TaskStore(store, ignore).live()).toEqual([
    { ...task, id: 1, asker: { ...asker, pendingReplies: targets } },
    { ...task, id: 2, remote: offer },
  ]);
  const [sent, torn] = store.db.all('SELECT record FROM mesh_sent ORDER BY id').map(({ record }) => record);
  expect([JSON.parse(sent), torn]).toEqual([{ id: 's', pendingReplies: targets, isOpen: true }, '{']);
});

test('a task, a post or a schedule that cannot be read is named, and the others are still there', () => {
  const store = openStore();
  const posts = new PostStore(store, ignore);
  for (const text of ['One', 'Two', 'Three', 'Four']) posts.add({ channel: 'general', from: 'user', text }, undefined);
  for (const text of ['Soup', 'Pie']) new TaskStore(store, ignore).add({ role: 'cook', from: 'user', text });
  const nightly = { name: 'nightly', cron: '0 0 * * *', timezone: 'UTC', cwd: '/w', runs: [], confirmed: [] };
  new ScheduleStore(store).save(nightly);
  store.db.run("UPDATE posts SET record = '{' WHERE seq = 2");
  store.db.run("UPDATE tasks SET record = json_set(record, '$.state', 'lost') WHERE id = 1");
  store.db.run("INSERT INTO schedules VALUES ('weekly', '[]')");

  const page = posts.after('general', 0, 2, { workspaceId: 'w' }, 'crew');
  expect(page.map(({ text }) => text)).toEqual(['One', 'Three']);
  expect(new TaskStore(store, ignore).live()).toMatchObject([{ text: 'Pie' }]);
  expect(new ScheduleStore(store).all()).toEqual([nightly]);
  expect(store.records.problems).toEqual(
    ['post 2', 'task 1', 'the schedule weekly'].map((subject) => expect.stringContaining(`cannot read ${subject}:`)),
  );
});
