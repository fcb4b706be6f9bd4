import type { Agent } from '../../shared/contract/agents/schemas';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Environment } from '../platform/spawn';
import type { Committed } from './agent-store';
import type { AgentRecord } from './record';
import type { Supervisor } from './supervisor';

/** What an agent needs from those who look after its folder and its repository. */
export interface Workplace {
  /** Makes its folder ready for a launch. */
  ready(agent: Supervisor, signal: AbortSignal): Promise<void>;
  /** Throws if the folder is locked and another agent writes there. */
  claim(agent: Pick<AgentRecord, 'id' | 'provider' | 'workspaceId' | 'cwd' | 'settings'>): void;
  /** Whose environment a process in this folder gets. */
  placeOf(cwd: string): EnvironmentSource;
  variables(cwd: string): Environment;
  /** Why a message must not start a turn now. */
  blockedReason(agent: Supervisor): string | undefined;
  /** Saves the files for a turn that is about to start. It never rejects. */
  holdTurn(agent: Supervisor): Promise<void>;
  /** Resolves once the files have been read for every turn that has started or ended. */
  filesRead(agent: Supervisor): Promise<void>;
  /** Resolves once those checkpoints are also safe in the store. */
  saved(agent: Supervisor): Promise<void>;
  committed(agent: Supervisor, committed: Committed): void;
  describe(agent: Supervisor): Pick<Agent, 'git' | 'sharesWith' | 'jobs' | 'operation'>;
}
