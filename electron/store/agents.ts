import { deflateSync, inflateSync } from 'node:zlib';
import type { Database } from './database';

interface StoredAgent {
  id: string;
  name: string;
  workspaceId: string;
}

/** When an agent was archived. Its `id` is not always the agent's. */
export interface ArchiveMark {
  id: string;
  at: number;
}

/** A slice, or a part of a driver's state. `value` is JSON. */
export interface AgentDataRow {
  agentId: string;
  agentName: string;
  value: string;
  version: number;
}

const DATA = `SELECT agent_id AS agentId, name AS agentName, value, version
              FROM agent_data JOIN agents ON agents.id = agent_id WHERE key = ?`;

/** The rows of agents, on the roster and archived. It returns JSON as text, for the caller to parse. */
export class AgentTables {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  /** Oldest first. */
  onRoster(): (StoredAgent & { record: string })[] {
    return this.db.all(
      'SELECT id, name, workspace_id AS workspaceId, record FROM agents WHERE archive IS NULL ORDER BY rowid',
    );
  }

  /** With an `id`, only that agent. */
  archived(id?: string): { id: string; record: string; archive: string }[] {
    const sql = 'SELECT id, record, archive FROM agents WHERE archive IS NOT NULL';
    return id === undefined ? this.db.all(sql) : this.db.all(`${sql} AND id = ?`, id);
  }

  /** Puts a new or an archived agent on the roster. */
  insert(agent: StoredAgent): void {
    const sql = `INSERT INTO agents VALUES (?1, ?2, ?3, ?4, NULL)
                 ON CONFLICT (id) DO UPDATE SET name = ?2, workspace_id = ?3, record = ?4, archive = NULL`;
    this.db.run(sql, agent.id, agent.name, agent.workspaceId, JSON.stringify(agent));
  }

  /** Does nothing for an agent that has left the roster. */
  update(agent: StoredAgent, json: string): void {
    const sql = `UPDATE agents SET name = ?2, workspace_id = ?3, record = ?4
                 WHERE id = ?1 AND archive IS NULL AND record != ?4`;
    this.db.run(sql, agent.id, agent.name, agent.workspaceId, json);
  }

  /** Takes an agent off the roster, and keeps all that is stored of it. Its name is free for another. */
  archive(agent: StoredAgent, mark: ArchiveMark): void {
    const sql = `INSERT INTO agents VALUES (?1, 'archive:' || ?1, ?2, ?3, ?4)
                 ON CONFLICT (id) DO UPDATE SET name = excluded.name, workspace_id = ?2, record = ?3, archive = ?4`;
    this.db.run(sql, agent.id, agent.workspaceId, JSON.stringify(agent), JSON.stringify(mark));
  }

  /** Those on the roster and those in archives. */
  idsIn(workspaceId: string): string[] {
    return this.db.all<StoredAgent>('SELECT id FROM agents WHERE workspace_id = ?', workspaceId).map(({ id }) => id);
  }

  data(agentId: string, key: string): AgentDataRow | undefined {
    return this.db.get(`${DATA} AND agent_id = ?`, key, agentId);
  }

  /** The keys that an agent has data under, so that a host's start asks for no others. */
  dataKeys(agentId: string): Set<string> {
    const rows = this.db.all<{ key: string }>('SELECT key FROM agent_data WHERE agent_id = ?', agentId);
    return new Set(rows.map(({ key }) => key));
  }

  allData(key: string): AgentDataRow[] {
    return this.db.all(DATA, key);
  }

  /** Without `json`, deletes it. Does nothing for an agent that has been erased. */
  saveData(agentId: string, key: string, json: string | undefined, version = 1): void {
    const save = `INSERT INTO agent_data SELECT id, ?2, ?3, ?4 FROM agents WHERE id = ?1
                  ON CONFLICT DO UPDATE SET value = ?3, version = ?4 WHERE value != ?3 OR version != ?4`;
    if (json === undefined) this.db.run('DELETE FROM agent_data WHERE agent_id = ? AND key = ?', agentId, key);
    else this.db.run(save, agentId, key, json, version);
  }

  /** For a database from a backup, whose queued messages may have gone since. */
  pauseQueues(): void {
    this.db.run(`UPDATE agent_data SET value = json_set(value, '$.isPaused', json('true'))
                 WHERE key = 'outbox' AND json_valid(value) AND json_array_length(value, '$.entries') > 0`);
  }

  lastScreen(agentId: string): string | undefined {
    const stored = this.db.get<{ screen: Uint8Array }>('SELECT screen FROM last_screens WHERE agent_id = ?', agentId);
    return stored && inflateSync(stored.screen).toString();
  }

  saveLastScreen(agentId: string, screen: object): void {
    const packed = deflateSync(JSON.stringify(screen), { level: 1 });
    this.db.run('INSERT OR REPLACE INTO last_screens VALUES (?, ?)', agentId, packed);
  }
}
