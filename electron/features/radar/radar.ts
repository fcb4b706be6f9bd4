import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { MusterError } from '../../../shared/contract/errors';
import type { Finding } from '../../../shared/contract/radar/schemas';
import { describeFiles } from '../../../shared/format/work-wording';
import type { Supervisor } from '../../agents/supervisor';
import { parentsOf } from '../../git/checkout';
import { isLockfile } from '../../git/lockfiles';
import { conflictLines, type MergeResult, mergeCommits, temporaryCommit } from '../../git/merge';
import type { Git } from '../../git/run';
import { withFolders } from '../../git/work-files';
import { mergeWithBase } from '../worktrees/fork';
import type { Site } from '../worktrees/site';
import type { Work } from '../worktrees/work';

const MAX_FILES_WITH_LINES = 20;
const MAX_DISMISSED = 100;

declare module '../../store/store' {
  interface AgentData {
    dismissed: string[];
  }
}

/** One checkout, under the name of the agent that has the most claim to it. */
interface Side {
  agent: Supervisor;
  site: Site;
  paths: Set<string>;
  /** `paths` and the folders that they are in. */
  reach: Set<string>;
}

type Clash = Pick<Finding, 'files' | 'lines'>;

/** Compares the trees of agents with each other and with their base. It merges only what has changed since it last did. */
export class Radar {
  findings: Finding[] = [];
  private readonly work: Work;
  private known = new Map<string, Promise<unknown>>();
  private used = new Map<string, Promise<unknown>>();

  constructor(work: Work) {
    this.work = work;
  }

  /** Called by the survey, one time after another. */
  async update(): Promise<void> {
    const sides = this.sides();
    const found: Finding[] = [];
    // A repository with no common history, or one that has gone, has nothing to tell.
    const gather = async (finding: Promise<Finding[]>): Promise<unknown> =>
      found.push(...(await finding.catch(() => [])));
    for (const [at, side] of sides.entries()) {
      await Promise.all(
        [this.withBase(side), ...sides.slice(at + 1).map((other) => this.between(side, other))].map(gather),
      );
    }
    [this.known, this.used] = [this.used, new Map()];
    if (this.work.isDisposed) return;
    const dismissed = new Set(
      sides.flatMap(({ agent }) => this.work.store.agentData(agent.record.id, 'dismissed') ?? []),
    );
    const rank = ({ kind, agents }: Finding): string => `${kind} ${agents}`;
    this.show(found.filter(({ id }) => !dismissed.has(id)).sort((a, b) => rank(a).localeCompare(rank(b))));
  }

  async list(agent?: Supervisor): Promise<Finding[]> {
    const { survey } = this.work;
    await (agent ? survey.now(survey.neighbours(agent)) : survey.all());
    return this.findings.filter(({ agentIds }) => !agent || agentIds.includes(agent.record.id));
  }

  /** It comes back if its kind or its files change. */
  dismiss(id: string): void {
    const { store } = this.work;
    const [agentId = ''] = this.find(id).agentIds;
    store.saveAgentData(
      agentId,
      'dismissed',
      [...(store.agentData(agentId, 'dismissed') ?? []), id].slice(-MAX_DISMISSED),
    );
    this.show(this.findings.filter((finding) => finding.id !== id));
  }

  async tell(id: string, operationId?: string): Promise<void> {
    const finding = this.find(id);
    const { roster } = this.work;
    const pair = finding.agentIds.map((agentId) => roster.find(agentId));
    const told = pair.filter(({ provider }) => provider.kind !== 'shell');
    if (told.length === 0)
      throw new MusterError('unsupported', 'A shell would run a message as commands, so there is nobody to tell.');
    for (const agent of told) {
      const other = pair.find((each) => each !== agent)?.record;
      const whose = other
        ? `those of the agent ${other.name}, which works in ${other.cwd},`
        : `what ${finding.base?.name} has now`;
      const how = finding.kind === 'conflict' ? 'conflict' : 'touch the same files';
      await this.work.tell(
        agent,
        `Your changes and ${whose} ${how}: ${describeFiles(finding).join('; ')}. Look at the other side, and keep your changes compatible with it. Change only your own folder.`,
        operationId,
      );
    }
  }

  /** The store may have lost the commits that it made. */
  forget(): void {
    this.known.clear();
    this.used.clear();
  }

