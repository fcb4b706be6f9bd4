import { MusterError } from '../../../shared/contract/errors';
import type { Changes, FileDiff, Scope } from '../../../shared/contract/review/schemas';
import type { AgentHandle } from '../../agents/handle';
import { changedEntries, changedFiles, type FileRange, fileDiff, patchOf } from '../../git/diff';
import { mergeTrees, resolveConflictsFrom } from '../../git/merge';
import type { Git } from '../../git/run';
import { treeWith } from '../../git/trees';
import type { CheckpointHistory } from '../checkpoints/history';
import type { GitStatus } from '../git-status/reader';
import type { GitStatusTracker } from '../git-status/tracker';
import type { WorkingCopies } from '../worktrees/working-copy';
import { withViewed } from './review-notes';
import type { StoredReviewNotes } from './stored-notes';

interface Deps {
  workingCopies: WorkingCopies;
  history: CheckpointHistory;
  gitStatus: GitStatusTracker;
  notes: StoredReviewNotes;
}

/** Shows what an agent has changed: against its base, since the last review, or in one turn. */
export class Review {
  private readonly deps: Deps;
  private readonly lastShown = new WeakMap<AgentHandle, Pick<Changes, 'from' | 'to' | 'base'>>();

  constructor(deps: Deps) {
    this.deps = deps;
  }

  async changes(agent: AgentHandle, scope: Scope): Promise<Changes> {
    await agent.turnSaved();
    const status = await this.deps.gitStatus.read(agent);
    const { checkout, snapshot } = status;
    const [from, to] =
      typeof scope === 'number'
        ? this.treesOfTurn(agent, scope)
        : [scope === 'base' ? status.from : await this.lastReviewedTree(agent, status), status.to];
    const files =
      from === status.from && to === status.to ? status.files : await changedFiles(checkout.storeGit, from, to);
    const excludedEdits = status.tree === snapshot.tree ? undefined : snapshot.excludedEdits;
    // A file that has grown too large for a snapshot looks deleted, and is not.
    const shownFiles = files.filter((file) => file.status !== 'deleted' || !snapshot.leftOut?.includes(file.path));
    const trees = { from, to, base: status.from };
    this.lastShown.set(agent, trees);
    return {
      ...trees,
      root: checkout.root,
      files: withViewed(this.deps.notes.of(agent), shownFiles),
      leftOut: [snapshot.leftOut, excludedEdits, snapshot.deferred].flatMap((paths) => paths ?? []),
      submodules: status.submodules,
    };
  }

  /** The trees that a window may still be showing. */
  shownTrees(agent: AgentHandle): string[] {
    return Object.values(this.lastShown.get(agent) ?? {});
  }

  async patch(agent: AgentHandle, from: string, to: string): Promise<string> {
    return patchOf(await this.gitOf(agent), from, to);
  }

  async file(agent: AgentHandle, range: FileRange): Promise<FileDiff> {
    return fileDiff(await this.gitOf(agent), range);
  }

  /** Makes the tree `reviewed` the start of "since the last review". */
  async finish(agent: AgentHandle, reviewed: string, base?: string): Promise<void> {
    const { notes } = this.deps;
    const shown = this.lastShown.get(agent);
    const reviewedBase = base ?? (shown?.to === reviewed ? shown.base : undefined);
    notes.update(agent, (before) => ({ ...before, reviewed, reviewedBase }));
    await notes.keepObjects(agent.record.id, await this.gitOf(agent));
  }

  /** The tree of the last review, plus what has come from the base since. A file where those conflict is shown in full. */
  private async lastReviewedTree(
    agent: AgentHandle,
    { checkout: { storeGit: git }, from, to }: GitStatus,
  ): Promise<string> {
    const { reviewed, reviewedBase } = this.deps.notes.of(agent);
    if (!reviewed) return from;
    if (reviewedBase) return resolveConflictsFrom(git, await mergeTrees(git, reviewedBase, reviewed, from), from);
    // The base at that review is unknown, so a file that changed since and that the base has changed too is shown in full.
    const pathsBetween = async (a: string, b: string): Promise<Set<string>> =>
      new Set((await changedEntries(git, a, b)).map(({ path }) => path));
    const { start = from } = this.deps.history.of(agent);
    const unsure = (await pathsBetween(start, from)).intersection(await pathsBetween(reviewed, to));
    return treeWith(
      git,
      from,
      (await changedEntries(git, from, reviewed)).filter(({ path }) => !unsure.has(path)),
    );
  }

  private async gitOf(agent: AgentHandle): Promise<Git> {
    return (await this.deps.workingCopies.of(agent).checkout()).storeGit;
  }

  private treesOfTurn(agent: AgentHandle, seq: number): [string, string] {
    const checkpoint = this.deps.history.of(agent).list.find(({ row }) => row?.seq === seq);
    if (!checkpoint)
      throw new MusterError(
        'no-checkpoint',
        `Row ${seq} of ${agent.record.name} is not the end of a turn with saved changes.`,
      );
    return checkpoint.made;
  }
}
