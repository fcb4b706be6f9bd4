import type { ErrorData } from './errors';
import type { AgentTeam } from './team';
import type { AgentGit, Job, Operation } from './work';

export const STATUSES = ['starting', 'working', 'blocked', 'idle', 'asleep', 'exited', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

export const MODES = ['ask', 'edits', 'auto', 'plan', 'full'] as const;
export type Mode = (typeof MODES)[number];

export const MODES_NARROWEST_FIRST: Mode[] = ['plan', 'ask', 'edits', 'auto', 'full'];

export const MODE_LABELS: Record<Mode, string> = {
  ask: 'Asks first',
  edits: 'Accepts edits',
  auto: 'Auto',
  plan: 'Plans only',
  full: 'Full access',
};

export const VIEWS = ['terminal', 'chat'] as const;
export type View = (typeof VIEWS)[number];
export const VIEW_LABELS: Record<View, string> = { terminal: 'Terminal', chat: 'Chat' };

/** `unknown` is for a turn that is over, though Muster could not read how it ended. */
export type Outcome = 'completed' | 'interrupted' | 'failed' | 'unknown';

export interface Failure {
  kind: 'auth' | 'quota' | 'capacity' | 'context' | 'guard' | 'crash' | 'other';
  message: string;
  retryAt?: number;
}

export interface Question {
  id: string;
  text: string;
  choices: { label: string; description?: string }[];
  isMultiple?: boolean;
  isOptional?: boolean;
  /** It takes only one of its choices, and no text of the user's own. */
  isClosed?: boolean;
}

export interface Request {
  id: string;
  kind: 'approval' | 'question' | 'plan';
  /** The command, file or question itself. */
  summary: string;
  /** What is asked, in a few words: "Wants to run a command". */
  title: string;
  /** The whole command, diff, plan or list of choices, where the summary is not all of it. */
  detail?: string;
  isDiff?: boolean;
  questions?: Question[];
  /** The exact command, where it can be allowed for good in this workspace. */
  command?: string;
  /** What allowing it for the session would allow, where the provider can do that. */
  sessionScope?: string;
  /** The provider does not wait for it. Its answer is a message, and it lasts until the next turn starts. */
  isAside?: boolean;
  /** The user has allowed this beforehand, so Muster answers and nobody is asked. */
  isGranted?: boolean;
  /** The key of the call or plan that it is about, whose row then shows the answer. */
  rowKey?: string;
  at: number;
}

/** What an agent can do in its present launch. */
export interface Abilities {
  steer: boolean;
  images: boolean;
  fork: boolean;
  compact: boolean;
  review: boolean;
}

export interface ContextUse {
  tokens: number;
  limit?: number;
}

/** A change that needs a new launch, and waits for the turn to end. */
export interface PendingChange {
  view?: View;
  model?: string;
  effort?: string;
  mode?: Mode;
  isNewSession?: boolean;
  /** Its tools, or its provider's own inbox, no longer fit its policy. */
  isNewPolicy?: boolean;
  /** Its account has been changed since it was launched. */
  isNewAccount?: boolean;
}

export interface Receipt {
  id: string;
  state: 'queued' | 'sent' | 'delivered' | 'uncertain' | 'failed' | 'dropped';
  reason?: string;
}

export interface EndedTurn {
  outcome: Outcome;
  failure?: Failure;
  /** The start of the last reply. */
  summary?: string;
  /** It left its task with no result, which `summary` then says. */
  isUnfinished?: boolean;
  /** Lines that the turn's edits added and removed. */
  added?: number;
  removed?: number;
  at: number;
}

/** Every time in the contract is milliseconds since the epoch. */
export interface Agent {
  id: string;
  name: string;
  /** Absent on this host. Otherwise its name, its ids and its relatives' names end in `@host`. */
  host?: string;
  /** Its host is offline, so `status` is `unknown`, and all else is as it was `since`. This was its status then. */
  stale?: { status: Status };
  provider: string;
  view: View;
  workspaceId: string;
  cwd: string;
  status: Status;
  /** When the status began; while working, when the turn did. */
  since: number;
  /** The last evidence of life, to within a few seconds. A working agent has been silent since then. */
  heardAt: number;
  /** What it does now. For `blocked` without a request, what to look at in the terminal. */
  activity?: string;
  sessionId?: string;
  model?: string;
  effort?: string;
  /** Absent for a provider with no permission modes. */
  mode?: Mode;
  can: Abilities;
  context?: ContextUse;
  /** By its ended turns. Not every provider tells a cost. */
  spent?: { tokens: number; costUsd?: number };
  pending?: PendingChange;
  /** The process of its view. It changes with every launch, and is absent when nothing runs. */
  pid?: number;
  exitCode?: number;
  parent?: string;
  role?: string;
  /** Absent for a shell. */
  team?: AgentTeam;
  /** Absent outside a git repository. */
  git?: AgentGit;
  /** The other agents that may write in its folder. */
  sharesWith: string[];
  race?: string;
  /** Its latest job of each kind. */
  jobs?: Job[];
  /** What is being done to its files, or the outcome of that until it has been dismissed. */
  operation?: Operation;
  /** Absent for the CLI's own login. */
  account?: string;
  /** The login that the CLI says it uses, in a few words. */
  login?: string;
  /** It shows a session that runs outside Muster. `stale` is why that cannot be read now, and `tabId` the shell that it is in. */
  mirror?: { takesMessages: boolean; stale?: string; tabId?: string };
  /** Its last turn met a limit, and it goes on by itself at this time. */
  continuesAt?: number;
  queued: number;
  /** The start of each queued message, in the order that they will go. One that `isHeld` is being edited. */
  queue: { id: string; excerpt: string; from?: string; isHeld?: boolean }[];
  /** Why the oldest queued message has not gone yet. */
  queuedReason?: string;
  /** The queue waits for `agent.resume` or for the user's next message, as after an interrupt. */
  isQueuePaused: boolean;
  requests: Request[];
  lastTurn?: EndedTurn;
  /** A turn has ended that the user has not looked at. */
  unread: boolean;
  /** Its unread result stays out of the inbox until then. */
  snoozedUntil?: number;
  isMuted: boolean;
  /** Why the last launch, resume or stop failed. */
  problem?: ErrorData;
  /** What does not work in this launch, one sentence each. */
  unavailable: string[];
  createdAt: number;
}

/** What a running agent's processes use, with all that they have started. */
export interface Resources {
  agent: string;
  processes: number;
  /** Of one core. */
  cpuPercent: number;
  memoryMb: number;
  /** The TCP ports that they listen on. */
  ports: number[];
}

export function isRunning(status: Status): boolean {
  return status !== 'asleep' && status !== 'exited';
}
