// Renames keys of snapshots, of the plans of updates, and of the messages that were pasted into Claude Code.
import type { DatabaseSync } from 'node:sqlite';
import { parseJson } from '../../platform/lines';
import { mapList, renameKeys } from './reply-routing';

/**
 * Snapshots are nested at many depths, and a damaged record that is repaired later must have the new keys too, so this
 * works on the text. Each pattern includes the start of the value, because some records have file names as keys.
 */
const renameInText = (json: string): string =>
  json
    .replace(/"quirks":(?="[0-9a-f]{40,64}")/g, '"metadata":')
    .replaceAll('"overlooked":[', '"excludedEdits":[')
    .replaceAll('"loose":{"tip":', '"conflictedRebase":{"tip":')
    .replaceAll('"isMoved":true', '"isRebased":true');

function renameInMemory(json: string): string {
  const upgradePasted = mapList((message) => renameKeys(message, { gist: ['fingerprint'] }));
  const memory = parseJson(json);
  return memory ? JSON.stringify(renameKeys(memory, { pasted: ['pasted', upgradePasted] })) : json;
}

export function renameSnapshotKeys(db: DatabaseSync): void {
  const rewrite = (table: string, column: string, condition: string, upgrade: (json: string) => string): void => {
    const rows = db.prepare(`SELECT rowid AS id, ${column} AS json FROM ${table} WHERE ${condition}`).all();
    const update = db.prepare(`UPDATE OR IGNORE ${table} SET ${column} = ?1 WHERE rowid = ?2 AND ${column} != ?1`);
    for (const { id, json } of rows as { id: number; json: string }[]) update.run(upgrade(json), id);
  };
  for (const table of ['worktrees', 'operations', 'set_aside']) rewrite(table, 'record', 'true', renameInText);
  rewrite('agent_data', 'value', "key = 'checkpoints'", renameInText);
  rewrite('agent_data', 'value', `key = 'memory' AND instr(value, '"gist"')`, renameInMemory);
}
