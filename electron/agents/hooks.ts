// How features take part in an agent's life. The agents layer knows no feature.
import type { Start } from '../../shared/contract/agents/inputs';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { Request } from '../../shared/contract/agents/turns';
import type { EnvironmentSource } from '../platform/folder-environment';
import type { Environment } from '../platform/spawn';
import type { Answer, LaunchSpec, Provider } from '../providers/provider';
import type { RequestDescription } from '../providers/requests';
import type { Sandbox } from '../sandbox/sandbox';
import type { AgentChange, Committed } from './agent-events';
import type { BriefingText } from './briefing';
import type { AgentHandle } from './handle';
import type { OutboxEntry, ReplyRouting } from './outbox-entry';
import type { AgentPlan, AgentRecord, LaunchPolicy } from './record';

/** Gives a new agent its folder. It runs in the transaction that adds the agent. */
export type Placer = (agent: Pick<AgentRecord, 'id' | 'name' | 'workspaceId' | 'cwd'>) => string;

/** `unavailable` says what will not work with this CLI. */
export type ResolvedCli = Pick<LaunchSpec, 'probe' | 'env' | 'account'> & { unavailable?: string };

export type RequestReview = Pick<Request, 'command' | 'allowedBy' | 'patterns' | 'noPatternReason'>;

/** What a launch's sandbox must allow for Muster's own sake. */
export interface SandboxLaunch extends Pick<LaunchSpec, 'probe' | 'env' | 'account'> {
  /** The runtime's folder, which the CLI writes. */
  folder: string;
  /** Where its hooks report and its tools are served. */
  callbackUrl: string;
}

/** Hooks run in the order that their features were registered. Where one answer is wanted, the first one counts. */
export interface AgentHooks {
  // Inside the transaction: what these change is committed with its cause, and a throw takes everything back.
  /** After the `initialize` of whoever started it, and before its prompt is queued. */
  onAdded(agent: AgentHandle, origin: 'start' | 'fork' | 'restore'): void;
  onChange(agent: AgentHandle, change: AgentChange): void;
  /** It has stopped, and is about to leave the roster. */
  onRemoving(agent: AgentHandle): void;

  // After a commit.
  onCommitted(agent: AgentHandle, committed: Committed): void;
  onTurnEnded(agent: AgentHandle): void;
  /** After every commit and every call of `announce`. */
  onAnnounced(agent: AgentHandle): void;
  /** Start what can start now. It runs before the agent's outbox does. */
  process(agent: AgentHandle): void;
  onRemoved(agent: AgentHandle): void;

  // Starting and launching.
  /** Returns a placer if the agent is to work somewhere else than `start.cwd`. */
  planFolder(start: Start): Promise<Placer | undefined>;
  /** Throws if the agent may not write in its folder now. */
  checkWriter(agent: AgentPlan): void;
  /** Resolves once it may launch. It runs before any `beforeLaunch`. */
  waitUntilLaunchable(agent: AgentHandle, signal: AbortSignal): Promise<void>;
  /** Makes its folder ready. */
  beforeLaunch(agent: AgentHandle, signal: AbortSignal): Promise<void>;
  /** Resolves once the machine has room for its launch, with the function to call when that is over. */
  waitForRoom(agent: AgentHandle, signal: AbortSignal): Promise<() => void> | undefined;
  resolveCliAndAccount(provider: Provider, account: string | undefined, place: EnvironmentSource): Promise<ResolvedCli>;
  /** Whose environment a process in this folder gets, and what is added to it. */
  environmentOf(cwd: string): { place: EnvironmentSource; variables: Environment } | undefined;
  /** Throws if this machine has no sandbox, or the provider's CLI is too old for it. */
  requireSandbox(provider: Provider): Promise<void>;
  openSandbox(agent: AgentHandle, launch: SandboxLaunch): Promise<Sandbox>;
  /** A sentence to add to the problem of a launch that has failed, having printed `output`. It runs in a transaction. */
  explainFailedLaunch(agent: AgentHandle, output: string): string | undefined;
  launchPolicy(agent: AgentHandle): LaunchPolicy | undefined;

