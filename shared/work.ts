// What agents have done to a repository, and the ways to take it in.

import type { Status } from './agent';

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
  /** Trees. They never change, so all that is read or reverted by them is what the person saw. */
  from: string;
  to: string;
  root: string;
  files: (ChangedFile & { isViewed: boolean })[];
  /** Changes that git cannot hold, such as a huge untracked file. */
  leftOut: string[];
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
}

/** What is saved of a turn. */
export type TurnCheckpoint = { state: 'saved' | 'undone'; files: number } | { state: 'none'; reason: string };

export interface Undone {
  /** The row that ends the turn. A revert has none. */
  seq?: number;
  files: string[];
  /** Paths that were left as they are, because git does not hold what is there. */
  kept: string[];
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

export type SetupFile = Partial<Record<Script, string>> & { copy: string[] };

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
  branch: string;
  at: number;
}

export interface Branches {
  /** Why no worktree can be made here. */
  problem?: string;
  current?: string;
  /** Local ones, and those of remotes that have no local one. The latest come first. */
  all: string[];
}
