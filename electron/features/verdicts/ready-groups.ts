import { isDeepStrictEqual } from 'node:util';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { ReadyGroup, Together } from '../../../shared/contract/verdicts/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { unlessAborted } from '../../jobs/leases';
import type { Checks } from '../checks/checks';
import type { GitStatus } from '../git-status/reader';
import type { WorkingCopies } from '../worktrees/working-copy';
import { mergedTreeOf } from './judge';
import type { RunPolicy } from './run-policy';
import { PRIORITY } from './run-queue';
import { TogetherCheck } from './together';
import type { Verdicts } from './verdicts';

interface Deps {
  agents: Agents;
  events: EventBus;
  lifetime: Lifetime;
  workingCopies: WorkingCopies;
  checks: Checks;
  verdicts: Verdicts;
  policy: RunPolicy;
}

type Rivalry = (a: AgentHandle, b: AgentHandle) => boolean;

interface Member {
  agent: AgentHandle;
  status: GitStatus & Required<Pick<GitStatus, 'base'>>;
  /** It differs whenever the member's verdict has been made again on other grounds. */
  stamp: string;
}

interface Group {
  shown: ReadyGroup;
  members: Member[];
  stamp: string;
  controller: AbortController;
  isAsked: boolean;
  running?: Promise<Together>;
}

/** Keeps track of the ready agents of each base, and checks them together when the check worktree is free. */
export class ReadyGroups {
  private readonly deps: Deps;
  private readonly groups = new Map<string, Group>();
  private readonly rivalries: Rivalry[] = [];
  private readonly stamps = new WeakMap<AgentHandle, string>();
  private published: ReadyGroup[] = [];
  private pending: NodeJS.Immediate | undefined;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Those of two or more. */
  get shown(): ReadyGroup[] {
    return this.published;
  }

  /** Lets a feature name agents of which only one is meant to land. */
  leaveOutRivals(areRivals: Rivalry): void {
    this.rivalries.push(areRivals);
  }

  /** Call this on every change of an agent, and on its removal. */
  onChanged(agent: AgentHandle): void {
    const { verdicts } = this.deps;
    const stamp = agent.isDisposed ? 'gone' : `${verdicts.isJudging(agent)} ${this.memberOf(agent)?.stamp}`;
    if (stamp === this.stamps.get(agent)) return;
    this.stamps.set(agent, stamp);
    this.pending ??= setImmediate(() => this.update());
  }

  /** For a user who waits. The result covers every base of the workspace. */
  async check(workspaceId: string, signal?: AbortSignal): Promise<Together> {
    this.update();
    const groups = [...this.groups.values()].filter(({ shown }) => shown.workspaceId === workspaceId);
    if (groups.length === 0)
      throw new MusterError('nothing-to-do', 'No agent in a worktree of this workspace is ready.');
    for (const group of groups) group.isAsked = true;
    const results = await unlessAborted(Promise.all(groups.map((group) => this.run(group))), signal);
    const all = (field: 'agents' | 'culprits' | 'failedTests' | 'conflicts'): string[] =>
      results.flatMap((each) => each[field]);
    const failing = results.filter(({ passes }) => !passes);
    return {
      passes: failing.length === 0,
      agents: all('agents'),
      culprits: all('culprits'),
      failedTests: all('failedTests'),
      conflicts: all('conflicts'),
      summary: [...new Set((failing.length > 0 ? failing : results).map(({ summary }) => summary))].join('. '),
    };
  }

  dispose(): void {
    clearImmediate(this.pending);
  }

  private memberOf(agent: AgentHandle): Member | undefined {
    const { verdicts, workingCopies } = this.deps;
    const isReady = verdicts.of(agent)?.state === 'ready' && workingCopies.of(agent).worktree !== undefined;
    const grounds = isReady ? verdicts.groundsOf(agent) : undefined;
    if (!grounds?.status.base) return undefined;
    return {
      agent,
      status: { ...grounds.status, base: grounds.status.base },
      stamp: `${agent.record.id} ${grounds.key}`,
    };
  }

  private update(): void {
    const { agents, lifetime, verdicts } = this.deps;
    clearImmediate(this.pending);
    this.pending = undefined;
    if (lifetime.isClosed) return;
    const ready = agents.all().flatMap((agent) => this.memberOf(agent) ?? []);
    const hasRival = ({ agent }: Member): boolean =>
      ready.some((other) => other.agent !== agent && this.rivalries.some((areRivals) => areRivals(agent, other.agent)));
    // Agents that share a worktree have the same work, and the first stands for it.
    const isFirstInFolder = (member: Member): boolean =>
      ready.find(({ status }) => status.checkout.root === member.status.checkout.root) === member;
    const byBase = Map.groupBy(
      ready.filter((member) => isFirstInFolder(member) && !hasRival(member)),
      ({ agent, status: { checkout, base } }) =>
        `${agent.record.workspaceId} ${checkout.commonDir} ${base.name} ${base.tip}`,
    );
    const stampOf = (members: Member[] = []): string => members.map(({ stamp }) => stamp).join();
    for (const [key, { stamp, controller }] of this.groups) {
      if (stamp === stampOf(byBase.get(key))) continue;
      controller.abort(new MusterError('changed', 'The ready agents changed while they were being checked.'));
      this.groups.delete(key);
    }
    for (const [key, members] of byBase) {
      const [{ agent, status }] = members as [Member];
      const { workspaceId } = agent.record;
      const shown = { workspaceId, base: status.base.name, agentIds: members.map((member) => member.agent.record.id) };
      const group: Group = this.groups.get(key) ?? {
        shown,
        members,
        stamp: stampOf(members),
        controller: new AbortController(),
        isAsked: false,
      };
      this.groups.set(key, group);
      // A verdict that is being made may well add a member.
      const isSettled = !agents
        .all()
        .some((other) => other.record.workspaceId === workspaceId && verdicts.isJudging(other));
      if (members.length > 1 && isSettled && !group.running && !group.shown.problem) this.run(group).catch(() => {});
    }
    this.publish();
  }

  private run(group: Group): Promise<Together> {
    group.running ??= this.checkGroup(group).then(
      (result) => {
        group.shown = { ...group.shown, result, problem: undefined };
        this.publish();
        return result;
      },
      (error: unknown) => {
        group.shown = { ...group.shown, problem: errorData(error).message };
        group.running = undefined;
        this.publish();
        throw error;
      },
    );
    return group.running;
  }

  private async checkGroup(group: Group): Promise<Together> {
    const { workingCopies, checks, policy } = this.deps;
    const { members, shown, controller } = group;
    const series = { workspaceId: shown.workspaceId, signal: controller.signal, isAsked: () => group.isAsked };
    const { watcher, take, release } = policy.ticketFor({ ...series, priority: () => PRIORITY.together });
    const work = members.map(async ({ agent, status }) => ({
      copy: workingCopies.of(agent),
      tree: (await mergedTreeOf(status)).tree,
      branch: status.branch ?? 'detached',
    }));
    const [{ status }] = members as [Member];
    return new TogetherCheck(checks, status.base, { watcher, beforeRun: take, afterRun: release }).run(
      await Promise.all(work),
    );
  }

  private publish(): void {
    const readyGroups = [...this.groups.values()].flatMap(({ shown, members }) => (members.length > 1 ? shown : []));
    if (isDeepStrictEqual(readyGroups, this.published)) return;
    this.published = readyGroups;
    this.deps.events.publish({ type: 'together', readyGroups });
  }
}
