import { z } from 'zod';
import { postSchema, type Scope, scopeSchema } from '../../../../shared/contract/teams/schemas';
import type { Store } from '../../../store/store';
import { reachSchema } from '../confinement';

/** A stored format. The number is the row's. */
const postRecordSchema = postSchema.omit({ seq: true }).extend({
  ...scopeSchema.shape,
  senderId: z.string().optional(),
  /** The host that it came from. */
  peer: z.string().optional(),
  /** The families that may read it. Without them, all may. */
  families: z.array(z.string()).optional(),
  /** Its writer is sandboxed. Only agents within this read it, and the one that it answers. */
  reach: reachSchema.optional(),
});
export type StoredPost = z.infer<typeof postRecordSchema> & { seq: number };
export type PostDraft = Omit<StoredPost, 'seq' | 'at'>;

interface PostRow {
  seq: number;
  record: string;
}

/** SQLite throws on a record that is not JSON. Such a row is selected instead, so that it is parsed and set aside. */
const orUnreadable = (condition: string): string => `CASE WHEN json_valid(record) THEN ${condition} ELSE true END`;

/** The posts of the workspace ?1, of its repository ?2 on other hosts, and for every workspace. With no ?1, all. */
const IN_SCOPE = `(?1 IS NULL OR ${orUnreadable(`coalesce(
  record ->> 'workspaceId' = ?1,
  record -> 'repository' IS NULL OR EXISTS (
    SELECT 1 FROM json_each(record, '$.repository') own JOIN json_each(?2) wanted ON own.value = wanted.value))`)})`;

/** The posts that the family ?6 may read. With no ?6, all. */
const FOR_FAMILY = `(?6 IS NULL OR ${orUnreadable(
  `record ->> 'families' IS NULL OR ?6 IN (SELECT value FROM json_each(record, '$.families'))`,
)})`;

const scopeValues = ({ workspaceId, repository = [] }: Scope): (string | null)[] => [
  workspaceId ?? null,
  JSON.stringify(repository),
];

/** The posts of every channel, numbered in one order. */
export class PostStore {
  private readonly store: Store;
  private readonly onAdded: () => void;

  constructor(store: Store, onAdded: () => void) {
    this.store = store;
    this.onAdded = onAdded;
  }

  add(draft: PostDraft, key: string | undefined): StoredPost {
    const record = { ...draft, at: Date.now() };
    const sql = 'INSERT INTO posts (key, channel, record) VALUES (?, ?, ?) RETURNING seq';
    const { seq } = this.store.db.get(sql, key ?? null, draft.channel, JSON.stringify(record)) as { seq: number };
    this.onAdded();
    return { ...record, seq };
  }

  findByKey(key: string | undefined): StoredPost | undefined {
    return this.parse(this.store.db.all('SELECT * FROM posts WHERE key = ?', key ?? null))[0];
  }

  /** Oldest first. Fewer than `limit` means that there are no more. With a `family`, only what that may read. */
  after(channel: string, seq: number, limit: number, scope: Scope, family?: string): StoredPost[] {
    const sql = `SELECT * FROM posts WHERE channel = ?3 AND seq > ?4 AND ${IN_SCOPE} AND ${FOR_FAMILY} ORDER BY seq LIMIT ?5`;
    const rows = this.store.db.all<PostRow>(sql, ...scopeValues(scope), channel, seq, limit, family ?? null);
    const posts = this.parse(rows);
    const [last, missing] = [rows[limit - 1], limit - posts.length];
    return last && missing > 0 ? [...posts, ...this.after(channel, last.seq, missing, scope, family)] : posts;
  }

  /** Oldest first. */
  last(channel: string, limit: number, scope: Scope): StoredPost[] {
    const sql = `SELECT * FROM posts WHERE channel = ?3 AND ${IN_SCOPE} ORDER BY seq DESC LIMIT ?4`;
    return this.parse(this.store.db.all(sql, ...scopeValues(scope), channel, limit)).reverse();
  }

  lastSeq(): number {
    return this.store.db.get<PostRow>('SELECT max(seq) AS seq FROM posts')?.seq ?? 0;
  }

  lastSeqByChannel(scope: Scope): Map<string, number> {
    const sql = `SELECT channel, max(seq) AS seq FROM posts WHERE ${IN_SCOPE} GROUP BY channel`;
    const rows = this.store.db.all<{ channel: string; seq: number }>(sql, ...scopeValues(scope));
    return new Map(rows.map(({ channel, seq }) => [channel, seq]));
  }

  private parse(rows: PostRow[]): StoredPost[] {
    return rows.flatMap(({ seq, record }) => {
      const post = this.store.records.parse({ subject: `post ${seq}` }, postRecordSchema, record);
      return post ? { ...post, seq } : [];
    });
  }
}
