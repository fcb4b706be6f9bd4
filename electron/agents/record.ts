import type { View } from '../../shared/contract/agents/constants';
import type { Abilities, Agent, PendingChange, Settings } from '../../shared/contract/agents/schemas';
import type { Approval, ForkPoint, LiveText } from '../../shared/contract/agents/transcript';
import type { ErrorData } from '../../shared/contract/error-data';
import type { RuntimeRecord } from '../keeper/client/runtime';
import type { ProcessIdentity } from '../platform/process-identity';
import type { Session } from '../providers/provider';
import type { SessionFile, SessionOwner } from '../providers/session-files';
import type { Exchange, TeamMember } from './member';
import type { AgentState } from './status';
import type { Terms } from './teamwork';

/** Why a runtime is ending. Stored first, so that a host that dies half-way is followed by one that finishes. */
export type Ending =
  /** The user asked. */
  | { kind: 'asked' }
  /** It had nothing to do. */
  | { kind: 'rested' }
  /** For a pending change. Another launch follows. */
  | { kind: 'relaunch' }
  /** The view's process ended by itself. */
  | { kind: 'exited' }
  | { kind: 'crashed'; cause: string }
  /** The keeper is gone: it died under this host's eyes, or earlier, as in a reboot. */
  | { kind: 'orphaned'; wasSeen?: boolean }
  | { kind: 'failed-launch'; problem: ErrorData };

export interface OutboxEntry {
  id: string;
  isSent: boolean;
  excerpt?: string;
  /** Absent for the user. */
  from?: string;
  isSteer?: boolean;
  /** Absent for a plain message from the user. */
  exchange?: Exchange;
  /** The ids of the posts that went with it, which share its receipt. */
  riders?: string[];
  sentAt?: number;
  /** How often the provider has given it back. */
  attempt?: number;
  /** What it was when the provider gave it back. It is unset once it has been sent again. */
  returnedAs?: 'prompt' | 'steer';
  /** The user's unsaved edit, for which it waits. */
  edit?: string;
  /** It was queued before everything was paused. */
  isPaused?: boolean;
}

/** How far a session in another process has been followed. */
export interface MirrorRecord {
  root: string;
  file: SessionFile;
  offset: number;
  owner?: ProcessIdentity & Pick<SessionOwner, 'state'>;
  /** The shell of Muster's that it was started in. */
  tabId?: string;
  isAnswered?: boolean;
  /** A call is open that may wait for an approval, which the file does not tell. */
  mayWait?: boolean;
  /** Why the file cannot be read. */
  stale?: string;
  /** Messages that were handed over and are not in the file yet. */
  sent: string[];
}

/** All that is stored of an agent apart from its rows. Its JSON is a stored format: add to it, or migrate. */
export interface AgentRecord {
  id: string;
  name: string;
  provider: string;
  view: View;
  workspaceId: string;
  cwd: string;
  parentId?: string;
  createdAt: number;
  settings: Settings;
  applied: { model?: string; effort?: string };
  /** Oldest first. The last is the current one. */
  sessions: (Session & { provider: string; account?: string; afterSeq?: number })[];
  /** The user has given the current session up, and the next launch starts another. */
  wantsFreshSession?: boolean;
  forkOf?: ForkPoint;
  mayUnarchive?: boolean;
  pending?: PendingChange;
  /** Where the agent has reported otherwise than its provider declares. */
  abilities?: Partial<Abilities>;
  isMuted?: boolean;
  race?: string;
  mirror?: MirrorRecord;
  /** Its transcript has this session's file only from the offset on. */
  adopted?: { sessionId: string; offset: number };
  /** It is in an unattended run. Unless it is kept it then goes, and its session stays in the history. */
  run?: { isKept: boolean };
  /** Over the user's preference. */
  continuesAtReset?: boolean;
  /** The end of the last limited turn that it was told to go on from. */
  continuedFor?: number;
  briefing?: string[];
  member: TeamMember;
  state: AgentState;
  live?: LiveText[];
  /** Messages that are queued or sent, oldest first. Their text and receipts are in their rows. */
  outbox: OutboxEntry[];
  /** The messages of the present or last turn, which the provider may yet give back. */
  delivered?: OutboxEntry[];
  /** By key, the answers for rows that the provider has not written yet. */
  approvals?: Record<string, Approval>;
  isQueuePaused: boolean;
  memory: object;
  launch?: { runtime: RuntimeRecord; tokenHash?: string; terms?: Terms; ending?: Ending };
  spent?: Agent['spent'];
  exitCode?: number;
  problem?: ErrorData;
}
