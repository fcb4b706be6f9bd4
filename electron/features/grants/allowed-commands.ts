import { isDeepStrictEqual } from 'node:util';
import type { Request } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { Grant } from '../../../shared/contract/grants/commands';
import { MAX_PATTERNS_PER_WORKSPACE } from '../../../shared/contract/grants/constants';
import { excerpt } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { RequestReview } from '../../agents/hooks';
import type { RequestDescription } from '../../providers/requests';
import type { Store } from '../../store/store';
import { coverageOf, noPatternError, requireCoverage } from './coverage';
import { type Pattern, readPattern, requirePattern } from './pattern';
import { Folders } from './reach';
import type { ShellFolders } from './shell-folders';

type RequestTest = (agent: AgentHandle, request: Request) => boolean;

/** The commands and patterns that the user always allows, applied to the requests of agents. */
export class AllowedCommands {
  private readonly agents: Agents;
  private readonly store: Pick<Store, 'db' | 'grants'>;
  private readonly shells: ShellFolders;

  constructor(agents: Agents, store: Pick<Store, 'db' | 'grants'>, shells: ShellFolders) {
    this.agents = agents;
    this.store = store;
    this.shells = shells;
  }

  /** What is harmless in a sandbox need not be so for the workspace's other agents, so its requests add no grant. */
  coverageOf(agent: AgentHandle, request: RequestDescription): RequestReview | undefined {
    const coverage = this.coverageByGrants(agent, request);
    return agent.record.settings.mode === 'sandbox' && !coverage?.allowedBy ? { command: undefined } : coverage;
  }

  /** Checks what "Always allow here" would add, and returns the function that adds it. */
  prepare(agent: AgentHandle, request: Request, typed: string[] | undefined): () => void {
    const { workspaceId } = agent.record;
    const { command = '', onlyExactReason } = request;
    const isAnswered = (other: AgentHandle, { id }: Request): boolean => other === agent && id === request.id;
    if (!typed) return () => this.save(workspaceId, [{ workspaceId, command }], isAnswered);
    if (onlyExactReason) throw noPatternError(onlyExactReason);
    const patterns = typed.map(requirePattern);
    requireCoverage(command, patterns, this.patternsOf(workspaceId), this.foldersOf(agent, request.cwd));
    const grants = this.grantsFor(workspaceId, patterns);
    return () => this.save(workspaceId, grants, isAnswered);
  }

  add(workspaceId: string, typed: string): Grant {
    const pattern = requirePattern(typed);
    this.save(workspaceId, this.grantsFor(workspaceId, [pattern]));
    return { workspaceId, command: pattern.text, isPattern: true };
  }

  revoke(grant: Grant): void {
    this.store.db.transaction(() => {
      this.store.grants.revoke(grant);
      this.reviewWaiting(grant.workspaceId);
    });
  }

  private coverageByGrants(
    agent: AgentHandle,
    { command, cwd, onlyExactReason }: RequestDescription,
  ): RequestReview | undefined {
    const { workspaceId } = agent.record;
    if (!command) return undefined;
    if (this.store.grants.has({ workspaceId, command })) return { allowedBy: [excerpt(command)] };
    if (onlyExactReason) return { noPatternReason: onlyExactReason };
    return coverageOf(command, this.patternsOf(workspaceId), this.foldersOf(agent, cwd));
  }

  private foldersOf(agent: AgentHandle, requested: string | undefined): Folders {
    const { cwd, settings } = agent.record;
    return new Folders(cwd, settings.addDirs, requested ? [requested] : this.shells.of(agent));
  }

  private patternsOf(workspaceId: string): Pattern[] {
    return this.store.grants
      .patternsOf(workspaceId)
      .map(readPattern)
      .filter((pattern) => typeof pattern !== 'string');
  }

  private grantsFor(workspaceId: string, patterns: Pattern[]): Grant[] {
    const texts = patterns.map(({ text }) => text);
    if (new Set([...this.store.grants.patternsOf(workspaceId), ...texts]).size > MAX_PATTERNS_PER_WORKSPACE)
      throw new MusterError(
        'invalid',
        `A workspace has at most ${MAX_PATTERNS_PER_WORKSPACE} patterns. Revoke one first.`,
      );
    return texts.map((command) => ({ workspaceId, command, isPattern: true }));
  }

  private save(workspaceId: string, grants: Grant[], isAnswered?: RequestTest): void {
    this.store.db.transaction(() => {
      for (const grant of grants) this.store.grants.add(grant);
      this.reviewWaiting(workspaceId, isAnswered);
    });
  }

  /** Reports each waiting request again if the workspace's rules now say something else about it. */
  private reviewWaiting(workspaceId: string, isAnswered?: RequestTest): void {
    for (const agent of this.agents.all().filter(({ record }) => record.workspaceId === workspaceId)) {
      for (const request of agent.record.state.requests) {
        const { allowedBy, patterns, noPatternReason, isGranted, ...asked } = request;
        const isDecidedElsewhere = isAnswered?.(agent, request) || (isGranted !== undefined && !allowedBy);
        const coverage = isDecidedElsewhere ? undefined : this.coverageOf(agent, asked);
        const [before, after] = [{ allowedBy, patterns }, coverage].map((each) => [each?.allowedBy, each?.patterns]);
        if (coverage && !isDeepStrictEqual(before, after)) agent.report({ type: 'request', request: asked });
      }
    }
  }
}
