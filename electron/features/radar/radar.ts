import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { MusterError } from '../../../shared/contract/errors';
import type { Finding } from '../../../shared/contract/radar/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { isLockfile } from '../../git/lockfiles';
import { mergeCommits } from '../../git/merge';
import { withFolders } from '../../git/work-files';
import type { GitStatus } from '../git-status/reader';
import type { GitStatusTracker } from '../git-status/tracker';
import { mergeWithBase } from '../worktrees/merge-base';
import { mayWrite } from '../worktrees/working-copy';
import { type FoundFiles, TrialMerges } from './trial-merges';

const MAX_DISMISSED = 100;

interface Deps {
  agents: Agents;
  events: EventBus;
  lifetime: Lifetime;
  gitStatus: GitStatusTracker;
  /** The ids of dismissed findings, stored with each one's first agent. */
  dismissed: Slice<string[]>;
}

/** A checkout with unlanded changes. Its first writing agent stands for it. */
interface Side {
  agent: AgentHandle;
  status: GitStatus;
  paths: Set<string>;
  pathsAndFolders: Set<string>;
}

type PairTest = (a: AgentHandle, b: AgentHandle) => boolean;

/** Finds the conflicts and overlaps between agents' files, and the conflicts with their base. */
export class Radar {
  findings: Finding[] = [];
  private readonly deps: Deps;
  private readonly merges = new TrialMerges();
  private readonly ignoredPairs: PairTest[] = [];

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Two agents that pass the test are not compared with each other. */
  ignorePairs(test: PairTest): void {
    this.ignoredPairs.push(test);
  }

  /** Calls must not overlap. */
  async update(): Promise<void> {
    const sides = this.sides();
    const found: Finding[] = [];
    // A merge fails if the two have no common history, or the repository is gone. There is then nothing to report.
    const collect = async (finding: Promise<Finding[]>): Promise<unknown> =>
      found.push(...(await finding.catch(() => [])));
    for (const [at, side] of sides.entries())
      await Promise.all(
        [this.compareWithBase(side), ...sides.slice(at + 1).map((other) => this.compare(side, other))].map(collect),
      );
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

  private sides(): Side[] {
    const { agents, gitStatus } = this.deps;
    const inGit = agents.all().flatMap((agent) => {
      const status = gitStatus.cached(agent);
      return status?.head ? { agent, status } : [];
    });
    return [...Map.groupBy(inGit, ({ status }) => status.checkout.root).values()].flatMap((group) => {
      const writer = group.find(({ agent }) => mayWrite(agent.record)) ?? group[0];
      const paths = new Set(
        writer?.status.unlanded.flatMap(({ path, oldPath = path }) => (isLockfile(path) ? [] : [path, oldPath])),
      );
      return writer && paths.size > 0 ? { ...writer, paths, pathsAndFolders: withFolders(paths) } : [];
    });
  }

  private async compareWithBase(side: Side): Promise<Finding[]> {
    const { base, checkout } = side.status;
    if (!base || (base.mergeBase.behind === 0 && !base.mergeBase.strayTips)) return [];
    const { storeGit: git } = checkout;
    const own = await this.merges.commitOf(side.status);
    const conflicts = await this.merges.conflicts(
      git,
      [own, base.tip],
      () => mergeWithBase(git, own, base),
      (path) => !isLockfile(path),
    );
    return findingOf('conflict', [side], conflicts, { name: base.name, commit: base.tip });
  }

  private async compare(a: Side, b: Side): Promise<Finding[]> {
    const { storeGit: git, commonDir } = a.status.checkout;
    if (commonDir !== b.status.checkout.commonDir || this.ignoredPairs.some((test) => test(a.agent, b.agent)))
      return [];
    // One can have a file where the other has a folder.
    const common = a.paths.intersection(b.pathsAndFolders).union(b.paths.intersection(a.pathsAndFolders));
    if (common.size === 0) return [];
    // If they started from different commits, the base's own changes can conflict too. `compareWithBase` reports those.
    const renamed = [...a.status.unlanded, ...b.status.unlanded].flatMap(({ path, oldPath }) =>
      oldPath && common.has(oldPath) ? path : [],
    );
    const isChangedByBoth = (path: string): boolean => common.has(path) || renamed.includes(path);
    const [ours, theirs] = [await this.merges.commitOf(a.status), await this.merges.commitOf(b.status)];
    const conflicts = await this.merges.conflicts(
      git,
      [ours, theirs],
      () => mergeCommits(git, ours, theirs),
      isChangedByBoth,
    );
    const overlaps = [...a.paths.intersection(b.paths).difference(new Set(conflicts.files))];
    return [
      ...findingOf('conflict', [a, b], conflicts),
      ...findingOf('overlap', [a, b], { files: overlaps, lines: {} }),
    ];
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
