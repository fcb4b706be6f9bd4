import type { Failure } from '../../../shared/agent';
import type { DriverContext } from '../provider';

/** What holds for one launch. */
interface LaunchMemory {
  isReady?: boolean;
  /** The operation that handed over the sent message. */
  promptId?: string;
  /** How the model's last answer ended. The turn itself ends only when pi has settled. */
  failure?: Failure;
  isAborted?: boolean;
  contextWindow?: number;
  /** By open request, what allowing it for the session would allow. */
  asks: Record<string, string>;
  allowed: string[];
}

export type Context = DriverContext<{ launch: LaunchMemory }>;

export function recall({ memory }: Context): LaunchMemory {
  memory.launch ??= { asks: {}, allowed: [] };
  return memory.launch;
}
