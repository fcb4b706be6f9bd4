import { z } from 'zod';
import type { ExtensionScope } from '../../shared/contract/accounts/constants';
import type { Account, LimitWindow, McpServer } from '../../shared/contract/accounts/schemas';
import type { Status, View } from '../../shared/contract/agents/constants';
import type { Abilities, ContextUse, Settings } from '../../shared/contract/agents/schemas';
import type { Size } from '../../shared/contract/agents/terminal';
import type { ForkPoint, LiveText, RowBody } from '../../shared/contract/agents/transcript';
import type { Failure, Outcome, Request } from '../../shared/contract/agents/turns';
import type { CommandLine } from '../../shared/contract/history/schemas';
import type { Offers, Probe, ProviderInfo } from '../../shared/contract/providers/schemas';
import type { ProcessRole, Runtime } from '../keeper/client/runtime';
import type { JournalRecord } from '../keeper/protocol';
import type { Log } from '../platform/log';
import type { Environment } from '../platform/spawn';
import type { CliNeeds } from '../sandbox/cli-needs';
import type { Sandbox } from '../sandbox/sandbox';
import type { UsedTokens } from '../store/charges';
import type { RowContext } from './row-context';
import type { ListedSession, SessionFiles } from './session-files';

/** The provider's own conversation, exactly as it reported it. */
export const sessionSchema = z.object({
  id: z.string(),
  cwd: z.string(),
  transcriptPath: z.string().optional(),
  /** It has had a turn, so it can be resumed and must not be lost. */
  hasHistory: z.boolean(),
});
export type Session = z.infer<typeof sessionSchema>;

/** What a model has used since its driver's last report. */
export interface UsageReport {
  /** The default is the agent's own. */
  model?: string;
  tokens?: UsedTokens;
  /** The whole input of the one request that the tokens are from. Without it they are priced at the lowest tier. */
  requestInput?: number;
  /**
   * The provider's cost, which covers all of the model's tokens in the turn so far. Without it Muster prices the tokens,
   * so leave out the 0 that a provider reports when it has no price.
   */
  costUsd?: number;
  /** The provider may still report a cost for these tokens. */
  isCostPending?: boolean;
}

export type AgentEvent = {
  /** When it happened, if not now. */
  at?: number;
} & (
  | { type: 'presence'; presence: 'idle' | 'working' | 'unknown' }
  /** A dialog that is not a request waits in the terminal. Without `text` it has closed. Notify unless the user opened it. */
  | { type: 'dialog'; text?: string; shouldNotify?: boolean }
  | { type: 'activity'; text?: string }
  /** The agent has shown a sign of life. */
  | { type: 'heard' }
  /** Ignored while a turn is open. */
  | { type: 'turn-started' }
  /** Ignored unless a turn is open, so two reports of one end are one end. `key` is that of the turn's row. */
  | { type: 'turn-ended'; key: string; outcome: Outcome; failure?: Failure; summary?: string }
  | { type: 'request'; request: Omit<Request, 'at'> }
  /** `answer` is what the user chose in the provider's own interface. */
  | { type: 'request-gone'; id: string; answer?: Answer }
  /** The program asks for the user's attention, outside any turn. */
  | { type: 'attention'; text: string }
  | { type: 'unavailable'; text: string }
  | { type: 'login'; label: string }
  /** The provider's own title for the session. */
  | { type: 'title'; text: string }
  | { type: 'session'; session: Session }
  /** Changed inside the provider's own interface. */
  | { type: 'settings'; settings: Partial<Pick<Settings, 'model' | 'effort' | 'mode' | 'options'>> }
  /** What the provider really uses, where the settings left it the choice. */
  | { type: 'applied'; model?: string; effort?: string }
  /** Replaces the live text that has its key. `parentKey` is the key of the call that started its subagent. */
  | { type: 'row'; key: string; body: RowBody; detail?: string; parentKey?: string }
  | ({ type: 'usage'; context?: Partial<ContextUse>; forkPoint?: ForkPoint } & UsageReport)
  /** The limits of the agent's account. Windows that are not named keep their values. */
  | { type: 'limits'; windows: LimitWindow[] }
  | { type: 'offers'; offers: Partial<Offers> }
  | { type: 'abilities'; abilities: Partial<Abilities> }
  /** Discards a live text, or without a `key` all of them. */
  | { type: 'live-dropped'; key?: string }
  | { type: 'delivered'; messageId: string }
  | { type: 'undelivered'; messageId: string; reason: string }
  /**
   * The session does not have the message, so it is queued again. Comes before the end of its turn. One that the user
   * typed in the terminal has its `text`, and the `rowKey` of its row if it has one. It `isSteer` if it followed the
   * turn's prompt.
   */
  | { type: 'returned'; messageId: string }
  | { type: 'returned'; text: string; rowKey?: string; isSteer?: boolean }
);

