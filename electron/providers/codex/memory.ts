import type { DriverContext } from '../provider';

export interface Memory {
  /** For each thread, the last turn whose rows are all stored. */
  finishedTurns: Record<string, string>;
  /** The turn that is open on the roster. */
  openTurn: string;
  /** The last turn that one of Muster's messages started as a command. */
  commandTurn?: string;
  /** The thread's tokens when they were last told. */
  counted?: { threadId: string; input: number; output: number };
  /** What holds for one launch. */
  launch: {
    /** There is no app-server, and the TUI runs by itself. */
    isStandalone?: boolean;
    profilePath?: string;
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
