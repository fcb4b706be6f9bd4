// What is stored of an agent's files. All of its JSON is a stored format.
import { objectsOf, type Snapshot } from '../../git/snapshot';

export type Direction = 'undo' | 'redo';

/** A change that can be undone: a turn's, or a revert's. */
export interface Checkpoint {
  /** The row that ends the turn. */
  row?: { seq: number; key: string };
  startedAt: number;
  /** When it was saved. It is also its id. */
  at: number;
  files: number;
  /** The trees of the change as it was made. */
  made: [from: string, to: string];
  /** The two sides of the last undo or redo, so that each brings back whatever the other overwrote. */
  before: Snapshot;
  after: Snapshot;
  undoneAt?: number;
  /** Who else worked in the folder, as known at its end. They may since be gone, or have no checkpoint to show it. */
  alongside?: string[];
  /** The commits that the files stood on. */
  heads?: string[];
  /** The commits that the files stood on at the last undo or redo, when `before` and `after` were taken again. */
  laterHeads?: string[];
  /** By direction, the files in which that step overwrites edits that are not the turn's. */
  disputed?: Partial<Record<Direction, string[]>>;
}

/** The files at a moment when the agent was not working. */
export interface Moment {
  snapshot: Snapshot;
  at: number;
  heads?: string[];
}

/** The files at the start of a turn, or why they are not known. */
export type TurnStart = Moment | { reason: string };

export interface History {
  /** Oldest first. */
  list: Checkpoint[];
  /** HEAD when the agent first started. */
  start?: string;
  /** The latest moment. */
  idle?: Moment;
  /** In place: the files of `idle` as they would be without the agent's turns. */
  baseline?: string;
  /** Of the turn that is open, or whose message has gone. */
  open?: TurnStart;
  /** Turns whose files have not been read since they ended. `key` is that of the last row. */
  unread?: { key: string; start: TurnStart; endedAt: number }[];
}

declare module '../../store/store' {
  interface AgentData {
    checkpoints: History;
  }
}

export const objectsIn = ({ list, idle, open, unread = [], baseline }: History): string[] => [
  ...list.flatMap(({ made, before, after }) => [...made, ...objectsOf(before), ...objectsOf(after)]),
  ...(baseline ? [baseline] : []),
  ...[...unread.map(({ start }) => start), open, idle].flatMap((moment) =>
    moment && 'snapshot' in moment ? objectsOf(moment.snapshot) : [],
  ),
];

export const checkpointsOwner = (agentId: string): string => `agents/${agentId}/checkpoints`;
