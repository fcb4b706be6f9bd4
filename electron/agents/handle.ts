import type { Status } from '../../shared/contract/agents/constants';
import type { Abilities, Agent } from '../../shared/contract/agents/schemas';
import type { LiveText } from '../../shared/contract/agents/transcript';
import type { Receipt, Request } from '../../shared/contract/agents/turns';
import type { CommandParams } from '../../shared/contract/command';
import type { ProcessTree } from '../platform/processes';
import type { Provider } from '../providers/provider';
import type { PendingNotification } from './agent-events';
import type { Outbox, Outgoing } from './outbox';
import type { AgentRecord } from './record';
import type { StatusEvent } from './status';
import type { AgentTranscript } from './transcript';

export type SendParams = Omit<CommandParams<'agent.send'>, 'agent'>;
export type AnswerParams = Omit<CommandParams<'agent.answer'>, 'agent'>;
export type ResumeParams = Omit<CommandParams<'agent.resume'>, 'agent' | 'skipSetup'>;
export type RelaunchReason = 'isNewPolicy' | 'isNewAccount' | 'isNewSettings' | 'isSandboxWider' | 'isSandboxNarrower';

/** An agent as a feature sees it: a record that it can only read, and what it can ask for. */
export interface AgentHandle {
  /** Always current, so it may be kept across an `await`. */
  readonly record: Readonly<AgentRecord>;
  readonly provider: Provider;
  readonly status: Status;
  /** What waits for the user, oldest first. */
  readonly requests: Request[];
  readonly can: Abilities;
  /** A turn is open, or about to be. */
  readonly isBusy: boolean;
  /** Its turn is over, and is about to be reported as ended. */
  readonly isTurnEnding: boolean;
  /** Whether the result of the present turn is for the user, and not only for a teammate. */
  readonly isTurnForUser: boolean;
  /** The host has just started, and has not read the agent's journals yet. */
  readonly isRecovering: boolean;
  /** Its driver can be asked for things. */
  readonly isConnected: boolean;
  /** It has been removed, or the host has closed. Changes then do nothing. */
  readonly isDisposed: boolean;
  /** Something is typed or attached in its composer. */
  readonly hasDraft: boolean;
  /** Its processes, while it has any. */
  readonly processes: ProcessTree | undefined;
  /** Its text that is still arriving. */
  readonly live: LiveText[];
  readonly outbox: Outbox;
  readonly transcript: AgentTranscript;

  /** The agent as clients see it. */
  describe(): Agent;
  /** Publishes it if it looks different. A commit does this by itself: call it when something else has changed. */
  announce(): void;
  /** Announces it, and starts whatever can start now. */
  processPending(): void;
  /** Resolves as soon as `holds`. Rejects if the signal aborts or the agent goes. */
  until(holds: () => boolean, signal?: AbortSignal): Promise<void>;
  /** Waits up to a few seconds for the effect of what was just done. */
  waitForEffect(holds: () => boolean): Promise<void>;
  /** Resolves once the files have been read for each of its turns that has started or ended. */
  turnSaved(): Promise<void>;

  /** Whether its provider reports commands or subagents that go on after its turn. */
  hasBackgroundWork(): Promise<boolean>;

  /** Makes all that `change` does one transaction, for this agent and any other. */
  commit(change: () => void): void;
  /** Records events as its driver would. */
  report(...events: StatusEvent[]): void;
  /** Adds a note to its transcript. */
  note(text: string): void;
  /** Tells the agent something with its next turn, without starting one. */
  brief(text: string): void;
  notify(notification: PendingNotification): void;

  /** Launches it unless it runs, and resolves once it is ready or shows a dialog. */
  wake(): Promise<void>;
  resume(params: ResumeParams): Promise<void>;
  /** `alongside` runs in the transaction that queues the message, and not at all if that is refused or a repeat. */
  send(
    params: SendParams,
    envelope: Pick<Outgoing, 'from' | 'via' | 'routing'>,
    alongside?: () => void,
  ): Promise<Receipt>;
  answer(params: AnswerParams): Promise<void>;
  /** Interrupts the turn, waits for its end, and lets the queue go on. */
  endTurn(): Promise<void>;
  /** Only asks its provider to interrupt. The queue stays as it is. */
  signalInterrupt(): Promise<void>;
  /** Moves what is typed in its terminal into its composer. Unless `mayDiscard`, throws if that would lose something. */
  saveTerminalDraft(options: { mayDiscard: boolean }): Promise<void>;
  /** Ends its processes, and pauses its queue. */
  stop(): Promise<void>;
  /** Ends its processes and fails its turn. The user and the agent are told the message. */
  stopForLimit(message: string): Promise<void>;
  /** Ends its processes. Its next message wakes it. */
  sleep(): Promise<void>;
  /** Launches it again once its turn has ended. Without `isNeeded`, takes that back. */
  relaunchFor(reason: RelaunchReason, isNeeded: boolean): Promise<void>;

  /** For an agent that does not run. Its next launch starts a new session with these. */
  switchProvider(fields: Pick<AgentRecord, 'provider' | 'settings' | 'view'>): void;
  relocate(place: Pick<AgentRecord, 'workspaceId' | 'cwd'>): void;
  /** Updates its total and its turns' rows, once the price of this model, or of any, has changed. */
  reprice(model?: string): void;
  clearProblem(): void;
}