export interface Message {
  id: string;
  /** With the sender's label, unless the user wrote it. */
  text: string;
  attachments: string[];
  /** It may join a running turn. */
  isSteer: boolean;
  /** How often it has been returned. An id that is performed only once must differ for each attempt. */
  attempt: number;
}

export interface Answer {
  decision: 'allow' | 'deny';
  /** The reason for a denial. */
  text?: string;
  isForSession?: boolean;
  /** By the id of each question that was answered. */
  answers?: Record<string, string[]>;
}

export type SettingChanges = Partial<Pick<Settings, 'model' | 'effort' | 'mode'>>;

/** The name under which a provider knows Muster's MCP server. */
export const TOOL_SERVER = 'muster';

export interface LaunchSpec {
  /** The CLI, as found through the login shell. */
  probe: Probe & { path: string };
  env: Environment;
  /** Absent for the CLI's own login. Its key is in `env`. */
  account?: Account;
  size: Size;
  /** The folder with Muster's own built scripts. */
  entriesDir: string;
  /** Where Muster serves its tools over MCP, and the headers that say who calls. */
  tools?: { url: string; headers: Record<string, string> };
  /** The provider's own messaging between sessions may reach it. */
  isInboxOpen: boolean;
  /** In the sandbox mode. The runtime starts the CLI in it, and the driver keeps the CLI's tools within its `commandLimits`. */
  sandbox?: Sandbox;
}

/** A provider's own kind of agent file. */
export interface AgentFileKind {
  /** The folders that hold such files, the nearest to the workspace first. */
  folders(workspace: string, env: Environment): string[];
  /** What the front matter says, in Muster's terms. */
  fields: z.ZodType<Partial<Settings> & { name?: string; description?: string }>;
}

export interface AccountSupport {
  /** The variables that make the CLI use the account. An undefined one is removed from `env`. */
  variables(account: Account, key: string | undefined, env?: Environment): Record<string, string | undefined>;
  /** The API that its key and endpoint accounts speak, which Muster uses to test them. */
  api?: 'messages' | 'responses' | 'chat-completions';
  /** The arguments of the CLI's own login command. */
  signIn?: string[];
}

/** A CLI in a trusted workspace, or with no `project` in the home folder. */
export interface Installation {
  env: Environment;
  project?: string;
  /** Resolves to what it printed, and throws if it fails. */
  run(args: string[], options?: { env?: Environment; inHomeFolder?: boolean; mayFail?: boolean }): Promise<string>;
}

export interface Extensions {
  /** The folders of each scope's skills. A new skill goes into the first. A project's folders are relative. */
  skillFolders(env: Environment): Record<ExtensionScope, string[]>;
  servers(installation: Installation): Promise<McpServer[]>;
  addServer(installation: Installation, name: string, scope: ExtensionScope, server: string[] | URL): Promise<unknown>;
  removeServer(installation: Installation, name: string, scope: ExtensionScope): Promise<unknown>;
}

/** What a driver knows of its agent, and how it reports. Of all that it reads here or emits, it may change only `memory`. */
export interface DriverContext<Memory = object> extends RowContext {
  readonly name: string;
  readonly view: View;
  readonly settings: Settings;
  readonly session: Session | undefined;
  /** Where to fork the session from, until the agent's own session has a history. */
  readonly forkOf: ForkPoint | undefined;
  /** The user has said that the session may be taken out of the provider's archive. */
  readonly mayUnarchive: boolean;
  readonly live: LiveText[];
  readonly status: Status;
  readonly requests: Request[];
  readonly isTurnOpen: boolean;
  readonly isStopping: boolean;
  /** The user has interrupted the open turn through Muster, so its prompt is not sent again. */
  readonly isTurnCancelled: boolean;
  /** The message that was sent and is not confirmed yet. */
  readonly sent: Message | undefined;
  /**
   * The driver's own state, which lasts from one launch to the next. Changes are stored with the next commit. A failed
   * commit replaces its nested objects, so never keep one across an `await` or a callback.
   */
  readonly memory: Memory;
  readonly runtime: Runtime;
  readonly log: Log;
  /** Commits the events, and `memory` with them. */
  emit(...events: AgentEvent[]): void;
  /** Commits all that `work` emits and changes in `memory` in one transaction. */
  atomically(work: () => void): void;
  /** Adds to a live text. Output has the key of its call, and with `isWhole` replaces what came before. */
  stream(piece: Omit<LiveText, 'seq'>, isWhole?: boolean): void;
  /** Adds what was taken out of the terminal to the agent's composer. */
  carryDraft(text: string): void;
  /** Whether this agent's outbox ever held the message, which then has its row. */
  hasMessage(id: string): boolean;
  /** Resolves once the files have been saved for the turn that has just started. */
  turnSaved(): Promise<void>;
  /** Calls `hand` with what Muster has to tell the agent, if anything. That counts as delivered if `hand` resolves to true. */
  giveBriefing(hand: (briefing: string | undefined) => Promise<boolean>): Promise<void>;
  /** Asks the outbox to try again, because a reason to wait may have passed. */
  retryDelivery(): void;
  /** Ends the runtime as crashed. */
  crash(cause: string): void;
}

