// What is stored of an agent's files. These are stored formats: add to them, or migrate.
import { z } from 'zod';
import { objectsOf } from '../../git/snapshot';
import { snapshotSchema } from '../worktrees/snapshot-schema';

const strings = z.array(z.string());

export const directionSchema = z.enum(['undo', 'redo']);
export type Direction = z.infer<typeof directionSchema>;

/** A change that can be undone: a turn's, or a revert's. */
export const checkpointSchema = z.object({
  /** The transcript row that ends the turn. */
  row: z.object({ seq: z.number(), key: z.string() }).optional(),
  startedAt: z.number(),
  /** When it was saved. This is also its id. */
  at: z.number(),
  files: z.number(),
  /** The trees before and after the original change. */
  made: z.tuple([z.string(), z.string()]),
  /** Each undo or redo replaces these two, so that the next step brings back whatever it overwrote. */
  before: snapshotSchema,
  after: snapshotSchema,
  undoneAt: z.number().optional(),
  /** The other agents that worked in the folder during the turn. It is stored because they may be removed later. */
  alongside: strings.optional(),
  /** HEAD and any merge heads at the end of the change. */
  heads: strings.optional(),
  /** The same at the last undo or redo. */
  laterHeads: strings.optional(),
  /** By direction, the files in which that step overwrites edits that are not the turn's. */
  disputed: z.partialRecord(directionSchema, strings).optional(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** The files at a time when the agent was not working. */
const idleSnapshotSchema = z.object({ snapshot: snapshotSchema, at: z.number(), heads: strings.optional() });
export type IdleSnapshot = z.infer<typeof idleSnapshotSchema>;

/** The files at the start of a turn, or why they are not known. */
const turnStartSchema = z.union([idleSnapshotSchema, z.object({ reason: z.string() })]);
export type TurnStart = z.infer<typeof turnStartSchema>;

export const historySchema = z.object({
  /** Oldest first. */
  list: z.array(checkpointSchema),
  /** HEAD when the agent first started. */
  start: z.string().optional(),
  /** The latest snapshot. */
  idle: idleSnapshotSchema.optional(),
  /** For an agent in place: the tree of `idle` as it would be without the agent's turns. */
  baseline: z.string().optional(),
  /** The start of the turn that is open, or whose message has been sent. */
  open: turnStartSchema.optional(),
  /** Turns that have ended and whose files have not been read yet. `key` is that of the turn's last row. */
  unread: z.array(z.object({ key: z.string(), start: turnStartSchema, endedAt: z.number() })).optional(),
});
export type History = z.infer<typeof historySchema>;

export const objectsIn = ({ list, idle, open, unread = [], baseline }: History): string[] => [
  ...list.flatMap(({ made, before, after }) => [...made, ...objectsOf(before), ...objectsOf(after)]),
  ...(baseline ? [baseline] : []),
  ...[...unread.map(({ start }) => start), open, idle].flatMap((each) =>
    each && 'snapshot' in each ? objectsOf(each.snapshot) : [],
  ),
];
