import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { WorktreeArchiver } from '../../electron/features/worktrees/archiver.ts';
import { WorkingCopies } from '../../electron/features/worktrees/working-copy.ts';
import { Worktrees } from '../../electron/features/worktrees/worktrees.ts';
import { Jobs } from '../../electron/jobs/jobs.ts';
import { Leases } from '../../electron/jobs/leases.ts';
import { Operations } from '../../electron/jobs/operations.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { openAgents, openStore } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

const BEFORE_RENAMED_KEYS = 8;
const HOME = '/home';
const ignore = () => {};

const worktreeOf = (id, fields = {}) => ({
  id,
  workspaceId: 'w',
  source: '/w',
  path: `${HOME}/worktrees/w/${id}`,
  branch: `muster/${id}`,
  isOwnBranch: true,
  stage: 'ready',
  ...fields,
});

function failAfter(store, change) {
  const failing = () => {
    change();
    throw new Error('later in the transaction');
  };
  expect(() => store.db.transaction(failing)).toThrow('later in the transaction');
}

test('a worktree is one object that follows its commits, and keeps its last value once it is removed', () => {
  const store = openStore();
  const worktrees = new Worktrees(store, HOME);
  worktrees.add(worktreeOf('a'));
  const worktree = worktrees.containing(`${HOME}/worktrees/w/a/src`);
  expect(worktrees.all()[0]).toBe(worktree);
  expect(worktrees.containing(`${HOME}/worktrees/w/ab`)).toBeUndefined();

  failAfter(store, () => {
    worktree.update({ isArchived: true });
    worktrees.add(worktreeOf('b'));
  });
  failAfter(store, () => worktrees.remove(worktree));
  expect(worktrees.all()).toEqual([worktreeOf('a')]);
  expect(worktrees.all()[0]).toBe(worktree);
  expect(() => Object.assign(worktree, { base: 'other' })).toThrow();

  worktree.update({ base: 'main' });
  expect(new Worktrees(store, HOME).all()).toEqual([worktreeOf('a', { base: 'main' })]);
  worktrees.remove(worktree);
  worktree.update({ base: 'late' });
  expect(worktree.base).toBe('main');
  expect(new Worktrees(store, HOME).all()).toEqual([]);
});

test('a worktree that cannot be read is set aside, and the others open', () => {
  const store = openStore();
  for (const record of [worktreeOf('a', { stage: 3 }), worktreeOf('b')])
    store.db.run("INSERT INTO worktrees VALUES (?, 'w', ?)", record.id, JSON.stringify(record));
  const worktrees = new Worktrees(store, HOME);
  expect(worktrees.all()).toEqual([worktreeOf('b')]);
  expect([worktrees.hasUnreadable('w'), worktrees.hasUnreadable('other')]).toEqual([true, false]);
  expect(store.records.problems).toEqual([expect.stringContaining('the worktree a: its field stage')]);
});

test('a worktree whose owner cannot be read is neither archived nor deleted', async () => {
  const store = openStore();
  store.db.run("INSERT INTO agents VALUES ('torn', 'torn', 'w', '{', NULL)");
  const { roster: agents, addIdle } = openAgents({ store });
  const worktrees = new Worktrees(store, HOME);
  const guest = addIdle('guest');
  const copy = new WorkingCopies({ agents, worktrees }).of(guest);
  const { trash, files } = store;
  const archiver = new WorktreeArchiver({ agents, worktrees, trash, files, checkouts: { store: { release: ignore } } });

  for (const owner of ['gone', 'torn']) worktrees.add(worktreeOf(owner));
  for (const [owner, isKept] of [
    ['gone', false],
    ['torn', true],
  ]) {
    guest.relocate({ workspaceId: 'w', cwd: worktreeOf(owner).path });
    const worktree = worktrees.of(guest);
    expect(archiver.worktreeToArchive(copy)).toBe(isKept ? undefined : worktree);
    worktree.update({ isArchived: true });
    await archiver.deleteIfUnused(worktree);
    expect(worktrees.all().includes(worktree)).toBe(isKept);
  }
});

