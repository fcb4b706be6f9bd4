import type { Mode, Receipt, View } from './agent';

/** Narrowest first. */
export const LEVELS = ['closed', 'approval-required', 'open'] as const;
export type Level = (typeof LEVELS)[number];

export interface Policy {
  /** With agents outside its own family. */
  messaging: Level;
  starting: Level;
}

export const DEFAULT_POLICY: Policy = { messaging: 'approval-required', starting: 'approval-required' };

/** What adds up as an agent works, and as a family does. */
export const TALLIES = ['turns', 'toolCalls', 'minutes', 'tokens', 'cost', 'children'] as const;
export const LIMITS = [...TALLIES, 'stalledMinutes', 'repeats', 'replies', 'depth'] as const;
export type Tally = (typeof TALLIES)[number];
export type Limit = (typeof LIMITS)[number];
export type Limits = Partial<Record<Limit, number>>;
export type Tallies = Partial<Record<Tally, number>>;

/** Where no limit is set. These count only the work of a team since the user last spoke to it. */
export const DEFAULT_LIMITS: Record<Limit, number> = {
  turns: 100,
  toolCalls: 2000,
  minutes: 240,
  tokens: 200_000_000,
  cost: 50,
  children: 8,
  stalledMinutes: 30,
  repeats: 10,
  replies: 10,
  depth: 3,
};
export const DEFAULT_FAMILY_LIMITS: Record<Tally, number> = {
  turns: 300,
  toolCalls: 6000,
  minutes: 720,
  tokens: 600_000_000,
  cost: 150,
  children: 20,
};

export const LIMIT_LABELS: Record<Limit, string> = {
  turns: 'turns',
  toolCalls: 'tool calls',
  minutes: 'minutes of work',
  tokens: 'tokens',
  cost: 'US dollars',
  children: 'agents started',
  stalledMinutes: 'minutes with no progress',
  repeats: 'repeats of the same output',
  replies: 'replies with no work between',
  depth: 'generations below the first',
};

export const DEFAULT_CHANNEL = 'general';

/** An agent's place in a team. */
export interface AgentTeam {
  /** The same for all members of a family. */
  family: string;
  /** The team file that started its family. */
  name?: string;
  channels: string[];
  publish: string[];
  /** What holds now, given its workspace's and its parent's. */
  policy: Policy;
  /** What the user has set for this agent alone. */
  ownPolicy: Partial<Policy>;
  limits: Limits;
  familyLimits: Tallies;
  isDetached: boolean;
  /** It takes the tasks and reads the posts of every workspace, and not only of its own. */
  allWorkspaces?: boolean;
  /** By the user or by a guard. */
  isPaused: boolean;
}

/** How a message came, unless it was sent directly. */
export type Via =
  | { kind: 'answer' | 'note' }
  | { kind: 'post'; channel: string; seq: number }
  | { kind: 'task' | 'result'; task: number };

/** Whose a task or a post is. With neither field it is for every workspace. */
export interface Scope {
  workspaceId?: string;
  /** For one from another host, the keys that its repository is known by. */
  repository?: string[];
}

export interface Post {
  seq: number;
  at: number;
  channel: string;
  /** Absent if it is for every workspace, or from another host. */
  workspaceId?: string;
  /** `user` or an agent's name. */
  from: string;
  text: string;
}

export interface Channel {
  name: string;
  readers: string[];
  lastSeq: number;
}

export interface Task {
  id: number;
  at: number;
  role: string;
  /** Absent if it is for every workspace, or from another host. */
  workspaceId?: string;
  /** The name of that workspace. */
  workspace?: string;
  text: string;
  from: string;
  /** `done` takes `task.finish`. With `ended` its holder's turn was over without that, so there is no result. */
  state: 'open' | 'held' | 'done' | 'ended' | 'failed' | 'cancelled';
  /** The agent that holds it, or that ended it. */
  holder?: string;
  attempts: number;
  /** For one that has `ended`, its holder's last words. */
  result?: string;
  /** Why it waits. */
  reason?: string;
  /** An agent that would take it once it is resumed. */
  stoppedAgent?: string;
}

export const TASK_STATE_LABELS: Record<Task['state'], string> = {
  open: 'open',
  held: 'held',
  done: 'done',
  ended: 'ended with no result',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** A message to a member of a family, from anyone but the user. */
export interface TeamMessage {
  at: number;
  from: string;
  to: string;
  text: string;
  via?: Via;
  receipt: Receipt;
}

/** An agent file or a team file. One with a mistake has only its name, path and problem. */
export interface TeamFile {
  name: string;
  path: string;
  problem?: string;
  description?: string;
  /** The access that it asks for and that the user has not confirmed, a phrase each. */
  wants: string[];
}

export interface AgentFileInfo extends TeamFile {
  provider?: string;
  view?: View;
  model?: string;
  effort?: string;
  mode?: Mode;
  role?: string;
}

export interface TeamFiles {
  agents: AgentFileInfo[];
  teams: (TeamFile & { members?: string[] })[];
}
