// What agents have done to a repository, and the ways to take it in.

import type { Status } from './agent';
import type { ErrorCode } from './errors';

export interface Diffstat {
  files: number;
  added: number;
  removed: number;
}

export interface ChangedFile {
  /** From the root of the repository. */
  path: string;
  /** For a rename. */
  oldPath?: string;
  status: 'added' | 'changed' | 'deleted' | 'renamed';
  added: number;
  removed: number;
  isBinary: boolean;
  /** Git's modes and object ids. They are all zeros on the side that has no such file. */
  oldMode: string;
  mode: string;
  oldId: string;
  id: string;
}

/** Against the base, since the last review, or the turn that ends in this row. */
export type Scope = 'base' | 'unreviewed' | number;

export interface Changes {
  /** Trees. They never change, so all that is read or reverted by them is what the user saw. */
  from: string;
  to: string;
  /** The tree that all of its work counts from, whatever the scope. */
  base: string;
  root: string;
  files: (ChangedFile & { isViewed: boolean })[];
  /** Changes that it does not show and that would not land, such as a huge untracked file. */
  leftOut: string[];
  /** The submodules whose uncommitted changes are among the files. */
  submodules: string[];
}

export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each starts with `+`, `-`, a space or a backslash. */
  lines: string[];
}

export type FileDiff =
  | { kind: 'text'; hunks: Hunk[] }
  /** `data:` addresses. */
  | { kind: 'image'; before?: string; after?: string }
  | { kind: 'binary' | 'too-large' };

export interface Comment {
  id: string;
  path: string;
  line: number;
  /** The line was removed, so its number is that of the old file. */
  isOld: boolean;
  code: string;
  text: string;
  /** The version of the file that `line` counts in. */
  blob?: string;
  /** Its line has changed since, or is no longer among the changes. */
  isOrphan?: boolean;
}

/** What is saved of a turn. */
export type TurnCheckpoint = { state: 'saved' | 'undone'; files: number } | { state: 'none'; reason: string };

/** What stands in the way of an undo or a redo until the user has agreed to it. */
export interface UndoRisks {
  /** Files with later edits that it would overwrite. */
  clashes: string[];
  /** Agents that worked in the same folder during the turn, whose edits would go too. */
  alongside: string[];
  /** Agents that are at work in the folder now. */
  busy: string[];
}

export interface UndoPreview extends UndoRisks {
  checkpoint: number;
  /** The row that ends the turn. A revert has none. */
  seq?: number;
  /** The files as they are now. */
  tree: string;
  /** `isUnnamed`: no tool call of the turn names it. `isKept`: the turn cannot have changed it, so by default it stays. */
  files: { path: string; isUnnamed: boolean; isKept: boolean }[];
}

export interface Undone {
  /** Names this change to an undo or a redo. */
  checkpoint: number;
  /** The row that ends the turn. A revert has none. */
  seq?: number;
  files: string[];
  /** Paths that were left as they are: as asked, or because no checkpoint holds what is there. */
  kept: string[];
  /** Those of the turn's files that none of its tool calls names. */
  unnamed: string[];
}

export type LineRange = [first: number, last: number];

export interface Finding {
  /** Stays the same while the finding does. */
  id: string;
  /** The second is the base branch if `base` is set. */
  agents: [string, string];
  agentIds: string[];
  base?: { name: string; commit: string };
  kind: 'conflict' | 'overlap';
  files: string[];
  /** By file, the lines that conflict, as the first agent has them. */
  lines: Record<string, LineRange[]>;
}

export const STRATEGIES = ['merge', 'squash', 'rebase'] as const;
export type Strategy = (typeof STRATEGIES)[number];

export interface Landed {
  agent: string;
  base: string;
  commit: string;
  files: string[];
  leftOut: string[];
  /** What else there is to know, such as that the agent's own branch could not follow. */
  notes: string[];
}

/** What a landing or a push would take. */
export interface LandPreview {
  /** Names the agent's files to `land.start` and `pull.publish`. */
  tree: string;
  changes: Diffstat;
  /** Absent if it has none, or that branch is gone. */
  base?: string;
  /** By strategy. Absent where no commit would be made that needs one. */
  messages: Partial<Record<Strategy | 'push', string>>;
  /** The message that the user was typing. */
  draft?: string;
  checks: string[];
}

