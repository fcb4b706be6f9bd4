// Renames the keys of reply targets in outboxes, tasks and the mesh's sent messages.
import type { DatabaseSync } from 'node:sqlite';

type Upgrade = (stored: unknown) => unknown;

/** By old key: the new key, and how to upgrade its value. */
type Renames = Record<string, [key: string, upgrade?: Upgrade]>;

/** Anything but an object is left as it is, for its schema to refuse. */
export function renameKeys(stored: unknown, renames: Renames): unknown {
  if (typeof stored !== 'object' || stored === null || Array.isArray(stored)) return stored;
  const entries = Object.entries(stored).map(([key, value]) => {
    const [newKey = key, upgrade] = (Object.hasOwn(renames, key) && renames[key]) || [];
    return [newKey, upgrade ? upgrade(value) : value];
  });
  return Object.fromEntries(entries);
}

export const mapList =
  (upgrade: Upgrade): Upgrade =>
  (stored) =>
    Array.isArray(stored) ? stored.map(upgrade) : stored;

const upgradeAddress: Upgrade = (address) =>
  renameKeys(address, { far: ['remote', (sender) => renameKeys(sender, { re: ['messageId'] })] });

export const upgradeReplyTargets: Upgrade = mapList((target) =>
  renameKeys(target, { to: ['to', upgradeAddress], next: ['next', upgradeReplyTargets] }),
);

const upgradeRouting: Upgrade = (routing) => renameKeys(routing, { origins: ['replyTo', upgradeReplyTargets] });
const upgradeEntries = mapList((entry) => renameKeys(entry, { routing: ['routing', upgradeRouting] }));
const upgradeOutbox: Upgrade = (outbox) =>
  renameKeys(outbox, { entries: ['entries', upgradeEntries], delivered: ['delivered', upgradeEntries] });

const upgradeAsker: Upgrade = (asker) => renameKeys(asker, { owed: ['pendingReplies', upgradeReplyTargets] });
const upgradeTask: Upgrade = (task) => renameKeys(task, { far: ['remote'], asker: ['asker', upgradeAsker] });

export function renameReplyRouting(sqlite: DatabaseSync): void {
  const rewrite = (table: string, column: string, upgrade: Upgrade, condition = 'true'): void => {
    const select = `SELECT rowid AS id, ${column} AS json FROM ${table} WHERE ${condition} AND json_valid(${column})`;
    const update = sqlite.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`);
    for (const { id, json } of sqlite.prepare(select).all() as { id: number; json: string }[])
      update.run(JSON.stringify(upgrade(JSON.parse(json))), id);
  };
  rewrite('agent_data', 'value', upgradeOutbox, "key = 'outbox'");
  rewrite('tasks', 'record', upgradeTask);
  rewrite('mesh_sent', 'record', upgradeAsker);
}
