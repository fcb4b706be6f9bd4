import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { historySchema } from '../../electron/features/checkpoints/checkpoint.ts';
import { rewriteSchema } from '../../electron/features/checkpoints/rewriter.ts';
import { updatePlanSchema } from '../../electron/features/landing/update-planner.ts';
import { worktreeSchema } from '../../electron/features/worktrees/worktree.ts';
import { memorySchema } from '../../electron/providers/claude/memory.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { renameSnapshotKeys } from '../../electron/store/migrations/snapshot-keys.ts';
import { openStore } from './agent-layer.ts';
import { scratchFolder } from './scratch.ts';

const [tree, id] = ['a'.repeat(40), 'b'.repeat(40)];
const rebase = { tip: id, conflicts: ['"isMoved":true'] };

function recordsWith(snapshot, update, pasted) {
  const times = { startedAt: 1, at: 2 };
  const checkpoint = { ...times, files: 1, made: [tree, tree], before: snapshot, after: snapshot };
  const idle = { snapshot, at: 2 };
  const location = { id: 'a', workspaceId: 'w', source: '/w', path: '/a', branch: 'a' };
  const choices = { merging: id, versions: { quirks: `100644 ${id}`, overlooked: 'absent' } };
  const restore = { from: snapshot, to: snapshot, present: snapshot, tree, clashes: [] };
  return {
    history: { list: [checkpoint], idle, open: idle, unread: [{ key: 'k', start: idle, endedAt: 3 }] },
    worktree: { ...location, isOwnBranch: true, stage: 'ready', last: { head: id, snapshot }, choices },
    undo: { restore, checkpoint, direction: 'undo' },
    update: { base: 'main', messageId: 'm', ...update },
    memory: { pasted: [{ id: 'm', isCommand: false, ...pasted }] },
  };
}

test('snapshots, the plans of updates and pasted messages are whole under their new keys', () => {
  const before = recordsWith({ tree, quirks: id, overlooked: ['a'] }, { loose: rebase, isMoved: true }, { gist: 'Hi' });
  const after = recordsWith(
    { tree, metadata: id, excludedEdits: ['a'] },
    { conflictedRebase: rebase, isRebased: true },
    { fingerprint: 'Hi' },
  );
  const home = scratchFolder();
  const old = new DatabaseSync(join(home, 'muster.db'));
  const version = migrations.indexOf(renameSnapshotKeys);
  for (const step of migrations.slice(0, version)) typeof step === 'string' ? old.exec(step) : step(old);
  old.exec(`PRAGMA user_version = ${version};
            INSERT INTO workspaces (id, path, trusted) VALUES ('w', '/w', 1);
            INSERT INTO agents VALUES ('a', 'a', 'w', '{}', NULL)`);
  const insert = (into, value, damage = '') => old.prepare(`INSERT INTO ${into}`).run(damage + JSON.stringify(value));
  insert("agent_data VALUES ('a', 'checkpoints', ?, 1)", before.history);
  insert("agent_data VALUES ('a', 'memory', ?, 1)", before.memory);
  insert("worktrees VALUES ('a', 'w', ?)", before.worktree);
  insert("operations VALUES ('undo', 'a', ?)", { plan: before.undo });
  insert("operations VALUES ('update', 'a', ?)", { plan: before.update });
  insert("set_aside VALUES ('torn', ?, 'a')", before.history, 'x');
  old.close();

  const { db } = openStore(home);
  const read = (query) => JSON.parse(db.get(`SELECT ${query}`).json);
  const planOf = (kind) => read(`record -> 'plan' AS json FROM operations WHERE id = '${kind}'`);
  const dataOf = (key) => read(`value AS json FROM agent_data WHERE key = '${key}'`);
  expect({
    history: historySchema.parse(dataOf('checkpoints')),
    worktree: worktreeSchema.parse(read('record AS json FROM worktrees')),
    undo: rewriteSchema.parse(planOf('undo')),
    update: updatePlanSchema.parse(planOf('update')),
    memory: { pasted: memorySchema.parse(dataOf('memory')).pasted },
  }).toEqual(after);
  expect(read('substr(record, 2) AS json FROM set_aside')).toEqual(after.history);
});
