import type { z } from 'zod';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { ArchiveMark } from '../store/agents';
import type { ArchivedAgents } from './archived';
import type { AgentHandle } from './handle';
import type { AgentHooks } from './hooks';
import type { Slice, SliceOptions } from './slices';

export interface RemoveOptions {
  /** It is kept under this mark, to be restored. */
  archive?: ArchiveMark;
  /** Its transcript is deleted even so. */
  erase?: boolean;
  /** Runs in the transaction that removes it. */
  alongside?(last: Agent): void;
}

/** The roster as a feature sees it. New agents come from the `Launcher`. */
export interface Agents {
  readonly archived: ArchivedAgents;
  /** Oldest first. */
  all(): AgentHandle[];
  /** As clients see them. */
  list(): Agent[];
  get(id: string | undefined): AgentHandle | undefined;
  named(nameOrId: string): AgentHandle | undefined;
  /** Throws `not-found`. */
  find(nameOrId: string): AgentHandle;
  /** Whether it is stored but was set aside. Its files and its worktree must then stay. */
  isUnreadable(id: string): boolean;
  /** Whether the workspace has such an agent, on the roster or in an archive. */
  hasUnreadable(workspaceId: string): boolean;

  /** Defines a feature's own state for each agent. Call it when the feature is registered. */
  slice<Value, Empty extends Value | undefined = undefined>(
    name: string,
    schema: z.ZodType<Value>,
    options?: SliceOptions<Empty>,
  ): Slice<Value, Empty>;
  addHooks(hooks: Partial<AgentHooks>): void;

  /** Stops it, and takes it off the roster. Returns how it last looked. */
  remove(agent: AgentHandle, options?: RemoveOptions): Promise<Agent>;
}
