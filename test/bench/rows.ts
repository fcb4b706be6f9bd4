import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

export const PARAGRAPH =
  'The **total** adds up `item.price` for each item, so I will multiply by quantity and round once at the end.';
export const CODE = '```ts\nconst total = items.reduce((sum, item) => sum + item.price * item.quantity, 0);\n```';

function fill(db, agentId, count) {
  const insert = db.prepare(
    'INSERT INTO transcript_rows (agent_id, seq, key, rev, at, body, is_active) VALUES (?, ?, ?, 1, 0, ?, 0)',
  );
  const turn = [
    { kind: 'message', text: 'Fix the total', from: 'user', receipt: { id: 'm', state: 'delivered' } },
    { kind: 'tool', tool: 'run', title: 'npm test', state: 'ok', exitCode: 0 },
    { kind: 'said', text: `${PARAGRAPH}\n\n${CODE}` },
    { kind: 'turn', outcome: 'completed' },
  ];
  for (let seq = 1; seq <= count; seq++) {
    const body = seq === count ? { kind: 'note', text: `End of ${count}` } : turn[(seq - 1) % turn.length];
    insert.run(agentId, seq, `row:${seq}`, JSON.stringify(body));
  }
}

/** Gives each agent that many rows. No host may be running. */
export function storeRows(rig, counts) {
  const db = new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'), { timeout: 5000 });
  db.exec('BEGIN');
  for (const [agentId, count] of counts) fill(db, agentId, count);
  db.exec('COMMIT');
  db.close();
}
