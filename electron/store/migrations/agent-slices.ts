import type { DatabaseSync } from 'node:sqlite';
import { parseJson } from '../../platform/lines';

// biome-ignore lint/suspicious/noExplicitAny: a migration reads the JSON of a format that has no types any more
type Old = Record<string, any>;

const ENDINGS: Record<string, string> = { asked: 'stop', rested: 'sleep' };

const upgradeEntry = ({ exchange, riders, ...entry }: Old): Old => ({
  ...entry,
  routing: exchange,
  attachedPostIds: riders,
});

const unlessEmpty = (fields: Old): Old | undefined =>
  Object.values(fields).some((value) => value !== undefined) ? fields : undefined;

function split(old: Old, raceData: Old | undefined, isArchived: boolean): { record: Old; slices: Old } {
  const { member, race, mirror, adopted, run, continuesAtReset, continuedFor, isMuted, ...withoutFeatures } = old;
  const { outbox, delivered = [], isQueuePaused, approvals, briefing, memory, live, ...withoutParts } = withoutFeatures;
  const { launch, wantsFreshSession, forkOf, mayUnarchive, ...kept } = withoutParts;
  const ending = launch?.ending && { ...launch.ending, kind: ENDINGS[launch.ending.kind] ?? launch.ending.kind };
  const queue = { entries: outbox.map(upgradeEntry), delivered: delivered.map(upgradeEntry), isPaused: isQueuePaused };
  return {
    record: {
      ...kept,
      kind: mirror ? 'mirror' : old.provider === 'shell' ? 'shell' : 'agent',
      nextSession: unlessEmpty({ isFresh: wantsFreshSession, forkOf, mayUnarchive }),
      launch: launch && { tokenHash: launch.tokenHash, policy: launch.terms, ending },
    },
    slices: {
      team: member,
      mirror,
      adopted,
      run,
      reset: unlessEmpty({ isOn: continuesAtReset, continuedFor }),
      muted: isMuted || undefined,
      briefing,
      memory,
      live,
      runtime: launch?.runtime,
      // An agent that is restored from its archive is in no race, and has an empty queue.
      race: race && !isArchived ? { ...raceData, name: race } : undefined,
      outbox: isArchived ? undefined : queue,
      approvals:
        approvals && !isArchived ? Object.entries(approvals).map(([key, approval]) => ({ key, approval })) : undefined,
    },
  };
}

/** Moves what features, the outbox and drivers kept in an agent's record to rows of their own in `agent_data`. */
export function splitAgentRecords(db: DatabaseSync): void {
  db.exec('ALTER TABLE agent_data ADD COLUMN version INTEGER NOT NULL DEFAULT 1');
  const agents = db.prepare(`SELECT id, record, archive, value AS race FROM agents
                             LEFT JOIN agent_data ON agent_id = id AND key = 'race'`);
  const saveRecord = db.prepare('UPDATE agents SET record = ? WHERE id = ?');
  const saveSlice = db.prepare('INSERT OR REPLACE INTO agent_data VALUES (?, ?, ?, 1)');
  const deleteRace = db.prepare(`DELETE FROM agent_data WHERE agent_id = ? AND key = 'race'`);
  for (const row of agents.all() as Old[]) {
    const old = parseJson(row.record) as Old | undefined;
    // A damaged record stays as it is, and is set aside when it is read.
    if (!Array.isArray(old?.outbox)) continue;
    const { record, slices } = split(old, parseJson(row.race ?? '') as Old | undefined, row.archive !== null);
    saveRecord.run(JSON.stringify(record), row.id);
    deleteRace.run(row.id);
    for (const [key, value] of Object.entries(slices))
      if (value !== undefined) saveSlice.run(row.id, key, JSON.stringify(value));
  }
}
