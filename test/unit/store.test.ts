import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, it, onTestFinished } from 'vitest';
import { migrations } from '../../electron/store/migrations/migrations';
import { Store } from '../../electron/store/store';
import { scratchFolder } from './scratch';

function storeWithAgent(home = scratchFolder()) {
  const store = new Store(home);
  onTestFinished(() => store.db.close());
  store.saveWorkspace({ id: 'w', path: '/w', trusted: true, isLocked: false, confirmed: '', policy: '{}' });
  store.agents.insert({ id: 'a', name: 'a', workspaceId: 'w' });
  return store;
}

const said = (text) => ({ at: 1, body: { kind: 'said', text } });

it('keeps the place of a row that is written again, and counts only real changes', () => {
  const { transcripts } = storeWithAgent();
  const written = [
    ['x', 'one'],
    ['y', 'two'],
    ['x', 'one'],
    ['x', 'changed'],
  ].map(([key, text]) => transcripts.upsert('a', key, said(text)));
  expect(written.map((row) => row && [row.seq, row.rev])).toEqual([[1, 1], [2, 1], undefined, [1, 2]]);
});

it('pages in both directions, and says when there is more before', () => {
  const { transcripts } = storeWithAgent();
  for (const key of 'abcde') transcripts.upsert('a', key, said(key));
  const page = (range) => {
    const { rows, hasEarlier } = transcripts.page('a', { limit: 2, ...range });
    return [rows.map(({ text }) => text).join(''), hasEarlier];
  };
  expect([page({}), page({ before: 3 }), page({ after: 1 })]).toEqual([
    ['de', true],
    ['ab', false],
    ['bc', true],
  ]);
});

it('keeps large output out of the row, and marks where it is cut', () => {
  const { transcripts } = storeWithAgent();
  const body = { kind: 'tool', tool: 'run', title: 'yes', state: 'ok' };
  expect(transcripts.upsert('a', 't', { at: 1, body, detail: 'y'.repeat(200_005) })).toEqual({
    seq: 1,
    rev: 1,
    at: 1,
    ...body,
    hasDetail: true,
  });
  expect(transcripts.detail('a', 1)).toMatch(/y\n… 5 characters were cut\ny+$/);
});

it('shows a row that cannot be read as a note, among the others', () => {
  const { transcripts, db, records } = storeWithAgent();
  for (const key of 'abc') transcripts.upsert('a', key, said(key));
  db.run(`UPDATE transcript_rows SET body = '{"kind":"said"}' WHERE key = 'b'`);
  expect(transcripts.page('a', { limit: 9 }).rows.map(({ text }) => text)).toEqual([
    'a',
    'This row cannot be read.',
    'c',
  ]);
  expect(records.problems).toEqual([expect.stringContaining('row 2')]);
});

it('neither keeps nor announces a transaction that fails', () => {
  const { db, transcripts } = storeWithAgent();
  const announced = [];
  const failing = () => {
    transcripts.upsert('a', 'x', said('lost'));
    db.afterCommit(() => announced.push('x'));
    throw new Error('disk');
  };
  expect(() => db.transaction(failing)).toThrow('disk');
  expect([transcripts.page('a', { limit: 9 }).rows, announced]).toEqual([[], []]);
});

it('erases an agent with no rows from the backups, with its variables', () => {
  const home = scratchFolder();
  const store = storeWithAgent(home);
  store.agents.insert({ id: 'a', name: 'a', workspaceId: 'w', settings: { env: { WORD: 'walrus' } } });
  const backup = join(home, 'backups/recent.db');
  mkdirSync(dirname(backup), { recursive: true });
  store.db.run('VACUUM INTO ?', backup);
  expect(readFileSync(backup).includes('walrus')).toBe(true);
  store.eraseAgent('a');
  expect(readFileSync(backup).includes('walrus')).toBe(false);
});

it('refuses a database from a newer Muster, and leaves it as it is', () => {
  const home = scratchFolder();
  const newer = new Store(home);
  newer.db.run('PRAGMA user_version = 999');
  newer.db.close();
  const before = readFileSync(join(home, 'muster.db'));
  expect(() => new Store(home)).toThrow(expect.objectContaining({ code: 'newer-data' }));
  expect(readFileSync(join(home, 'muster.db')).equals(before)).toBe(true);
});

it('opens a database from before worktrees, with its workspaces, and backs it up first', () => {
  const home = scratchFolder();
  const old = new DatabaseSync(join(home, 'muster.db'));
  old.exec(`${migrations[0]} INSERT INTO workspaces VALUES ('w', '/w', 1); PRAGMA user_version = 1`);
  old.close();
  const store = new Store(home);
  onTestFinished(() => store.db.close());
  expect(store.workspaces()).toEqual([
    { id: 'w', path: '/w', trusted: true, isLocked: false, confirmed: '', policy: '{}' },
  ]);
  expect(store.db.all('SELECT * FROM worktrees')).toEqual([]);
  const backup = new DatabaseSync(join(home, 'backups/version-1.db'));
  onTestFinished(() => backup.close());
  expect([backup.prepare('PRAGMA user_version').get(), backup.prepare('SELECT * FROM workspaces').all()]).toEqual([
    { user_version: 1 },
    [{ id: 'w', path: '/w', trusted: 1 }],
  ]);
});
