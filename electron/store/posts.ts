import type { Post } from '../../shared/team';
import type { Database } from './database';

/** Its JSON is a stored format. */
export interface StoredPost extends Post {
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
  after(channel: string, seq: number, limit: number, family?: string): StoredPost[] {
    const sql = `SELECT * FROM posts WHERE channel = ?1 AND seq > ?2 AND (?4 IS NULL OR record ->> 'families' IS NULL
                 OR ?4 IN (SELECT value FROM json_each(record, '$.families'))) ORDER BY seq LIMIT ?3`;
    return this.db.all<Stored>(sql, channel, seq, limit, family ?? null).map(toPost);
  }

  /** Oldest first. */
  last(channel: string, limit: number): StoredPost[] {
    const sql = 'SELECT * FROM posts WHERE channel = ? ORDER BY seq DESC LIMIT ?';
    return this.db.all<Stored>(sql, channel, limit).map(toPost).reverse();
  }

  lastSeq(): number {
    return this.db.get<Stored>('SELECT max(seq) AS seq FROM posts')?.seq ?? 0;
  }

  /** By channel, the number of its last post. */
  channels(): Map<string, number> {
    const sql = 'SELECT channel, max(seq) AS seq FROM posts GROUP BY channel';
    return new Map(this.db.all<{ channel: string; seq: number }>(sql).map(({ channel, seq }) => [channel, seq]));
  }
}
