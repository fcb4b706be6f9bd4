import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { MusterError } from '../../../shared/contract/errors';
import type { Finding } from '../../../shared/contract/radar/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { isLockfile } from '../../git/lockfiles';
import { pacer } from '../../platform/pacer';
import type { Trash } from '../../platform/trash';
import type { GitStatusTracker } from '../git-status/tracker';
import { mergeWithBase } from '../worktrees/merge-base';
import { mayWrite } from '../worktrees/working-copy';
import { changedPathsOf, type Side, sharedPaths, sideOf } from './sides';
import { type FoundFiles, type Trial, TrialMerges } from './trial-merges';

const MAX_DISMISSED = 100;

interface Deps {
  agents: Agents;
  events: EventBus;
  lifetime: Lifetime;
  trash: Trash;
  gitStatus: GitStatusTracker;
  /** The ids of dismissed findings, stored with each one's first agent. */
  dismissed: Slice<string[]>;
}

/** A merge to try, and what its result means. */
interface Comparison extends Trial {
  findingsOf(conflicts: FoundFiles): Finding[];
}

type PairTest = (a: AgentHandle, b: AgentHandle) => boolean;

/** Finds the conflicts and overlaps between agents' files, and the conflicts with their base. */
export class Radar {
  findings: Finding[] = [];
  private readonly deps: Deps;
  private readonly merges: TrialMerges;
  private readonly ignoredPairs: PairTest[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
    this.merges = new TrialMerges(deps.trash);
  }

  /** Two agents that pass the test are not compared with each other. */
  ignorePairs(test: PairTest): void {
    this.ignoredPairs.push(test);
  }

  /** Calls must not overlap. */
  async update(): Promise<void> {
    const sides = await this.sides();
    const found: Finding[] = [];
    for (const group of Map.groupBy(sides, ({ status }) => status.checkout.commonDir).values())
      for (const finding of await this.compareAll(group)) found.push(finding);
    this.merges.endRound();
    if (this.deps.lifetime.isClosed) return;
    const dismissed = new Set(sides.flatMap(({ agent }) => this.deps.dismissed.get(agent) ?? []));
    const sortKey = ({ kind, agents }: Finding): string => `${kind} ${agents}`;
    this.show(found.filter(({ id }) => !dismissed.has(id)).sort((a, b) => sortKey(a).localeCompare(sortKey(b))));
  }

  /** Refreshes first. With `agent`, only its findings. */
  async list(agent?: AgentHandle): Promise<Finding[]> {
    const { gitStatus } = this.deps;
    await (agent ? gitStatus.refresh(gitStatus.neighbours(agent)) : gitStatus.refreshAll());
    return this.findings.filter(({ agentIds }) => !agent || agentIds.includes(agent.record.id));
  }

  find(id: string): Finding {
    const finding = this.findings.find((candidate) => candidate.id === id);
    if (!finding) throw new MusterError('not-found', 'The radar no longer shows that.');
    return finding;
  }

  /** The finding comes back if its kind or its files change. */
  dismiss(id: string): void {
    const { agents, dismissed } = this.deps;
    const agent = agents.get(this.find(id).agentIds[0]);
    if (agent) dismissed.set(agent, [...(dismissed.get(agent) ?? []), id].slice(-MAX_DISMISSED));
    this.show(this.findings.filter((finding) => finding.id !== id));
  }

  /** Call it before a sweep of the snapshot store, which may delete the temporary commits. */
  clearCache(): void {
    this.merges.clear();
  }

  private show(findings: Finding[]): void {
    if (isDeepStrictEqual(findings, this.findings)) return;
    this.findings = findings;
    this.deps.events.publish({ type: 'radar', findings });
  }

  private async sides(): Promise<Side[]> {
    const { agents, gitStatus } = this.deps;
    const inGit = agents.all().flatMap((agent) => {
      const status = gitStatus.cached(agent);
      return status?.head ? { agent, status } : [];
    });
    const writers = [...Map.groupBy(inGit, ({ status }) => status.checkout.root).values()]
      .flatMap((group) => group.find(({ agent }) => mayWrite(agent.record)) ?? group.slice(0, 1))
      .filter(({ status }) => changedPathsOf(status).size > 0);
    const sides: Side[] = [];
    for (const { agent, status } of writers) {
      const renames = writers.length > 1 && (await this.merges.renamesOnBase(status).catch(() => undefined));
      sides.push(sideOf(agent, status, renames || new Map()));
    }
    return sides;
  }

  /** For the sides of one repository. It runs one git at a time. */
  private async compareAll(sides: Side[]): Promise<Finding[]> {
    const pace = pacer();
    const comparisons: Comparison[] = [];
    // A commit fails if the checkout is gone. There is then nothing to report.
    const add = async (making: Promise<Comparison | undefined>): Promise<void> => {
      const comparison = await making.catch(() => undefined);
      if (comparison) comparisons.push(comparison);
      await pace();
    };
    for (const [at, side] of sides.entries()) {
      await add(this.withBase(side));
      for (const other of sides.slice(at + 1)) await add(this.withOther(side, other));
    }
    const checkout = sides.find(({ status }) => existsSync(status.checkout.root))?.status.checkout;
    const results = checkout ? await this.merges.conflicts(checkout, comparisons).catch(() => []) : [];
    return results.flatMap((conflicts, at) => (conflicts && comparisons[at]?.findingsOf(conflicts)) ?? []);
  }

  private async withBase(side: Side): Promise<Comparison | undefined> {
    const { base, checkout } = side.status;
    if (!base || (base.mergeBase.behind === 0 && !base.mergeBase.strayTips)) return undefined;
    const own = await this.merges.commitOf(side.status);
    return {
      commits: [own, base.tip],
      merge: base.mergeBase.strayTips && (() => mergeWithBase(checkout.storeGit, own, base)),
      isRelevant: (path) => !isLockfile(path),
      findingsOf: (conflicts) => findingOf('conflict', [side], conflicts, { name: base.name, commit: base.tip }),
    };
  }

  private async withOther(a: Side, b: Side): Promise<Comparison | undefined> {
    const shared = sharedPaths(a, b);
    if (shared.size === 0 || this.ignoredPairs.some((test) => test(a.agent, b.agent))) return undefined;
    return {
      commits: [await this.merges.commitOf(a.status), await this.merges.commitOf(b.status)],
      // If they started from different commits, the base's own changes can conflict too. `withBase` reports those.
      isRelevant: (path) => shared.has(path),
      findingsOf: (conflicts) => {
        const overlaps = [...a.paths.intersection(b.paths).difference(new Set(conflicts.files))];
        return [
          ...findingOf('conflict', [a, b], conflicts),
          ...findingOf('overlap', [a, b], { files: overlaps, lines: {} }),
        ];
      },
    };
  }
}

function findingOf(kind: Finding['kind'], sides: Side[], found: FoundFiles, base?: Finding['base']): Finding[] {
  const records = sides.map(({ agent }) => agent.record);
  const [first, second] = records;
  if (found.files.length === 0 || !first) return [];
  const agentIds = records.map(({ id }) => id);
  const id = createHash('sha256')
    .update(JSON.stringify([kind, agentIds, found.files]))
    .digest('hex')
    .slice(0, 16);
  return [{ id, agents: [first.name, second?.name ?? base?.name ?? ''], agentIds, base, kind, ...found }];
}
