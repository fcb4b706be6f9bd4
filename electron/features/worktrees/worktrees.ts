import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { AgentHandle } from '../../agents/handle';
import { withSuffix } from '../../agents/names';
import { liveView, StagedMap } from '../../store/staged';
import type { Store } from '../../store/store';
import type { WorktreeRecord } from './worktree';
import { slugOf, type Worktree, worktreeSchema } from './worktree';

/** All worktrees, archived ones included. A `Worktree` that has been removed keeps its last value. */
export class Worktrees {
  /** The folder that they are all in. */
  readonly folder: string;
  private readonly store: Store;
  private readonly records: StagedMap<string, WorktreeRecord>;
  private readonly views = new Map<string, Worktree>();
  private readonly lastValues = new WeakMap<Worktree, WorktreeRecord>();

  constructor(store: Store, home: string) {
    this.store = store;
    this.folder = join(home, 'worktrees');
    this.records = new StagedMap(store.db, this.read(), (id, record) => this.write(id, record));
  }

  all(): Worktree[] {
    return this.records.values().map((record) => this.viewOf(record));
  }

  /** The worktree that a folder is in. */
  containing(folder: string, { withArchived = false } = {}): Worktree | undefined {
    if (!folder.startsWith(this.folder)) return undefined;
    const record = this.records.values().find(({ path }) => folder === path || folder.startsWith(`${path}/`));
    return record && (withArchived || !record.isArchived) ? this.viewOf(record) : undefined;
  }

  /** Undefined for an agent that works in place. */
  of(agent: AgentHandle): Worktree | undefined {
    return this.containing(agent.record.cwd);
  }

  /** Whether the workspace has a worktree whose record was set aside. */
  hasUnreadable(workspaceId: string): boolean {
    return this.unreadable().some((row) => row.workspaceId === workspaceId);
  }

  isUnreadable(id: string): boolean {
    return this.unreadable().some((row) => row.id === id);
  }

  /** The agents that may work in a worktree. It searches their records as text, so it finds unreadable ones too. */
  possibleAgentIds({ id: ownerId, path, workspaceId }: Worktree): string[] {
    const sql = 'SELECT id, record FROM agents WHERE workspace_id = ?';
    const cwd = `"cwd":${JSON.stringify(path).slice(0, -1)}`;
    const mayBeThere = (id: string, record: string): boolean =>
      /"cwd":"[^"]+"/.test(record) ? record.includes(`${cwd}"`) || record.includes(`${cwd}/`) : !this.records.get(id);
    const rows = this.store.db.all<{ id: string; record: string }>(sql, workspaceId);
    return [ownerId, ...rows.flatMap(({ id, record }) => (mayBeThere(id, record) ? id : []))];
  }

  /** An archived worktree keeps its path, because a provider finds a session by its folder. */
  freePath(source: string, agent: { id: string; name: string }): string {
    const parent = join(this.folder, slugOf(basename(source)));
    const used = this.records.values().flatMap(({ path }) => (path.startsWith(`${parent}/`) ? basename(path) : []));
    // The path of a worktree that cannot be read is unknown, and may be the one that the name alone would give.
    const name = this.unreadable().length > 0 ? `${agent.name}-${agent.id.slice(0, 8)}` : agent.name;
    for (;;) {
      const path = join(parent, withSuffix(slugOf(name), used));
      if (!existsSync(path)) return path;
      used.push(basename(path));
    }
  }

  add(record: WorktreeRecord): void {
    this.records.set(record.id, record);
  }

  remove({ id }: Worktree): void {
    const record = this.records.get(id);
    if (!record) return;
    this.lastValues.set(this.viewOf(record), record);
    this.records.delete(id);
    this.store.db.afterCommit(() => this.views.delete(id));
  }

  private unreadable(): { id: string; workspaceId: string }[] {
    const sql = 'SELECT id, workspace_id AS workspaceId FROM worktrees';
    return this.store.db.all<{ id: string; workspaceId: string }>(sql).filter(({ id }) => !this.records.get(id));
  }

  private viewOf(record: WorktreeRecord): Worktree {
    const { id } = record;
    const known = this.views.get(id);
    if (known) return known;
    const update: Worktree['update'] = (fields) => {
      const current = this.records.get(id);
      if (current) this.records.set(id, { ...current, ...fields });
    };
    const live = liveView((): WorktreeRecord => this.records.get(id) ?? this.lastValues.get(view) ?? record);
    const view = new Proxy(live, { get: (_, key) => (key === 'update' ? update : Reflect.get(live, key)) }) as Worktree;
    this.views.set(id, view);
    return view;
  }

  private read(): [string, WorktreeRecord][] {
    const { db, records } = this.store;
    const rows = db.all<{ id: string; record: string }>('SELECT id, record FROM worktrees ORDER BY rowid');
    return rows.flatMap(({ id, record: json }): [string, WorktreeRecord][] => {
      const record = records.parse({ subject: `the worktree ${id}` }, worktreeSchema, json);
      return record ? [[id, record]] : [];
    });
  }

  private write(id: string, record: WorktreeRecord | undefined): void {
    const { db } = this.store;
    if (!record) return db.run('DELETE FROM worktrees WHERE id = ?', id);
    const sql = `INSERT INTO worktrees VALUES (?1, ?2, ?3)
                 ON CONFLICT (id) DO UPDATE SET workspace_id = ?2, record = ?3 WHERE record != ?3`;
    db.run(sql, id, record.workspaceId, this.store.records.stringify(worktreeSchema, record));
  }
}
