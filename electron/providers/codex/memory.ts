import type { DriverContext } from '../provider';

export interface Memory {
  /** For each thread, the last turn whose rows are all stored. */
  finishedTurns: Record<string, string>;
  /** The turn that is open on the roster. */
  openTurn: string;
  /** The last turn that one of Muster's messages started as a command. */
  commandTurn?: string;
  /** The turn that took the message which was sent last. */
  sentTo?: { messageId: string; turnId: string };
  /** Why the user's hook refused the last prompt of the open turn. */
  refusal?: string;
  /** The row of the last plan, until the next message. */
  lastPlan?: string;
  /** The thread's tokens when they were last told. */
  counted?: { threadId: string; input: number; output: number };
  /** What holds for one launch. */
  launch: {
    /** There is no app-server, and the TUI runs by itself. */
    isStandalone?: boolean;
    configPath?: string;
    profilePath?: string;
    /** Only with a profile, which has to repeat them. */
    overrides?: Record<string, unknown>;
    /** The user's permission profile denies paths, which a change of sandbox in mid-session would open. */
    hasDenials?: boolean;
    /** The login in words, where Muster's account decides it. */
    login?: string;
    /** The composer or its queue held something when it was last seen. */
    hasDraft?: boolean;
    /** What has been emptied out of them and is not in Muster's composer yet. */
    taken?: string[];
    isReady?: boolean;
    /** The TUI's last state reported over OSC 7501. */
    reported?: string;
    /** The last thing that the app-server complained of. */
    complaint?: string;
  };
}

export type Context = DriverContext<Memory>;

export function recall({ memory }: Context): Omit<Memory, 'openTurn'> & { openTurn?: string } {
  memory.finishedTurns ??= {};
  memory.launch ??= {};
  return memory as Memory;
}