/** Speaks to one runtime. A new host makes a new driver for the same runtime, so all that must last is in `memory`. */
export interface Driver {
  launch(spec: LaunchSpec): Promise<void>;
  /** The journals have been replayed: catch up with every other source. */
  reconnect(): Promise<void>;
  onRecord(role: ProcessRole, record: JournalRecord): void;
  /** Streams a record that is only a piece of live text, and returns true for it. That saves a commit for each word. */
  takeLive?(record: JournalRecord): boolean;
  onScreenChanged?(): void;
  /** The terminal printed something. */
  onOutput?(): void;
  /** Calls `markSent` right before it sends the message, or returns why the message must wait. */
  deliver(message: Message, markSent: () => void): Promise<string | undefined>;
  /** The driver itself delays the start of each turn, with `turnSaved` and `giveBriefing`. */
  readonly holdsTurns?: boolean;
  /** The provider has said that the turn is over, and the driver waits for its last rows before it reports that. */
  readonly isTurnEnding?: boolean;
  /** Adds a text to the idle session without starting a turn. Without this it goes with the next message. */
  brief?(text: string): Promise<boolean>;
  /** Looks for the sent message in the provider's history, and emits `delivered` if it is there. */
  findSentMessage?(): Promise<void>;
  /** Returns the reason for a denial if the protocol has no place for it, to be sent as a message. */
  answer?(request: Request, answer: Answer): Promise<string | undefined>;
  /** Applies the choices to the running session. False if they need a new launch. */
  configure?(choices: SettingChanges): Promise<boolean>;
  /** Opens the terminal on the running session. A provider without this is launched again to change its view. */
  openTerminal?(spec: LaunchSpec): Promise<void>;
  /** Whether the user has typed something into the terminal and not sent it. */
  hasDraft?(): Promise<boolean>;
  /** The draft's text that the driver has not carried itself, or '' if there is none. Undefined if it cannot be read whole. */
  takeDraft?(): Promise<string | undefined>;
  /** Whether something runs outside any turn that a stop would end. */
  hasBackgroundWork?(): Promise<boolean>;
  interrupt(): Promise<void>;
  /** The process would continue an open turn while it is being stopped, so the turn is interrupted first. */
  readonly continuesTurnOnStop?: boolean;
  /** The processes are about to be ended: ask them for what only they know. */
  beforeStop?(): Promise<void>;
  /** The processes are gone: read what they left. */
  finish?(): Promise<void>;
  /** Releases watchers and connections. The processes may keep running. */
  dispose(): void;
}

export interface Provider {
  info: ProviderInfo;
  /** A shell is the user's own terminal: it gets no token, takes no message from an agent, and may leave processes behind. */
  kind: 'agent' | 'shell';
  /** Its turns get checkpoints, so a launch warns when git is too old for them. */
  needsGit: boolean;
  /** A `cd` in one of its commands may still hold for the next. */
  mayKeepShellFolder?: boolean;
  /** The variables that tell the agent's commands their session. Nothing that Muster starts inherits them. */
  sessionVariables?: RegExp;
  /** Its sessions can message each other without Muster, unless the launch turns that off. */
  hasOwnInbox?: boolean;
  agentFiles?: AgentFileKind;
  accounts?: AccountSupport;
  extensions?: Extensions;
  sessionFiles?: SessionFiles;
  /** Without this it has no sandbox mode. */
  sandboxNeeds?(env: Environment): CliNeeds;
  /** The file that its CLI reads again while it runs, and the settings in it that name programs. */
  rereadSettings?: { path(env: Environment): string; programsIn(path: string): Promise<object | undefined> };
  /** For a provider that has no session files to read, and must be asked. */
  listSessions?(program: string, env: Environment, folders: string[]): Promise<ListedSession[]>;
  /** Parses the arguments of a pasted command line. The CLI's name is the provider's id. */
  readCommand?(args: string[]): Omit<CommandLine, 'provider'>;
  /** For a provider whose probe leaves the version out. */
  versionOf?(program: string, env: Environment): Promise<string | undefined>;
  /** Throws `invalid` for settings that this provider cannot take. */
  check(settings: Settings): void;
  /** Throws `invalid` if a file that the settings name cannot be used. */
  checkFiles?(settings: Settings, env: Environment): Promise<void>;
  /** `program` is the user's choice in place of the one that would be found. */
  probe(env: Environment, program?: string): Promise<Probe>;
  createDriver(context: DriverContext): Driver;
}
