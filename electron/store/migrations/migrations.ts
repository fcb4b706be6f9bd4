import type { DatabaseSync } from 'node:sqlite';
import { splitAgentRecords } from './agent-slices';
import { migrateStoredLayout } from './layout';
import { renameReplyRouting } from './reply-routing';
import { renameSnapshotKeys } from './snapshot-keys';
import { renameWorkKeys } from './work-keys';

/** SQL, or a function for a change that is easier to write in code. Either runs in a transaction. */
type Migration = string | ((db: DatabaseSync) => void);

/** Migration N takes a database from version N - 1 to N. Released ones never change: append. */
export const migrations: Migration[] = [
  `
  CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    trusted INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    record TEXT NOT NULL
  ) STRICT;

  CREATE TABLE transcript_rows (
    id INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    key TEXT NOT NULL,
    rev INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    is_active INTEGER NOT NULL,
    UNIQUE (agent_id, seq),
    UNIQUE (agent_id, key)
  ) STRICT;
  CREATE INDEX active_rows ON transcript_rows (agent_id) WHERE is_active;

  CREATE TABLE row_details (
    row_id INTEGER PRIMARY KEY REFERENCES transcript_rows ON DELETE CASCADE,
    text TEXT NOT NULL
  ) STRICT;

  CREATE TABLE last_screens (
    agent_id TEXT PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    screen BLOB NOT NULL
  ) STRICT;

  CREATE TABLE view_state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE agent_data (
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (agent_id, key)
  ) STRICT;

  CREATE TABLE grants (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    command TEXT NOT NULL,
    PRIMARY KEY (workspace_id, command)
  ) STRICT;

  CREATE TABLE preferences (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE INDEX late_rows ON transcript_rows (agent_id, body ->> 'after') WHERE body ->> 'after' IS NOT NULL;
  CREATE INDEX own_messages ON transcript_rows (agent_id, seq) WHERE body ->> 'from' = 'user';
  `,
  `
  ALTER TABLE workspaces ADD COLUMN is_locked INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE workspaces ADD COLUMN confirmed TEXT NOT NULL DEFAULT '';

  CREATE TABLE worktrees (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    record TEXT NOT NULL
  ) STRICT;
  `,
  `
  ALTER TABLE workspaces ADD COLUMN policy TEXT NOT NULL DEFAULT '{}';

  CREATE TABLE posts (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT UNIQUE,
    channel TEXT NOT NULL,
    record TEXT NOT NULL
  ) STRICT;
  CREATE INDEX channel_posts ON posts (channel, seq);

  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT UNIQUE,
    is_live INTEGER NOT NULL,
    record TEXT NOT NULL
  ) STRICT;
  CREATE INDEX live_tasks ON tasks (id) WHERE is_live;

  CREATE TABLE team_state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE INDEX team_messages ON transcript_rows (agent_id, seq) WHERE body ->> 'from' != 'user';
  `,
  `
  CREATE TABLE accounts (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE account_limits (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE schedules (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE closed_mirrors (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE forgotten_sessions (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TABLE usage (
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL
  ) STRICT;
  CREATE INDEX usage_times ON usage (at);
  `,
  `
  CREATE TABLE mesh_access (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE mesh_ssh (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE mesh_peers (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE mesh_notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE mesh_offers (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE web_console (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  CREATE TABLE mesh_unsent (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    subject TEXT NOT NULL,
    payload TEXT NOT NULL
  ) STRICT;

  CREATE TABLE mesh_seen (
    key TEXT PRIMARY KEY,
    at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE mesh_sent (
    id TEXT PRIMARY KEY,
    key TEXT UNIQUE,
    at INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    record TEXT NOT NULL
  ) STRICT;
  CREATE INDEX open_mesh_sent ON mesh_sent (id) WHERE is_open;
  `,
  `
  ALTER TABLE agents ADD COLUMN archive TEXT;

  CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    agent_id TEXT REFERENCES agents ON DELETE CASCADE,
    record TEXT NOT NULL,
    screen BLOB
  ) STRICT;
  CREATE INDEX agent_jobs ON jobs (agent_id);

  CREATE TABLE operations (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    record TEXT NOT NULL
  ) STRICT;
  CREATE INDEX agent_operations ON operations (agent_id);

  CREATE TABLE check_worktrees (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  CREATE TABLE unmoved_refs (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  -- The shell of a set-up command becomes a job, with its screen and any process that still runs.
  INSERT INTO jobs SELECT
    shell.id,
    parent.id,
    json_patch('{}', json_object(
      'id', shell.id,
      'kind', shell.record ->> 'script',
      'agentId', parent.id,
      'command', shell.record ->> '$.settings.args[2]',
      'cwd', shell.record ->> 'cwd',
      'state', CASE
        WHEN shell.record -> 'launch' IS NOT NULL THEN 'running'
        WHEN shell.record ->> 'exitCode' = 0 THEN 'passed'
        WHEN shell.record ->> 'exitCode' > 0 THEN 'failed'
        ELSE 'stopped' END,
      'exitCode', shell.record ->> 'exitCode',
      'hasTerminal', json('true'),
      'startedAt', shell.record ->> 'createdAt',
      'runtime', json(shell.record -> '$.launch.runtime'))),
    (SELECT screen FROM last_screens WHERE agent_id = shell.id)
  FROM agents shell JOIN agents parent ON parent.id = shell.record ->> 'parentId'
  WHERE shell.record ->> 'script' IS NOT NULL;
  DELETE FROM agents WHERE id IN (SELECT id FROM jobs);
  UPDATE agents SET record = json_remove(record, '$.script') WHERE record ->> 'script' IS NOT NULL;
  DELETE FROM agent_data WHERE key = 'failedCheck';

  -- The agent in an archived worktree's record becomes an archived agent. Its name column is freed for reuse.
  INSERT INTO agents
  SELECT record ->> '$.archive.agent.id', 'archive:' || id, workspace_id, record -> '$.archive.agent',
    json_object('id', id, 'at', record ->> '$.archive.at')
  FROM worktrees WHERE record -> 'archive' IS NOT NULL
  ON CONFLICT (id) DO UPDATE SET name = excluded.name, archive = excluded.archive;
  UPDATE worktrees SET record = json_set(json_remove(record, '$.archive'), '$.isArchived', json('true'))
  WHERE record -> 'archive' IS NOT NULL;

  -- A commit message is made from the prompts since the last landing, which only its note recorded.
  INSERT INTO agent_data SELECT agent_id, 'taken', json_object('landedSeq', max(seq), 'committedSeq', max(seq))
  FROM transcript_rows WHERE body ->> 'kind' = 'note' AND body ->> 'text' LIKE '% landed on % as %' GROUP BY agent_id;

  -- Each of these may hold objects under refs/muster/ in its repository, which the host moves to its own store.
  INSERT INTO unmoved_refs SELECT DISTINCT agent_id, 'true' FROM agent_data WHERE key IN ('checkpoints', 'review');
  INSERT INTO unmoved_refs SELECT 'worktree-' || id, 'true' FROM worktrees;
  `,
  `
  -- A task belongs to the workspace of the agent that added it, or that holds it, or to the only one that has its role.
  UPDATE tasks SET record = json_patch(record, json_object('workspaceId', coalesce(
    (SELECT workspace_id FROM agents WHERE agents.id = tasks.record ->> '$.asker.id'),
    (SELECT workspace_id FROM agents WHERE agents.id = tasks.record ->> 'holderId'),
    (SELECT min(workspace_id) FROM agents
      WHERE archive IS NULL AND agents.record ->> '$.member.role' = tasks.record ->> 'role'
      HAVING count(DISTINCT workspace_id) = 1),
    (SELECT min(id) FROM workspaces WHERE trusted HAVING count(*) = 1))))
  WHERE record -> 'far' IS NULL;

  -- An agent's post belongs to its workspace. The user's were for every workspace, and stay so.
  UPDATE posts SET record = json_set(posts.record, '$.workspaceId', agents.workspace_id)
  FROM agents WHERE agents.id = posts.record ->> 'senderId';
  `,
  `
  CREATE TABLE set_aside (
    subject TEXT NOT NULL,
    record TEXT NOT NULL,
    agent_id TEXT REFERENCES agents ON DELETE CASCADE,
    UNIQUE (subject, record)
  ) STRICT;
  `,
  migrateStoredLayout,
  splitAgentRecords,
  renameReplyRouting,
  renameWorkKeys,
  renameSnapshotKeys,
  'CREATE TABLE kept_setups (key TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE, value TEXT NOT NULL) STRICT;',
  `
  -- A stored command stays exact, even if it has a *.
  ALTER TABLE grants RENAME TO exact_grants;
  CREATE TABLE grants (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    command TEXT NOT NULL,
    is_pattern INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, command, is_pattern)
  ) STRICT;
  INSERT INTO grants SELECT workspace_id, command, 0 FROM exact_grants ORDER BY rowid;
  DROP TABLE exact_grants;
  `,
  'CREATE TABLE sandbox_allowances (key TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE, value TEXT NOT NULL) STRICT;',
  'CREATE TABLE check_consents (key TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE, value TEXT NOT NULL) STRICT;',
  'CREATE TABLE clean_ups (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;',
  `
  CREATE TABLE model_prices (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  -- A turn has a row for each model. Earlier rows have no charge: they do not say which tokens were cached.
  ALTER TABLE usage ADD COLUMN turn INTEGER;
  ALTER TABLE usage ADD COLUMN agent_id TEXT REFERENCES agents ON DELETE SET NULL;
  ALTER TABLE usage ADD COLUMN row_key TEXT;
  ALTER TABLE usage ADD COLUMN charge TEXT;
  ALTER TABLE usage ADD COLUMN is_estimated INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE usage ADD COLUMN is_unknown INTEGER NOT NULL DEFAULT 0;
  UPDATE usage SET turn = rowid, is_unknown = cost IS NULL;
  CREATE INDEX usage_turns ON usage (turn);
  CREATE INDEX agent_usage ON usage (agent_id, turn);

  -- Those rows name no agent's id, so each agent keeps its total so far. A fork's copied turns are not its own.
  UPDATE agents SET record = json_set(record, '$.spent.unknownCostTurns', (
    SELECT count(*) FROM transcript_rows
    WHERE agent_id = agents.id AND at >= agents.record ->> 'createdAt'
      AND CASE WHEN json_valid(body) THEN body -> 'tokens' IS NOT NULL AND body -> 'costUsd' IS NULL END))
  WHERE CASE WHEN json_valid(record) THEN json_type(record, '$.spent') = 'object' END;
  UPDATE agents SET record = json_set(record, '$.earlierSpent', record -> 'spent')
  WHERE CASE WHEN json_valid(record) THEN json_type(record, '$.spent') = 'object' END;
  `,
  'CREATE TABLE check_results (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;',
];
