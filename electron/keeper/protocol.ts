import type { Size, TerminalInput, TerminalOutput, TerminalTheme } from '../../shared/contract/agents/terminal';
import type { Reply } from '../../shared/contract/errors';
import type { ProcessIdentity } from '../platform/process-identity';
import type { Environment } from '../platform/spawn';

/**
 * The protocols that a host speaks, newest first. A keeper outlives upgrades, so any change that an old one would
 * misread needs a new name in front. The old keeper then keeps its processes, and new processes go to a new keeper.
 */
export const KEEPER_SOCKETS = ['keeper-1'] as const;

/** Frames are lines of JSON. The largest is the snapshot of a full scrollback with a colour for every cell. */
export const MAX_FRAME_CHARS = 256_000_000;

export const CALLBACK_TOKEN_HEADER = 'x-muster-token';

export interface SpawnSpec {
  /** Also the operation id: a second spawn with it starts nothing. */
  processId: string;
  /** Shown for a process that its host has no record of. */
  label: string;
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
  /** Without it the process gets pipes, and the lines that it prints are journalled. */
  terminal?: TerminalSpec;
  /** Callbacks that carry this token are journalled for this process. */
  callbackToken?: string;
  /** MCP requests that carry this token go to the host while the process lives. */
  toolToken?: string;
  /** Deleted when the process exits, whether or not a host is there. */
  removeOnExit?: string[];
}

export interface TerminalSpec extends Size {
  /** OSC numbers to journal. */
  osc: number[];
  /** OSC numbers whose `?` query is echoed, which is how a program learns that they are understood. */
  announce?: number[];
  bell?: boolean;
  /** Journal which job has the terminal. */
  foreground?: boolean;
}

export interface ProcessInfo extends ProcessIdentity {
  processId: string;
  label: string;
  cwd: string;
  hasTerminal: boolean;
}

export interface Exit {
  code: number;
  signal?: string;
}

export type JournalEntry =
  | { type: 'osc'; code: number; data: string }
  | { type: 'bell' }
  /** `command` is absent while the process itself has the terminal. */
  | { type: 'foreground'; command?: string }
  | { type: 'line'; stream: 'stdout' | 'stderr'; text: string }
  /** With a `callbackId` the caller waits for `answerCallback`. */
  | { type: 'callback'; body: string; callbackId?: string }
  | { type: 'callback-closed'; callbackId: string }
  | { type: 'performed'; operationId: string }
  /** Records were lost here. */
  | { type: 'gap' }
  | ({ type: 'exit' } & Exit);

export type JournalRecord = JournalEntry & { n: number; at: number };

export interface Screen {
  lines: string[];
  /** The same lines with faint cells blanked, which tells a placeholder from typed text. */
  solidLines: string[];
  /** The keeper of the first release does not send it. */
  cursorColumn?: number;
  bracketedPaste: boolean;
  msSinceKeys: number;
  /** The user has typed since their last Enter, Ctrl+C or Ctrl+U. */
  hasUnsentKeys: boolean;
}

export interface LastScreen extends Size {
  snapshot: string;
  text: string;
  textWithScrollback: string;
}

interface ProcessRef {
  processId: string;
}

export interface KeeperMethods {
  hello(params: object): { instance: string; callbackUrl: string; toolsUrl: string; processes: ProcessInfo[] };
  setTheme(params: { theme: TerminalTheme }): void;
  spawn(params: SpawnSpec): ProcessInfo;
  /** Sends the records after `after`, and then each new one. */
  follow(params: ProcessRef & { after: number }): void;
  acknowledge(params: ProcessRef & { upTo: number }): void;
  /** Input from the host, which goes ahead of held keys. With an `operationId` it is performed once and journalled. */
  write(params: ProcessRef & { data: string; operationId?: string }): void;
  /** Input from the user. */
  keys(params: ProcessRef & { data: string }): void;
  /** Keeps the user's keys back until `releaseKeys`, or for a few seconds. */
  holdKeys(params: ProcessRef): void;
  releaseKeys(params: ProcessRef): void;
  /** Ends stdin, or hangs the terminal up. */
  closeInput(params: ProcessRef): void;
  /** False if the caller no longer waits. Without a `body` the caller gets an empty answer. */
  answerCallback(params: { callbackId: string; body?: string }): boolean;
  answerToolCall(params: { callId: string; body: string }): void;
  screen(params: ProcessRef): Screen;
  /** Asks for one `screen-changed` event, shortly after the next output or key. */
  watchScreen(params: ProcessRef): void;
  text(params: ProcessRef & { scrollback: boolean }): string;
  lastScreen(params: ProcessRef): LastScreen;
  /** Forgets a process that has exited. */
  release(params: ProcessRef): void;
  /** With `isPartial` it gets older scrollback only when it asks. */
  openView(params: ProcessRef & { viewId: number; isPartial?: boolean }): void;
  viewInput(params: { viewId: number; input: TerminalInput }): void;
  closeView(params: { viewId: number }): void;
}

export type KeeperMethod = keyof KeeperMethods;
export type KeeperParams<Method extends KeeperMethod> = Parameters<KeeperMethods[Method]>[0];
export type KeeperResult<Method extends KeeperMethod> = ReturnType<KeeperMethods[Method]>;

/** Without an `id` it gets no reply. */
export interface KeeperRequest {
  id?: number;
  method: KeeperMethod;
  params: object;
}

export type ProcessEvent =
  | { event: 'record'; processId: string; record: JournalRecord }
  | { event: 'screen-changed'; processId: string }
  /** The terminal printed something. Sent at most every few seconds. */
  | { event: 'output'; processId: string };

export type ToolEvent =
  | { event: 'tool-call'; callId: string; token: string; body: string }
  /** The caller no longer waits. */
  | { event: 'tool-call-closed'; callId: string };

export type KeeperFrame =
  | ProcessEvent
  | ToolEvent
  | { event: 'view'; viewId: number; output: TerminalOutput }
  | { event: 'reply'; id: number; reply: Reply<unknown> };