test('the merge base of a worktree and the rows of the last commit are found under their new keys', () => {
  const home = scratchFolder();
  const old = new DatabaseSync(join(home, 'muster.db'));
  old.exec(`${migrations.slice(0, BEFORE_RENAMED_KEYS).join('')} PRAGMA user_version = ${BEFORE_RENAMED_KEYS}`);
  old.exec(`INSERT INTO workspaces (id, path, trusted) VALUES ('w', '/w', 1);
            INSERT INTO agents VALUES ('a', 'a', 'w', '{}', NULL);
            INSERT INTO agent_data VALUES ('a', 'taken', '{"landedSeq":7}');
            INSERT INTO worktrees VALUES ('torn', 'w', '{')`);
  for (const record of [worktreeOf('a', { fork: '1234' }), worktreeOf('b', { isScratch: true })])
    old.prepare("INSERT INTO worktrees VALUES (?, 'w', ?)").run(record.id, JSON.stringify(record));
  old.close();

  const store = openStore(home);
  expect(new Worktrees(store, HOME).all()).toEqual([
    worktreeOf('a', { mergeBase: '1234' }),
    worktreeOf('b', { isScratch: true }),
  ]);
  expect(store.db.all('SELECT key, value FROM agent_data')).toEqual([{ key: 'lastCommit', value: '{"landedSeq":7}' }]);
});

/** Operations of one kind, for the agent `a`. */
function openOperations(run) {
  const { store, roster: agents, addIdle } = openAgents();
  addIdle('a');
  const operations = new Operations({ store, leases: new Leases(), log: ignore, agents, jobs: new Jobs({ store }) });
  const start = operations.define('land', {
    schemas: { params: z.object({ n: z.number() }), plan: z.object({ step: z.number() }), result: z.number() },
    label: 'Landing',
    run: (context) => run(context, store),
    describe: String,
  });
  const request = { agentId: 'a', keys: ['/w'], purpose: 'a test' };
  const insert = (id, fields) =>
    store.db.run(
      "INSERT INTO operations VALUES (?, 'a', ?)",
      id,
      fields ? JSON.stringify({ id, kind: 'land', target: 'a', ...request, params: { n: 1 }, ...fields }) : '{',
    );
  return { store, operations, insert, start: async (id, n) => start(id, 'a', () => ({ ...request, params: { n } })) };
}

test('an operation has a plan only once that has been committed', async () => {
  const { operations, start } = openOperations(async ({ commit }, store) => {
    const observe = () => [operations.describe('a').canCancel, operations.find('one').plan];
    failAfter(store, () => commit({ step: 1 }));
    expect(observe()).toEqual([true, undefined]);
    commit({ step: 2 });
    expect(observe()).toEqual([false, { step: 2 }]);
    return 5;
  });
  expect(await start('one', 1)).toBe(5);
});

test('an operation that cannot be read is neither resumed nor run again, and the others are', async () => {
  const { store, operations, insert, start } = openOperations(async ({ params, plan }) => plan?.step ?? params.n);
  insert('torn');
  insert('bad-plan', { plan: { step: 'two' } });
  insert('good', { plan: { step: 3 } });

  expect(operations.reserve()).toBe(true);
  expect(operations.runningFor('a').map(({ id }) => id)).toEqual(['good']);
  operations.resume();
  expect(await start('good', 1)).toBe(3);
  await expect(start('bad-plan', 1)).rejects.toMatchObject({ code: 'unreadable' });
  expect(await start('new', 4)).toBe(4);
  expect(store.records.problems).toEqual([
    expect.stringContaining('the operation torn'),
    expect.stringContaining('the operation bad-plan: its field plan.step'),
  ]);
});

test('a job that cannot be read is set aside, and one whose transaction fails is not there', async () => {
  const store = openStore();
  const spec = { kind: 'check', command: 'true', cwd: '/w' };
  const job = { ...spec, id: 'good', state: 'passed', hasTerminal: false, startedAt: 1 };
  for (const record of [{ ...job, id: 'bad', state: 'lost' }, job])
    store.db.run('INSERT INTO jobs VALUES (?, NULL, ?, NULL)', record.id, JSON.stringify(record));
  const jobs = new Jobs({ store, env: async () => ({}), keepers: { ensure: async () => ({ instance: 'keeper' }) } });
  const refuse = () => {
    throw new Error('refused');
  };

  await expect(jobs.start({ ...spec, envSource: { folder: '/w' }, variables: {} }, refuse)).rejects.toThrow('refused');
  expect([jobs.all(), jobs.running()]).toEqual([[job], []]);
  expect(store.records.problems).toEqual([expect.stringContaining('the job bad')]);
});
