import type { Agent, Failure } from './agent';
import type { Indexing } from './history';
import type { MeshView } from './mesh';
import type { Preferences } from './preferences';
import type { ProviderInfo } from './provider';
import type { LiveText, Row } from './row';
import type { Finding } from './work';
import type { Workspace } from './workspace';

/** Something worth telling the user once. The core has already dropped repeats, interruptions and false ends. */
export interface Notice {
  agentId: string;
  agentName: string;
  kind: 'done' | 'failed' | 'request';
  /** The agent's own words: untrusted text. */
  text: string;
  failure?: Failure;
}

/** Why the host has stopped using its database. Agents go on meanwhile, as they do when no host runs. */
export interface Halt {
  code: 'unwritable' | 'damaged';
  message: string;
  /** When the last backup was made. */
  backupAt?: number;
}

export type HostEvent =
  /** Without a `halt` the host carries on, and everything must be read afresh. */
  | { type: 'halt'; halt?: Halt }
  | { type: 'agent'; agent: Agent }
  /** `isErased` if a transcript was deleted with it. */
  | { type: 'agent-removed'; agentId: string; isErased: boolean }
  | { type: 'workspaces'; workspaces: Workspace[] }
  /** New rows and new revisions of old ones. */
  | { type: 'rows'; agentId: string; rows: Row[] }
  /** All of the agent's text that is still arriving. */
  | { type: 'live'; agentId: string; live: LiveText[] }
  /** A draft was taken out of a terminal that closed, and added to the composer's. */
  | { type: 'draft-carried'; agentId: string; text: string }
  | { type: 'preferences'; preferences: Preferences; providers: ProviderInfo[] }
  | { type: 'radar'; findings: Finding[] }
  /** A check in this race has ended. */
  | { type: 'standings'; race: string }
  | { type: 'paused'; isPaused: boolean }
  /** One of these has changed. */
  | { type: 'team'; part: 'messages' | 'posts' | 'tasks' }
  | { type: 'indexing'; indexing: Indexing }
  /** `lapses` are the scheduled runs that failed or were missed and that the user has not seen, a sentence each. */
  | { type: 'schedules'; lapses: string[] }
  /** Without `mesh`, this host has left it. */
  | { type: 'mesh'; mesh?: MeshView }
  | { type: 'notice'; notice: Notice };
