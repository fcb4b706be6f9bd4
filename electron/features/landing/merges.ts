import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { ChangedFile } from '../../../shared/contract/review/schemas';
import type { AgentGit, Conflict } from '../../../shared/contract/worktrees/schemas';
import { describeConflict } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Checkout, CheckoutState } from '../../git/checkout';
import {
  beforeMerges,
  type ConflictChoices,
  hasMarkers,
  markedByGit,
  openConflicts,
  resolvedInMerges,
  takeSide,
  unmergedPaths,
  versionOf,
} from '../../git/conflicts';
import { changedFiles, SUBMODULE } from '../../git/diff';
import { decodePath } from '../../git/run';
import { listTree, type TreeEntry, treeWith } from '../../git/trees';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import { type Rewrite, rewriteFiles } from '../checkpoints/rewrite';
import { planRewrite } from '../review/reverts';
import type { Work } from '../worktrees/work';
import type { Worktree } from '../worktrees/worktrees';
import type { PendingWork } from './commits';

type Params = Required<Pick<CommandParams<'land.resolve'>, 'take' | 'paths'>> & { merging: string };
type Plan = { rewrite: Rewrite; entries: TreeEntry[] };

const choicesFor = ({ choices }: Worktree, { merging }: CheckoutState): ConflictChoices =>
  choices?.merging === merging.join() ? choices.versions : {};

