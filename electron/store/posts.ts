import type { Post, Scope } from '../../shared/contract/teams/schemas';
import type { Database } from './database';

/** Its JSON is a stored format. */
export interface StoredPost extends Post, Scope {
  senderId?: string;
  /** The member of the mesh that it came from. */
  peer?: string;
  /** The families that may read it. Without them, all may. */
  families?: string[];
}

interface Stored {
  seq: number;
  record: string;
}

/** The posts of the workspace ?1, of its repository ?2 on other hosts, and for every workspace. With no ?1, all. */
const IN_SCOPE = `(?1 IS NULL OR coalesce(
  record ->> 'workspaceId' = ?1,
  record -> 'repository' IS NULL OR EXISTS (
    SELECT 1 FROM json_each(record, '$.repository') own JOIN json_each(?2) wanted ON own.value = wanted.value)))`;
const scopeValues = ({ workspaceId, repository = [] }: Scope): (string | null)[] => [
  workspaceId ?? null,
  JSON.stringify(repository),
];

const toPost = ({ seq, record }: Stored): StoredPost => ({ ...(JSON.parse(record) as StoredPost), seq });

/** Every channel's posts, in one order. */
export class Posts {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  add(post: Omit<StoredPost, 'seq'>, key: string | undefined): StoredPost {
    const sql = 'INSERT INTO posts (key, channel, record) VALUES (?, ?, ?) RETURNING *';
    return toPost(this.db.get(sql, key ?? null, post.channel, JSON.stringify(post)) as Stored);
  }

  find(key: string | undefined): StoredPost | undefined {
    const stored = this.db.get<Stored>('SELECT * FROM posts WHERE key = ?', key ?? null);
    return stored && toPost(stored);
  }

  /** Oldest first. With a `family`, only what that may read. */
  after(channel: string, seq: number, limit: number, scope: Scope, family?: string): StoredPost[] {
    const sql = `SELECT * FROM posts WHERE channel = ?3 AND seq > ?4 AND ${IN_SCOPE} AND (?6 IS NULL OR record ->> 'families' IS NULL
                 OR ?6 IN (SELECT value FROM json_each(record, '$.families'))) ORDER BY seq LIMIT ?5`;
    return this.db.all<Stored>(sql, ...scopeValues(scope), channel, seq, limit, family ?? null).map(toPost);
  }

  /** Oldest first. */
  last(channel: string, limit: number, scope: Scope): StoredPost[] {
    const sql = `SELECT * FROM posts WHERE channel = ?3 AND ${IN_SCOPE} ORDER BY seq DESC LIMIT ?4`;
    return this.db
      .all<Stored>(sql, ...scopeValues(scope), channel, limit)
      .map(toPost)
      .reverse();
  }

  lastSeq(): number {
    return this.db.get<Stored>('SELECT max(seq) AS seq FROM posts')?.seq ?? 0;
  }

  /** By channel, the number of its last post. */
  channels(scope: Scope): Map<string, number> {
    const sql = `SELECT channel, max(seq) AS seq FROM posts WHERE ${IN_SCOPE} GROUP BY channel`;
    return new Map(
      this.db
        .all<{ channel: string; seq: number }>(sql, ...scopeValues(scope))
        .map(({ channel, seq }) => [channel, seq]),
    );
  }
}