/** A path of an unfinished merge that nobody has settled. */
export interface Conflict {
  path: string;
  kind: 'markers' | 'binary' | 'deleted' | 'renamed' | 'mode';
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** The latest run of each. */
  checks: {
    name: string;
    /** Scripts know only these three, so a skipped check is `passed` here and a cancelled one `pending`. */
    state: 'pending' | 'passed' | 'failed';
    /** As in `gh pr checks`. Absent from what an older release stored. */
    bucket?: 'pass' | 'fail' | 'pending' | 'skipping' | 'cancel';
    url?: string;
  }[];
  review?: 'approved' | 'changes-requested';
  comments: number;
}

export const SCRIPTS = ['setup', 'run', 'check', 'teardown'] as const;
export type Script = (typeof SCRIPTS)[number];

export type SetupFile = Partial<Record<Script, string>> & { copy: string[]; timeoutMs?: number };

/** A command that Muster runs and stores. */
export interface Job {
  id: string;
  kind: Script | 'hook';
  agentId?: string;
  /** For a git hook, its name. */
  command: string;
  cwd: string;
  /** The files that it started on, in a git repository. */
  tree?: string;
  state: 'running' | 'passed' | 'failed' | 'timed-out' | 'stopped';
  exitCode?: number;
  /** Why it did not pass, in one line. */
  summary?: string;
  /** The lines of its output that tell why. */
  failingLines?: string;
  /** Absent for `run`. */
  limitMs?: number;
  hasTerminal: boolean;
  startedAt: number;
  endedAt?: number;
}

export type OperationKind =
  'land' | 'update' | 'push' | 'undo' | 'redo' | 'revert' | 'resolve' | 'remove' | 'restore' | 'remake';

/** A stored change to a checkout: one that is under way, or the outcome of the last. */
export interface Operation {
  id: string;
  kind: OperationKind;
  state: 'running' | 'done' | 'failed';
  /** What it is doing, what it did, or why it failed. */
  text: string;
  /** The branch that was chosen in the place of its base. */
  onto?: string;
  /** It has written nothing yet, or waits for a job. */
  canCancel: boolean;
  code?: ErrorCode;
  /** The job that it waits for, or that made it fail. */
  job?: Job;
}

export interface Setup {
  path: string;
  /** Absent if there is no file. */
  file?: SetupFile;
  /** What is confirmed is what was shown. */
  digest: string;
  isConfirmed: boolean;
  /** The text of a file that would suit the lockfile. */
  suggestion?: string;
}

/** An agent's place in its repository. */
export interface AgentGit {
  branch?: string;
  /** The branch that it lands on. */
  base?: string;
  /** Absent for an agent that works in place. */
  worktree?: { path: string; ports?: [first: number, last: number]; isGone: boolean; archiveOnMerge?: boolean };
  /** Committed or not. */
  changes?: Diffstat;
  /** Differs whenever the changes do. */
  stamp?: string;
  /** Commits of the base that it does not have. */
  behind?: number;
  /**
   * A merge is unfinished, or has left conflict markers behind. One that `isOpen` with no conflicts is resolved, and is
   * committed with the work.
   */
  merge?: { isOpen: boolean; conflicts: Conflict[] };
  landing?: 'queued' | 'checking' | 'landing';
  pullRequest?: PullRequest;
  /** Why its changes cannot be read. */
  problem?: string;
}

export interface Standing {
  agent: string;
  agentId: string;
  status: Status;
  changes?: Diffstat;
  /** Absent until the check has run on the files as they are. */
  check?: 'running' | 'passed' | 'failed';
  durationMs: number;
  costUsd?: number;
  /** Why it did not start, or why its last turn failed. */
  problem?: string;
}

export interface Archive {
  id: string;
  name: string;
  workspaceId: string;
  /** Empty for an agent that worked in place. */
  branch: string;
  at: number;
  /** Why the last attempt to restore it failed. */
  problem?: string;
}

export interface Branches {
  /** Why no worktree can be made here. */
  problem?: string;
  current?: string;
  /** Local ones, and those of remotes that have no local one. The latest come first. */
  all: string[];
}
