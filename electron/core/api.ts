import type { TerminalOutput, TerminalView } from '../../shared/contract/agents/terminal';
import type { CommandName, CommandResults } from '../../shared/contract/command';
import type { SessionEvent, SessionRequest } from '../../shared/contract/sessions/protocol';
import type { Keychain } from '../platform/keychain';
import type { ProcessEntry } from '../platform/processes';

export type Caller =
  /** The window, or the `muster` command in the user's own terminal. */
  | { kind: 'user' }
  /** The user in a paired browser. */
  | { kind: 'device' }
  | { kind: 'agent'; agentId: string }
  /** The user on another host. */
  | { kind: 'peer'; peer: string };

export const USER: Caller = { kind: 'user' };
export const DEVICE: Caller = { kind: 'device' };

/** What identifies a client, besides a token. */
export interface ClientInfo {
  /** The ids of the sessions that its environment names. */
  sessionIds?: string[];
  /** Its process, and that process's ancestors. */
  ancestry?: ProcessEntry[];
}

/** `desktop` is the app's tray and notifications, which are there without its window. */
type ClientKind = 'desktop' | 'window' | 'browser' | 'command';

/** A client's end of its session. It gets nothing until it asks. */
export interface ClientSession {
  send(request: SessionRequest): void;
  /** For a page that has gone, and may be loaded again. Ends its subscriptions, and clears its screen. */
  reset(): void;
  close(): void;
}

/** What a transport can ask of the host. */
export interface Host {
  /** Parses `input`, checks the caller's access, and runs the command. `signal` cancels a wait. */
  call<Name extends CommandName>(
    name: Name,
    input: unknown,
    caller: Caller,
    signal?: AbortSignal,
  ): Promise<CommandResults[Name]>;
  /**
   * A session can follow any agent, so a transport first checks what its caller may read. A client that can vanish
   * without closing has a `ping`, which resolves once it has received all that was sent before.
   */
  openSession(kind: ClientKind, onEvent: (event: SessionEvent) => void, ping?: () => Promise<void>): ClientSession;
  /** With `isPartial` the view gets older scrollback only when it asks. */
  openTerminal(
    agent: string,
    caller: Caller,
    onOutput: (output: TerminalOutput) => void,
    isPartial?: boolean,
  ): TerminalView;
  /** Throws `forbidden` for a token that no running agent holds. */
  identify(token: string | undefined, client?: ClientInfo): Caller;
  /** Releases the keeper, the database and the home's lock. Agents keep running. */
  close(): Promise<void>;
}

export interface HostOptions {
  home: string;
  /** The folder with the built `keeper.js`, `hook.js` and `cli.js`. */
  entriesDir: string;
  version: string;
  /** Absent without the app. */
  keychain?: Keychain;
  /** `host.quit` was called and its agents are stopped: close the host and end the process. */
  onQuit(): void;
}