  private find(id: string): Finding {
    const finding = this.findings.find((candidate) => candidate.id === id);
    if (!finding) throw new MusterError('not-found', 'The radar no longer shows that.');
    return finding;
  }

  private show(findings: Finding[]): void {
    if (isDeepStrictEqual(findings, this.findings)) return;
    this.findings = findings;
    this.work.publish({ type: 'radar', findings });
  }

  private sides(): Side[] {
    const { roster, survey, sharing } = this.work;
    const seen = roster.all().flatMap((agent) => {
      const site = survey.siteOf(agent);
      return site?.head ? { agent, site } : [];
    });
    return [...Map.groupBy(seen, ({ site }) => site.checkout.root).values()].flatMap((group) => {
      const writer = group.find(({ agent }) => sharing.mayWrite(agent.record)) ?? group[0];
      const paths = new Set(
        writer?.site.unlanded.flatMap(({ path, oldPath = path }) => (isLockfile(path) ? [] : [path, oldPath])),
      );
      return writer && paths.size > 0 ? { ...writer, paths, reach: withFolders(paths) } : [];
    });
  }

  private remembered<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
    const value = this.used.get(key) ?? this.known.get(key) ?? make();
    this.used.set(key, value);
    return value as Promise<Value>;
  }

  private commitOf(site: Site): Promise<string> {
    const { checkout, tree } = site;
    const parents = parentsOf(site);
    return this.remembered(`${checkout.commonDir} ${parents} ${tree}`, () =>
      temporaryCommit(checkout.storeGit, tree, parents),
    );
  }

  private clash(
    git: Git,
    key: string,
    merge: () => Promise<MergeResult>,
    counts: (path: string) => boolean,
  ): Promise<Clash> {
    return this.remembered(key, async () => {
      const merged = await merge();
      const files = merged.conflicts.filter(counts);
      const lines = files
        .slice(0, MAX_FILES_WITH_LINES)
        .map(async (path) => [path, await conflictLines(git, merged, path)]);
      return { files, lines: Object.fromEntries(await Promise.all(lines)) };
    });
  }

  private async withBase(side: Side): Promise<Finding[]> {
    const { base, checkout } = side.site;
    if (!base || (base.fork.behind === 0 && !base.fork.stray)) return [];
    const { storeGit: git } = checkout;
    const own = await this.commitOf(side.site);
    const clash = await this.clash(
      git,
      `${own} ${base.tip}`,
      () => mergeWithBase(git, own, base),
      (path) => !isLockfile(path),
    );
    return findingOf('conflict', [side], clash, { name: base.name, commit: base.tip });
  }

  private async between(a: Side, b: Side): Promise<Finding[]> {
    const { storeGit: git, commonDir } = a.site.checkout;
    if (commonDir !== b.site.checkout.commonDir) return [];
    // A file of one can be where the other has a folder.
    const met = a.paths.intersection(b.reach).union(b.paths.intersection(a.reach));
    if (met.size === 0) return [];
    // Where they started from different commits, the base's own changes can conflict too. That is told as the base's.
    const renamed = [...a.site.unlanded, ...b.site.unlanded].flatMap(({ path, oldPath }) =>
      oldPath && met.has(oldPath) ? path : [],
    );
    const isTheirs = (path: string): boolean => met.has(path) || renamed.includes(path);
    const [ours, theirs] = [await this.commitOf(a.site), await this.commitOf(b.site)];
    const clash = await this.clash(git, `${ours} ${theirs}`, () => mergeCommits(git, ours, theirs), isTheirs);
    const shared = [...a.paths.intersection(b.paths).difference(new Set(clash.files))];
    return [...findingOf('conflict', [a, b], clash), ...findingOf('overlap', [a, b], { files: shared, lines: {} })];
  }
}

function findingOf(kind: Finding['kind'], sides: Side[], clash: Clash, base?: Finding['base']): Finding[] {
  const records = sides.map(({ agent }) => agent.record);
  const [first, second] = records;
  // Those who race each other are meant to change the same lines.
  if (clash.files.length === 0 || !first || (first.race && first.race === second?.race)) return [];
  const agentIds = records.map(({ id }) => id);
  const id = createHash('sha256')
    .update(JSON.stringify([kind, agentIds, clash.files]))
    .digest('hex')
    .slice(0, 16);
  return [{ id, agents: [first.name, second?.name ?? base?.name ?? ''], agentIds, base, kind, ...clash }];
}