  // Messages and turns.
  /** A veto on one message, with the reason that the user sees. */
  messageBlockedReason(agent: AgentHandle, entry: OutboxEntry): string | undefined;
  /** Where a running agent can read the files that are attached for it, if that may be elsewhere. */
  showAttachments(agent: AgentHandle, paths: string[]): Promise<string[]> | undefined;
  /** A veto on any new turn. */
  turnBlockedReason(agent: AgentHandle): string | undefined;
  /** The turn waits for it. It never rejects. */
  beforeTurn(agent: AgentHandle): Promise<void>;
  /** Resolves once the files have been read for each turn that has started or ended. */
  waitForTurnFiles(agent: AgentHandle): Promise<void>;
  /** Resolves once all that follows from its last turn is stored. */
  waitForTurnStored(agent: AgentHandle): Promise<void>;
  /** The posts that it has not had, as many as fit. */
  unreadPosts(agent: AgentHandle, maxChars: number): BriefingText | undefined;
  /** Where the result of the present turn goes, if others wait for it. */
  turnRouting(agent: AgentHandle): ReplyRouting | undefined;
  isTurnForUser(agent: AgentHandle): boolean | undefined;

  // A provider's requests.
  /** What the user's rules say about it. With `allowedBy`, Muster answers without asking. */
  reviewRequest(agent: AgentHandle, request: RequestDescription): RequestReview | undefined;
  /** Throws if it cannot always be allowed by these patterns. Otherwise returns the function that stores that. */
  prepareGrant(agent: AgentHandle, request: Request, patterns: string[] | undefined): () => void;

  // Requests of Muster's own.
  requests(agent: AgentHandle): Request[];
  /** Returns nothing for a request that is not this feature's. */
  answer(agent: AgentHandle, request: Request, answer: Answer): Promise<void> | undefined;

  // What clients see.
  /** `unknown` always counts. `blocked` counts only while it is idle or working. */
  status(agent: AgentHandle): 'blocked' | 'unknown' | undefined;
  /** What it is doing, in a few words. */
  activity(agent: AgentHandle): string | undefined;
  /** The fields to add or replace. `shown` has those of the features before this one. */
  describe(agent: AgentHandle, shown: Agent): Partial<Agent> | undefined;
  /** Whether this session stays in the history when the agent is erased, which may be in an archive by then. */
  keepsSession(agentId: string, sessionId: string): boolean;
}

type Name = keyof AgentHooks;
type Result<Hook extends Name> = ReturnType<AgentHooks[Hook]>;
type Call<Hook extends Name> = (...args: Parameters<AgentHooks[Hook]>) => Result<Hook>;

export class Hooks {
  private readonly byName = new Map<string, unknown[]>();

  add(hooks: Partial<AgentHooks>): void {
    for (const [name, hook] of Object.entries(hooks)) this.byName.set(name, [...(this.byName.get(name) ?? []), hook]);
  }

  of<Hook extends Name>(name: Hook): Call<Hook>[] {
    return (this.byName.get(name) ?? []) as Call<Hook>[];
  }

  /** Calls every hook. */
  run<Hook extends Name>(name: Hook, ...args: Parameters<AgentHooks[Hook]>): Result<Hook>[] {
    return this.of(name).map((hook) => hook(...args));
  }

  /** Calls each hook once the one before it has finished. */
  async runInOrder<Hook extends Name>(name: Hook, ...args: Parameters<AgentHooks[Hook]>): Promise<void> {
    for (const hook of this.of(name)) await hook(...args);
  }

  /** The first answer that is not undefined. */
  first<Hook extends Name>(name: Hook, ...args: Parameters<AgentHooks[Hook]>): Result<Hook> | undefined {
    for (const hook of this.of(name)) {
      const result = hook(...args);
      if (result !== undefined) return result;
    }
    return undefined;
  }
}
