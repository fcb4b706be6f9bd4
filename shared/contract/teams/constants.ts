/** Narrowest first. */
export const LEVELS = ['closed', 'approval-required', 'open'] as const;
export type Level = (typeof LEVELS)[number];

/** The totals that are counted for an agent and for its family. */
export const TALLIES = ['turns', 'toolCalls', 'minutes', 'tokens', 'cost', 'children'] as const;
export const LIMITS = [...TALLIES, 'stalledMinutes', 'repeats', 'replies', 'depth'] as const;
export type Tally = (typeof TALLIES)[number];
export type Limit = (typeof LIMITS)[number];

/** Used where no limit is set. They count only a team's work since the user's last message to it. */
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

export const MAX_TEAM_TEXT_CHARS = 100_000;

export const TASK_STATES = ['open', 'held', 'done', 'ended', 'failed', 'cancelled'] as const;

export const TASK_STATE_LABELS: Record<(typeof TASK_STATES)[number], string> = {
  open: 'open',
  held: 'held',
  done: 'done',
  ended: 'ended with no result',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** An agent is offered only the groups of MCP tools that it can use. */
export const TOOL_GROUPS = ['always', 'start', 'children', 'message', 'post', 'channels', 'role'] as const;
export type ToolGroup = (typeof TOOL_GROUPS)[number];