/** Knows how far a worktree's merge has been resolved, and settles a conflict as the user chooses. */
export class Merges {
  private readonly work: Work;
  private readonly start: StartOperation<Params, { files: string[] }>;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<Params, Plan, { files: string[] }>('resolve', {
      doing: 'Resolving',
      isBrief: true,
      run: (context) => this.run(context),
      describe: ({ files }) => `Resolved ${listed(files)}.`,
    });
  }

  /** For the roster. It starts no git where there has never been a conflict. */
  async describe(
    worktree: Worktree,
    checkout: Checkout,
    state: CheckoutState,
    changed: ChangedFile[],
    fork: string | undefined,
  ): Promise<AgentGit['merge']> {
    const isOpen = state.merging.length > 0;
    if (!isOpen && !changed.some(({ path }) => worktree.conflicts?.includes(path))) return undefined;
    const conflicts = await this.find(worktree, checkout, state, changed, fork);
    return isOpen || conflicts.length > 0 ? { isOpen, conflicts } : undefined;
  }

  /** It also looks into the merges, rebases and stashes that the agent made by itself. */
  async conflictsOf(agent: Supervisor, pending: PendingWork): Promise<Conflict[]> {
    const { checkout, head, parents, tree } = pending;
    const { git, storeGit } = checkout;
    const worktree = this.work.worktrees.require(agent.record);
    const { commit: fork } = await this.work.sources.forkOf(worktree, checkout, parents);
    if (fork) this.note(worktree, await resolvedInMerges(git, fork, head));
    this.note(worktree, await markedByGit(storeGit, fork ?? head, tree));
    return this.find(worktree, checkout, pending, await changedFiles(storeGit, fork ?? head, tree), fork);
  }

  async requireResolved(agent: Supervisor, pending: PendingWork): Promise<void> {
    const conflicts = await this.conflictsOf(agent, pending);
    if (conflicts.length === 0) return;
    const marked = conflicts.flatMap(({ path, kind }) => (kind === 'markers' ? path : []));
    const others = conflicts.filter(({ kind }) => kind !== 'markers').map(describeConflict);
    const parts = [
      marked.length > 0 && `conflict markers in ${listed(marked)}`,
      others.length > 0 && `an unresolved conflict in ${listed(others)}`,
    ];
    this.work.survey.soon(agent);
    throw new MusterError('dirty', `${agent.record.name} still has ${parts.filter(Boolean).join(', and ')}.`);
  }

  /** Remembers files that have conflicted, in which markers are looked for from then on. */
  note(worktree: Worktree, paths: string[]): void {
    const conflicts = [...new Set([...(worktree.conflicts ?? []), ...paths])];
    if (conflicts.length > (worktree.conflicts?.length ?? 0)) this.work.worktrees.change(worktree, { conflicts });
  }

  /** For an archive, which cannot hold the index: what has been staged counts as chosen once the merge is made again. */
  async keepStaged(worktree: Worktree, { git, storeGit }: Checkout, state: CheckoutState): Promise<void> {
    if (state.merging.length === 0) return;
    const [unmerged, files] = await Promise.all([unmergedPaths(git), listTree(storeGit, state.snapshot.tree)]);
    const present = new Map(files.values().map((entry) => [decodePath(entry.path), entry]));
    const staged = (worktree.conflicts ?? []).filter((path) => !unmerged.has(path));
    this.choose(
      worktree,
      state.merging.join(),
      Object.fromEntries(staged.map((path) => [path, versionOf(present.get(path))])),
    );
  }

  resolve({ agent: name, operationId, take, paths }: CommandParams<'land.resolve'>): Promise<{ files: string[] }> {
    return this.start(operationId, name, async () => {
      const agent = this.work.roster.find(name);
      const { id, name: own } = agent.record;
      const worktree = this.work.worktrees.require(agent.record);
      const pending = await this.work.commits.read(agent);
      const { unmerged, open } = await openConflicts(pending.checkout, pending, choicesFor(worktree, pending));
      const wanted = paths ?? open.map(({ path }) => path);
      const unknown = wanted.filter((path) => !unmerged.includes(path));
      if (pending.merging.length === 0 || wanted.length === 0)
        throw new MusterError('nothing-to-do', `${own} has no unfinished merge with a conflict in it.`);
      if (unknown.length > 0) throw new MusterError('not-found', `${own} has no conflict in ${listed(unknown)}.`);
      const params = { take, paths: wanted, merging: pending.merging.join() };
      return { agentId: id, keys: [worktree.path], purpose: `a conflict of ${own} to be resolved`, params };
    });
  }

  private async find(
    worktree: Worktree,
    checkout: Checkout,
    state: CheckoutState,
    changed: ChangedFile[],
    fork: string | undefined,
  ): Promise<Conflict[]> {
    const { snapshot, head = '', merging } = state;
    const { unmerged, open } = await openConflicts(checkout, state, choicesFor(worktree, state));
    this.note(worktree, unmerged);
    const earlier = changed.filter(
      ({ path, oldPath = path }) =>
        !unmerged.includes(path) && worktree.conflicts?.some((old) => old === path || old === oldPath),
    );
    if (earlier.length === 0) return open;
    const own = (fork && (await beforeMerges(checkout.git, fork, head))) || (merging.length > 0 ? head : undefined);
    const merged = [fork, own].filter((commit) => commit !== undefined);
    for (const { path } of earlier)
      if (await hasMarkers(checkout.storeGit, snapshot.tree, path, merged)) open.push({ path, kind: 'markers' });
    return open;
  }

  private choose(worktree: Worktree, merging: string, chosen: ConflictChoices): void {
    const before = worktree.choices?.merging === merging ? worktree.choices.versions : {};
    this.work.worktrees.change(worktree, { choices: { merging, versions: { ...before, ...chosen } } });
  }

  /** The index stays unmerged, so that an undo of the choice opens the conflict again. */
  private async run(context: OperationContext<Params, Plan>): Promise<{ files: string[] }> {
    const { take, paths, merging } = context.params;
    const agent = this.work.roster.find(context.agentId);
    const worktree = this.work.worktrees.require(agent.record);
    const checkout = await this.work.requireCheckout(agent);
    const { rewrite, entries } = context.plan ?? context.commit(await this.plan(agent, checkout, context.params));
    if (rewrite.restore.tree !== rewrite.restore.present.tree)
      await rewriteFiles(this.work, agent, rewrite, context.plan !== undefined);
    for (const { path, id } of entries.filter(({ mode }) => mode === SUBMODULE))
      await checkout.git.at(`${checkout.root}/${decodePath(path)}`).run(['checkout', '--quiet', '--detach', id]);
    this.choose(
      worktree,
      merging,
      Object.fromEntries(entries.map((entry) => [decodePath(entry.path), versionOf(entry)])),
    );
    const whose = (mine: string): string =>
      `${take === 'mine' ? mine : `the version of ${worktree.base ?? 'the base'}`} for the conflict in ${listed(paths)}.`;
    this.work.report(agent, `You took ${whose("the agent's version")}`, `The user took ${whose('your version')}`);
    await this.work.survey.now([agent]);
    return { files: paths };
  }

  private async plan(agent: Supervisor, checkout: Checkout, { take, paths, merging }: Params): Promise<Plan> {
    const [state, unmerged] = await Promise.all([checkout.state(), unmergedPaths(checkout.git)]);
    if (state.merging.join() !== merging || !paths.every((path) => unmerged.has(path)))
      throw new MusterError(
        'changed',
        `The merge of ${agent.record.name} has changed since you saw it. Nothing was changed.`,
      );
    const entries: TreeEntry[] = [];
    for (const path of paths)
      entries.push(await takeSide(checkout.storeGit, unmerged.get(path) ?? {}, take === 'mine' ? 'ours' : 'theirs'));
    const { tree } = state.snapshot;
    return {
      entries,
      rewrite: await planRewrite(this.work, agent, checkout, tree, await treeWith(checkout.storeGit, tree, entries)),
    };
  }
}
