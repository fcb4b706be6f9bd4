// What the host gives a runner, and what the runner and its sandbox's first process tell each other.
import type { SandboxPrograms } from '../availability';
import type { Command, ListeningPort } from '../policy';

export interface RunnerSpec {
  command: Command;
  programs: SandboxPrograms | undefined;
  /** Without this, nothing outside reaches its servers. With it, its ports are shared, and `socket` leads to `socketInside`. */
  servers?: { socket: string; socketInside: string };
}

export type ToInit =
  /** The ports are open before the command starts. */
  | { type: 'start'; command: Command; ports: number[]; reportsServers: boolean }
  | { type: 'ports'; ports: number[] }
  | { type: 'connect'; id: number; to: number | string }
  | { type: 'signal'; signal: NodeJS.Signals };

/** The first message. On Linux `filter` is the descriptor of its seccomp filter, which it holds until `start`. */
export interface Ready {
  type: 'ready';
  filter?: number;
}

export type FromInit =
  | Ready
  /** Comes with a connection that was made, inside the sandbox, to one of the ports. */
  | { type: 'accepted'; port: number }
  /** Comes with the connection, if the server took it. */
  | { type: 'connected'; id: number }
  | { type: 'servers'; listeners: ListeningPort[] }
  | { type: 'exit'; code: number | null; signal: NodeJS.Signals | null };
