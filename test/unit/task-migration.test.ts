import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { Database } from '../../electron/store/database.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { scratchFolder } from './scratch.ts';

const BEFORE_WORKSPACES = 6;

test('stored tasks and posts get the workspace that there is evidence for, and otherwise stay for all', () => {
  const path = join(scratchFolder(), 'muster.db');
  const old = new DatabaseSync(path);
  old.exec(`${migrations.slice(0, BEFORE_WORKSPACES).join('')} PRAGMA user_version = ${BEFORE_WORKSPACES}`);
  old.exec("INSERT INTO workspaces (id, path, trusted) VALUES ('shop', '/shop', 1), ('barn', '/barn', 1)");
  const insert = (sql, record, ...values) => old.prepare(sql).run(...values, JSON.stringify(record));
  for (const [id, workspace, role] of [
    ['a', 'shop', 'builder'],
    ['b', 'barn', 'builder'],
    ['c', 'barn', 'painter'],
  ])
    insert('INSERT INTO agents VALUES (?, ?, ?, ?, NULL)', { member: { role } }, id, id, workspace);
  const tasks = [
    { role: 'painter', asker: { id: 'a' } },
    { role: 'builder', holderId: 'b' },
    { role: 'painter' },
    { role: 'builder' },
    { role: 'painter', holderId: 'c', far: { owner: 'laptop' } },
  ];
  for (const task of tasks) insert('INSERT INTO tasks (is_live, record) VALUES (1, ?)', task);
  for (const post of [{ senderId: 'b' }, { from: 'user' }])
    insert("INSERT INTO posts (channel, record) VALUES ('general', ?)", post);
  old.close();

  const db = new Database(path);
  const records = (table) => db.all(`SELECT record FROM ${table}`).map(({ record }) => JSON.parse(record));
  const workspaces = ['shop', 'barn', 'barn', undefined, undefined];
  const expected = tasks.map(({ far, ...task }, at) => ({ ...task, remote: far, workspaceId: workspaces[at] }));
  expect(records('tasks')).toEqual(expected);
  expect(records('posts')).toEqual([{ senderId: 'b', workspaceId: 'barn' }, { from: 'user' }]);
  db.close();
});
