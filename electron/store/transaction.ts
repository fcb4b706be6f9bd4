type Action = () => void;

/** State in memory that changes with a transaction. */
export interface Participant {
  /** Writes the draft, just before the commit. */
  save(): void;
  /** Makes the draft the committed value, just after it. */
  swap(): void;
}

/** What an open transaction has collected. */
export class Transaction {
  readonly participants: Participant[] = [];
  readonly afterCommit: Action[] = [];
  readonly onRollback: Action[] = [];

  /** Returns the function that takes back all that is collected from here on. */
  mark(): Action {
    const [participants, afterCommit, onRollback] = [
      this.participants.length,
      this.afterCommit.length,
      this.onRollback.length,
    ];
    return () => {
      this.participants.length = participants;
      this.afterCommit.length = afterCommit;
      for (const undo of this.onRollback.splice(onRollback).reverse()) undo();
    };
  }
}
