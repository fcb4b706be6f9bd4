import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Archive } from '../../../shared/contract/archives/schemas';
import type { CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { ArchivedAgent } from '../../agents/archived';
import type { AgentRecord } from '../../agents/record';
import type { Lifetime } from '../../core/lifetime';
import { parentsOf } from '../../git/checkout';
import type { Checkouts } from '../../git/checkouts';
import { isAncestor, listBranches, resolve, tipOf, treeOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Git } from '../../git/run';
import { saveCommits } from '../../git/saved-commits';
import { FOR_ARCHIVE } from '../../git/snapshotter';
import { savedAsPointers, unsavedPaths } from '../../git/unsaved';
import { isOwnWorktree, removeWorktree, requireUnlocked } from '../../git/worktree';
import type { Trash } from '../../platform/trash';
import type { KeptFiles } from '../../store/kept-files';
import { findBase, findMergeBase } from './base-branches';
import { saveStagedAsChoices } from './conflicts';
import type { SourceRepositories } from './repositories';
import type { WorkingCopy } from './working-copy';
import { isGone, type SavedWorktree, savedObjects, type Worktree } from './worktree';
import type { Worktrees } from './worktrees';

interface Deps {
  trash: Trash;
  files: KeptFiles;
  agents: Agents;
  lifetime: Lifetime;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
}

const worktreeOwner = ({ id }: Worktree): string => `worktrees/${id}`;
const archiveOwner = ({ id }: Worktree): string => `archives/${id}`;

/** Saves a worktree in the snapshot store, and deletes its folder. */
export class WorktreeArchiver {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The worktree that an agent is or was in, even if either is archived. */
  worktreeOf({ cwd }: { cwd: string }): Worktree | undefined {
    return this.deps.worktrees.containing(cwd, { withArchived: true });
  }

  /** Throws for an agent that may be in a worktree whose record was set aside. */
  requireReadable(record: AgentRecord): void {
    const { worktrees } = this.deps;
    const { name, cwd, workspaceId } = record;
    if (cwd.startsWith(worktrees.folder) && !this.worktreeOf(record) && worktrees.hasUnreadable(workspaceId))
      throw new MusterError('unreadable', `The worktree of ${name} cannot be read; \`muster doctor\` says why.`);
  }

  /** Whether the workspace has an agent or a worktree whose record was set aside. */
  hasUnreadable(workspaceId: string): boolean {
    return this.deps.agents.hasUnreadable(workspaceId) || this.deps.worktrees.hasUnreadable(workspaceId);
  }

  /** The agent's worktree, unless another agent works there too. One whose record cannot be read counts. */
  worktreeToArchive(copy: WorkingCopy): Worktree | undefined {
    const { agent, worktree } = copy;
    if (!worktree || agent.record.kind === 'mirror' || this.hasUnreadableAgent(worktree)) return undefined;
    return copy.occupants().every((other) => other === agent) ? worktree : undefined;
  }

  /** Whether the worktree's folder is there and its repository is not. */
  async isCutOff(worktree: Worktree): Promise<boolean> {
    return isGone(worktree) && existsSync(worktree.path) && !(await this.deps.repositories.find(worktree));
  }

  /** What an archive cannot hold. */
  async losses(copy: WorkingCopy): Promise<CommandResults['worktree.losses']> {
    const worktree = this.worktreeToArchive(copy);
    if (worktree) await this.deps.repositories.followIfMoved(worktree);
    if (!worktree || worktree.stage === 'planned' || isGone(worktree))
      return { isArchived: worktree?.last !== undefined, paths: [] };
    return { isArchived: true, paths: await this.unsaved(copy) };
  }

  /** What an archive of a worktree that exists could not hold, whoever else works there. */
  async unsaved(copy: WorkingCopy): Promise<string[]> {
    const checkout = await copy.checkout();
    requireUnlocked(checkout);
    const [{ ignored, work }, { snapshot, head }] = await Promise.all([
      unsavedPaths(checkout.git),
      checkout.state(FOR_ARCHIVE),
    ]);
    const pointers = head ? await savedAsPointers(checkout.storeGit, head, snapshot.tree) : [];
    const unfinished = [
      checkout.isRebasing && 'an unfinished rebase, with any edits that it has stashed',
      existsSync(join(checkout.gitDir, 'MERGE_AUTOSTASH')) && 'the edits that its merge has stashed',
    ].filter((loss) => loss !== false);
    return [...new Set([...unfinished, ...work, ...pointers, ...(snapshot.leftOut ?? []), ...ignored])];
  }

  /** Holds the files that its removals have rescued. It is the worktree's, so erasing a transcript leaves it. */
  rescueFolder({ id }: Worktree): string {
    return this.deps.files.folderOf(`worktree-${id}`);
  }

  /** The rescued files of the archived worktree that an agent was in. */
  rescuedOf(record: AgentRecord): Archive['rescued'] {
    const worktree = this.worktreeOf(record);
    return worktree?.isArchived ? this.rescuedFrom(worktree) : undefined;
  }

  rescuedFrom(worktree: Worktree): Archive['rescued'] {
    if (!worktree.rescues) return undefined;
    return { folder: this.rescueFolder(worktree), paths: [...new Set(worktree.rescues.flatMap(({ paths }) => paths))] };
  }

  /** The folder of the workspace's latest rescue. Only a deleted worktree's counts, since it shares no file with one in use. */
  latestRescue(workspaceId: string): string | undefined {
    const rescues = this.deps.worktrees.all().flatMap((worktree) => {
      const isDeleted = worktree.workspaceId === workspaceId && worktree.isArchived && !worktree.isDeleting;
      return (isDeleted && worktree.rescues?.map(({ at }) => ({ at, worktree }))) || [];
    });
    const [latest] = rescues.sort((a, b) => b.at - a.at);
    return latest && join(this.rescueFolder(latest.worktree), `${latest.at}`);
  }

  /** Makes the snapshot store hold the files of a worktree in use, as they were last seen. */
  keepLast(worktree: Worktree, source: Git): Promise<void> {
    const wanted = (): string[] => (worktree.isArchived ? [] : savedObjects(worktree.last));
    return this.deps.checkouts.store.keep(worktreeOwner(worktree), source, wanted);
  }

  /** Saves all of a worktree that git can hold. It resolves once that has been read back from the store. */
  async save(copy: WorkingCopy, worktree: Worktree): Promise<SavedWorktree> {
    const { checkouts } = this.deps;
    const checkout = await copy.checkout();
    const { git, storeGit } = checkout;
    const state = await checkout.state(FOR_ARCHIVE);
    const { head, merging, snapshot } = state;
    if (!head)
      throw new MusterError(
        'dirty',
        `${copy.name} is on a branch with no commit, which cannot be archived; commit first.`,
      );
    await saveStagedAsChoices(worktree, checkout, state);
    const { tree: base } = await findMergeBase(worktree, checkout, parentsOf(state));
    const branchTip = await resolve(git, `refs/heads/${worktree.branch}`);
    const commits = await saveCommits(checkout, parentsOf(state));
    const saved = { head, branchTip, merging, snapshot, base, commits };
    await checkouts.store.keep(archiveOwner(worktree), storeGit, () => savedObjects(saved));
    await checkouts.store.verify(
      storeGit,
      [snapshot.tree, ...(snapshot.metadata ? [snapshot.metadata] : []), commits],
      await treeOf(git, head),
    );
    return saved;
  }

  /** For a worktree whose folder is gone: saves its files as they were last seen, and its commits if they still exist. */
  async saveMissing(worktree: Worktree): Promise<SavedWorktree | undefined> {
    const { last } = worktree;
    if (!last) return undefined;
    const source = await this.deps.repositories.find(worktree);
    const hasHead = source && !last.commits && (await resolve(source.git, `${last.head}^{commit}`));
    const saved = hasHead ? { ...last, commits: await saveCommits(source, parentsOf(last)) } : last;
    await this.deps.checkouts.store.keep(archiveOwner(worktree), source?.storeGit, () => savedObjects(saved));
    return saved;
  }

  /** It is safe to repeat. */
  async deleteFolder(worktree: Worktree): Promise<void> {
    const { trash, checkouts, repositories, lifetime } = this.deps;
    const { id, path } = worktree;
    const source = await repositories.find(worktree);
    await removeWorktree(trash, source?.git, path, id);
    checkouts.forget(path);
    if (source)
      await lifetime.inBackground(repositories.withLock(source, () => this.deleteLandedBranch(source, worktree)));
    await checkouts.store.release(worktreeOwner(worktree));
    worktree.update({ isDeleting: undefined });
    await this.deleteIfUnused(worktree);
  }

  /** Whether an archived agent worked in the worktree. One whose record cannot be read counts. */
  hasArchivedAgent(worktree: Worktree): boolean {
    const isInWorktree = ({ record }: ArchivedAgent): boolean => this.worktreeOf(record) === worktree;
    return this.hasUnreadableAgent(worktree) || this.deps.agents.archived.all().some(isInWorktree);
  }

  /** An archived worktree is deleted with the last archive of an agent that worked in it. */
  async deleteIfUnused(worktree: Worktree): Promise<void> {
    const { trash, worktrees, checkouts, repositories } = this.deps;
    if (!worktree.isArchived || this.hasArchivedAgent(worktree)) return;
    // A restore that failed half-way has left a folder.
    if (worktree.isRebuilding)
      await removeWorktree(trash, (await repositories.find(worktree))?.git, worktree.path, worktree.id);
    trash.discard(this.rescueFolder(worktree));
    worktrees.remove(worktree);
    await checkouts.store.release(archiveOwner(worktree));
  }

  /** After a restore, releases the archive's objects, but only once the worktree's own ref holds its files. */
  async release(worktree: Worktree): Promise<void> {
    const { checkouts } = this.deps;
    const checkout = isOwnWorktree(worktree.path, worktree.id) && (await checkouts.find(worktree.path).catch(() => {}));
    if (!checkout) return;
    await this.keepLast(worktree, checkout.storeGit);
    await checkouts.store.release(archiveOwner(worktree));
  }

  private hasUnreadableAgent(worktree: Worktree): boolean {
    return this.deps.worktrees.possibleAgentIds(worktree).some((id) => this.deps.agents.isUnreadable(id));
  }

  /** A branch that Muster made is deleted once the base has all of it, unless it is another worktree's base. */
  private async deleteLandedBranch({ git }: Repository, worktree: Worktree): Promise<void> {
    const { worktrees } = this.deps;
    const [[own], base] = await Promise.all([listBranches(git, worktree.branch), findBase(worktree, git)]);
    const mayBeBaseOfAnother =
      worktrees.hasUnreadable(worktree.workspaceId) ||
      worktrees.all().some((other) => other.base === worktree.branch && other.source === worktree.source);
    if (!worktree.isOwnBranch || !own?.local || own.checkout || mayBeBaseOfAnother || !base) return;
    if (await isAncestor(git, own.local, await tipOf(git, base)))
      await git.run(['branch', '--quiet', '-D', '--', worktree.branch]);
  }
}
