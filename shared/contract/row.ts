import { FROM_USER } from './address';
import type { Failure, Outcome, Receipt } from './agent';
import type { Via } from './team';
import type { TurnCheckpoint } from './work';

export type ToolKind = 'run' | 'read' | 'search' | 'edit' | 'agent' | 'other';
export type ToolState = 'active' | 'ok' | 'error' | 'unsettled';

export interface Todo {
  text: string;
  state: 'open' | 'active' | 'done';
}

export interface Tokens {
  /** Cached ones included. */
  input: number;
  output: number;
}

/** The place in a provider's session from which a fork goes on. */
export interface ForkPoint {
  sessionId: string;
  id: string;
}

export interface TurnFacts {
  tokens?: Tokens;
  costUsd?: number;
  /** The files that its edits changed. */
  files?: string[];
  forkPoint?: ForkPoint;
}

/** `text` is the user's reason for a denial, or their answer to a question. */
export interface Approval {
  state: 'waiting' | 'allowed' | 'denied';
  text?: string;
}

export type RowBody = {
  /** The `seq` of the call that started the subagent whose row this is. */
  parent?: number;
  /** For a call, a plan or a question that was put to the user. */
  approval?: Approval;
} & (
  | {
      kind: 'message';
      text: string;
      from: string;
      via?: Via;
      receipt: Receipt;
      /** Absolute paths. */
      attachments?: string[];
      /** It waited in the queue, and was handed over after the row with this `seq`. */
      after?: number;
    }
  | { kind: 'said' | 'thought' | 'note'; text: string; isPlan?: boolean; todos?: Todo[] }
  | {
      kind: 'tool';
      tool: ToolKind;
      /** The command, the path or the pattern, with no verb. */
      title: string;
      state: ToolState;
      added?: number;
      removed?: number;
      exitCode?: number;
      /** The absolute paths of what it wrote, and of the images that it gave. */
      files?: string[];
      /** `transcript.detail` has a unified diff for an edit, and the output for anything else. */
      hasDetail?: boolean;
      /** It is this job of Muster's, and no call of the agent's. */
      job?: string;
    }
  | ({
      kind: 'turn';
      outcome: Outcome;
      failure?: Failure;
      durationMs?: number;
      checkpoint?: TurnCheckpoint;
    } & TurnFacts)
);

/** A row keeps its `seq` for life. `rev` grows whenever it changes. */
export type Row = { seq: number; at: number; rev: number } & RowBody;

/** What the user gave the provider directly, so that there was nothing for Muster to deliver. */
export const typedMessage = (id: string, text: string): RowBody => ({
  kind: 'message',
  text,
  from: FROM_USER,
  receipt: { id, state: 'delivered' },
});

/** A message that waited in the queue stands where it was handed over. */
export const placeOf = (row: Row): number =>
  row.kind === 'message' && row.after !== undefined ? row.after + 0.5 : row.seq;

export const inOrder = (rows: Row[]): Row[] => rows.toSorted((a, b) => placeOf(a) - placeOf(b) || a.seq - b.seq);

/** Text that is still arriving. It is no row: a row takes its place, or it is dropped. */
export interface LiveText {
  key: string;
  kind: 'said' | 'thought' | 'output';
  text: string;
  /** For output, the `seq` of its call. */
  seq?: number;
}

export interface RowPage {
  /** Oldest first. */
  rows: Row[];
  hasEarlier: boolean;
  /** Messages from before these rows that were handed over among them. */
  late: Row[];
}
