// What a provider knows of its sessions, wherever they were made. Nothing here writes to the provider's files.

import { z } from 'zod';
import type { RowBody, TurnFacts } from '../../shared/contract/agents/transcript';
import type { Failure, Outcome } from '../../shared/contract/agents/turns';
import type { Environment } from '../platform/spawn';
import type { RowContext } from './row-context';

/** A longer line of a session's file is skipped. */
export const MAX_LINE_BYTES = 32_000_000;

export const sessionFileSchema = z.object({
  id: z.string(),
  path: z.string(),
  isArchived: z.boolean(),
  /** The session whose subagent wrote it. */
  parentId: z.string().optional(),
});
export type SessionFile = z.infer<typeof sessionFileSchema>;

export interface SessionFacts {
  cwd?: string;
  title?: string;
  model?: string;
  permissions?: string;
  parentId?: string;
  /** The last point from which a fork can continue. */
  forkId?: string;
  /** The model has given its final answer, though the file may never mark the turn's end. */
  isAnswered?: boolean;
  /** A call has no result yet. The provider's file does not say whether it is running or waiting for an approval. */
  openCall?: 'none' | 'tool' | 'question';
  /** Its policy is never to ask for an approval. */
  neverAsks?: boolean;
}

export type SessionEvent = { at?: number } & (
  | { type: 'row'; key: string; body: RowBody; detail?: string }
  | { type: 'facts'; facts: SessionFacts }
  | { type: 'turn-started' }
  | ({ type: 'turn-ended'; key: string; outcome: Outcome; failure?: Failure; durationMs?: number } & Pick<
      TurnFacts,
      'forkPoint'
    >)
);

export type ReaderContext = RowContext & { file: SessionFile };

/** A process that has a session open. */
export interface SessionOwner {
  sessionId: string;
  pid: number;
  /** Absent if only the session's file shows the state. */
  state?: 'idle' | 'working' | 'blocked';
}

export interface SessionFiles {
  /** The variable that tells the agent's commands their session. */
  sessionVariable: string;
  rootOf(env: Environment): string;
  list(root: string): SessionFile[];
  find(root: string, id: string): SessionFile | undefined;
  /** Makes the function that reads a file's lines, from any line on. */
  reader(reading: ReaderContext): (line: string) => SessionEvent[];
  owners(root: string): SessionOwner[];
  /** The folders that change when a session is opened, closed or first written. */
  foldersToWatch(root: string, owners: SessionOwner[]): string[];
  /** The memory of a driver that has read the session this far. */
  memoryAt(file: SessionFile, offset: number, facts: SessionFacts): object;
  /** The arguments that hand a message to a session in another process. */
  queueArguments?(id: string, text: string): string[];
}

export interface ListedSession {
  id: string;
  cwd: string;
  title: string;
  updatedAt: number;
}
