import type { Failure } from '../../../shared/contract/agents/turns';
import type { DriverContext } from '../provider';

/** What holds for one launch. */
interface LaunchMemory {
  isReady?: boolean;
  /** The operation that handed over the sent message. */
  promptId?: string;
  /** When the last message was handed over. */
  sentAt?: number;
  /** How the model's last answer ended. The turn itself ends only when pi has settled. */
  failure?: Failure;
  isAborted?: boolean;
  /** An answer of the model has begun, and its end has not been read. */
  isAnswering?: boolean;
  /** A line could not be read, and pi has not been asked since whether it still works. */
  isInDoubt?: boolean;
  contextWindow?: number;
  /** By open request, what allowing it for the session would allow. */
  asks: Record<string, string>;
  allowed: string[];
}

export type Context = DriverContext<{ launch: LaunchMemory }>;

/** Some endpoints number their calls from 0 in each turn. */
export const rowKeyOf = (context: Context, toolCallId: string): string => `${recall(context).promptId}:${toolCallId}`;

export function recall({ memory }: Context): LaunchMemory {
  memory.launch ??= { asks: {}, allowed: [] };
  return memory.launch;
}
