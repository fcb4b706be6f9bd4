import { join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { DEFAULT_ACCOUNT } from '../../shared/contract/accounts/constants';
import type { Account, LimitWindow } from '../../shared/contract/accounts/schemas';
import type { Draft } from '../../shared/contract/agents/schemas';
import type { Offers } from '../../shared/contract/providers/schemas';
import { Database } from './database';
import { Grants } from './grants';
import { KeptFiles } from './kept-files';
import { MeshMail } from './mesh-mail';
import { Posts } from './posts';
import { Records } from './records';
import { Transcripts } from './transcripts';
import { Usage } from './usage';
import { type ValueTable as Table, Values } from './values';

export interface StoredWorkspace {
  id: string;
  path: string;
  trusted: boolean;
  isLocked: boolean;
  /** The digest of the set-up commands that the user has confirmed. */
  confirmed: string;
  /** As JSON. */
  policy: string;
}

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

/** What belongs to an agent and is too large to write with each change of its record. */
export interface AgentData {
  draft: Draft;
  offers: Partial<Offers>;
}

const MAX_LIMIT_WINDOWS = 10;

export const databasePath = (home: string): string => join(home, 'muster.db');

type ValueTable =
  | 'view_state'
  | 'preferences'
  | 'team_state'
  | 'accounts'
  | 'account_limits'
  | 'schedules'
  | 'closed_mirrors'
  | 'web_console'
  | 'check_worktrees'
  | 'unmoved_refs'
  | `mesh_${'access' | 'ssh' | 'peers' | 'notes' | 'offers'}`;

export const accountKey = (provider: string, name = DEFAULT_ACCOUNT): string => `${provider} ${name}`;

/** All that a home keeps. An agent is one JSON record, so its state and its cursors always change together. */
export class Store {
  readonly db: Database;
  readonly records: Records;
  readonly transcripts: Transcripts;
  readonly grants: Grants;
  readonly posts: Posts;
  readonly files: KeptFiles;
  readonly usage: Usage;
  readonly meshMail: MeshMail;

  constructor(home: string) {
    this.db = new Database(databasePath(home));
    this.records = new Records(this.db);
    this.transcripts = new Transcripts(this.db);
    this.grants = new Grants(this.db);
    this.posts = new Posts(this.db);
    this.files = new KeptFiles(home);
    this.usage = new Usage(this.db);
    this.meshMail = new MeshMail(this.db);
  }

  table<Value>(table: Table<Value>): Values<Value> {
    return new Values(this.db, this.records, table);
  }

  workspaces(): StoredWorkspace[] {
    const stored = this.db.all<Omit<StoredWorkspace, 'trusted' | 'isLocked'> & { trusted: number; is_locked: number }>(
      'SELECT * FROM workspaces ORDER BY rowid',
    );
    return stored.map(({ trusted, is_locked, ...rest }) => ({
      ...rest,
      trusted: trusted === 1,
      isLocked: is_locked === 1,
    }));
  }

  saveWorkspace({ id, path, trusted, isLocked, confirmed, policy }: StoredWorkspace): void {
    const sql = `INSERT INTO workspaces VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (id) DO UPDATE SET path = ?2, trusted = ?3, is_locked = ?4, confirmed = ?5, policy = ?6`;
    this.db.run(sql, id, path, Number(trusted), Number(isLocked), confirmed, policy);
  }

  removeWorkspace(id: string): void {
    this.db.run('DELETE FROM workspaces WHERE id = ?', id);
  }

  worktrees<Worktree>(): Worktree[] {
    const stored = this.db.all<{ record: string }>('SELECT record FROM worktrees ORDER BY rowid');
    return stored.map(({ record }) => JSON.parse(record) as Worktree);
  }

  saveWorktree(worktree: { id: string; workspaceId: string }): void {
    const sql =
      'INSERT INTO worktrees VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET workspace_id = ?2, record = ?3 WHERE record != ?3';
    this.db.run(sql, worktree.id, worktree.workspaceId, JSON.stringify(worktree));
  }

  removeWorktree(id: string): void {
    this.db.run('DELETE FROM worktrees WHERE id = ?', id);
  }

  agents<Agent extends StoredAgent>(): Agent[] {
    const stored = this.db.all<{ record: string }>('SELECT record FROM agents WHERE archive IS NULL ORDER BY rowid');
    return stored.map(({ record }) => JSON.parse(record) as Agent);
  }

  saveAgent(agent: StoredAgent): void {
    const sql = `INSERT INTO agents VALUES (?1, ?2, ?3, ?4, NULL)
                 ON CONFLICT (id) DO UPDATE SET name = ?2, workspace_id = ?3, record = ?4, archive = NULL
                 WHERE record != ?4 OR archive IS NOT NULL`;
    this.db.run(sql, agent.id, agent.name, agent.workspaceId, JSON.stringify(agent));
  }

  /** Takes an agent off the roster, with all that is stored of it. Its name is free for another. */
  saveArchivedAgent(agent: StoredAgent, mark: ArchiveMark): void {
    const sql = `INSERT INTO agents VALUES (?1, 'archive:' || ?1, ?2, ?3, ?4)
                 ON CONFLICT (id) DO UPDATE SET name = excluded.name, workspace_id = ?2, record = ?3, archive = ?4`;
    this.db.run(sql, agent.id, agent.workspaceId, JSON.stringify(agent), JSON.stringify(mark));
  }

  /** Newest first. With `id`, only that agent. */
  archivedAgents<Agent extends StoredAgent>(id?: string): (ArchiveMark & { record: Agent })[] {
    const sql = `SELECT record, archive FROM agents WHERE archive IS NOT NULL ${id === undefined ? '' : 'AND id = ?'}
                 ORDER BY archive ->> 'at' DESC`;
    const stored = this.db.all<{ record: string; archive: string }>(sql, ...(id === undefined ? [] : [id]));
    return stored.map(({ record, archive }) => ({
      ...(JSON.parse(archive) as ArchiveMark),
      record: JSON.parse(record) as Agent,
    }));
  }

  /** For a database from a backup, whose queued messages may have gone since, and whose offers been claimed. */
  pauseQueues(): void {
    this.db.run('DELETE FROM mesh_offers');
    this.db.run(
      `UPDATE agents SET record = json_set(record, '$.isQueuePaused', json('true')) WHERE json_array_length(record, '$.outbox') > 0`,
    );
  }

  /** Its `sessions` are then kept out of the history. Their files are the provider's, and stay. */
  removeAgent(id: string, sessions: string[] = []): void {
    this.db.transaction(() => {
      this.db.run('DELETE FROM agents WHERE id = ?', id);
      for (const session of sessions) this.db.run('INSERT OR IGNORE INTO forgotten_sessions VALUES (?)', session);
    });
    this.db.afterCommit(() => {
      this.db.erase(id);
      this.files.remove(id);
    });
  }

  isForgotten(sessionId: string): boolean {
    return this.db.get('SELECT 1 FROM forgotten_sessions WHERE id = ?', sessionId) !== undefined;
  }

  limits(key: string): Account['limits'] {
    return this.values('account_limits')[key] as Account['limits'];
  }

  saveLimits(key: string, told: LimitWindow[], at: number): void {
    const windows = new Map([...(this.limits(key)?.windows ?? []), ...told].map((window) => [window.name, window]));
    this.saveValue('account_limits', key, { at, windows: [...windows.values()].slice(-MAX_LIMIT_WINDOWS) });
  }

  agentData<Key extends keyof AgentData>(agentId: string, key: Key): AgentData[Key] | undefined {
    const sql = 'SELECT value FROM agent_data WHERE agent_id = ? AND key = ?';
    const stored = this.db.get<{ value: string }>(sql, agentId, key);
    return stored && (JSON.parse(stored.value) as AgentData[Key]);
  }

  saveAgentData<Key extends keyof AgentData>(agentId: string, key: Key, value: AgentData[Key]): void {
    this.db.run('INSERT OR REPLACE INTO agent_data VALUES (?, ?, ?)', agentId, key, JSON.stringify(value));
  }

  /** Of archived agents too. */
  allAgentData<Key extends keyof AgentData>(key: Key): [agentId: string, value: AgentData[Key]][] {
    const stored = this.db.all<{ agent_id: string; value: string }>('SELECT * FROM agent_data WHERE key = ?', key);
    return stored.map(({ agent_id, value }) => [agent_id, JSON.parse(value) as AgentData[Key]]);
  }

  lastScreen<Screen>(agentId: string): Screen | undefined {
    const stored = this.db.get<{ screen: Uint8Array }>('SELECT screen FROM last_screens WHERE agent_id = ?', agentId);
    return stored && (JSON.parse(inflateSync(stored.screen).toString()) as Screen);
  }

  saveLastScreen(agentId: string, screen: object): void {
    this.db.run(
      'INSERT OR REPLACE INTO last_screens VALUES (?, ?)',
      agentId,
      deflateSync(JSON.stringify(screen), { level: 1 }),
    );
  }

  values(table: ValueTable): Record<string, unknown> {
    const stored = this.db.all<{ key: string; value: string }>(`SELECT * FROM ${table}`);
    return Object.fromEntries(stored.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  removeValue(table: ValueTable, key: string): void {
    this.db.run(`DELETE FROM ${table} WHERE key = ?`, key);
  }

  saveValue(table: ValueTable, key: string, value: unknown): void {
    const sql = `INSERT INTO ${table} VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2 WHERE value != ?2`;
    this.db.run(sql, key, JSON.stringify(value));
  }
}
