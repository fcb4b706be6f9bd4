import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import { beginMerge } from '../../git/begin-merge';
import { type Checkout, parentsOf } from '../../git/checkout';
import type { Checkouts } from '../../git/checkouts';
import { isAncestor, listBranches, resolve, tipOf, treeOf } from '../../git/refs';
import { applyRestore, planRestore } from '../../git/restore';
import { type Git, nulTerminated } from '../../git/run';
import { restoreCommits } from '../../git/saved-commits';
import { forgetWorktree, isOwnWorktree } from '../../git/worktree';
import { encodePath } from '../../platform/path-bytes';
import { findBase } from './base-branches';
import { ownBranchName } from './plan';
import type { WorktreeProvisioner } from './provisioner';
import type { WorkspaceRelocator } from './relocator';
import type { SourceRepositories } from './repositories';
import { updateChangedSubmodules } from './submodules';
import type { SavedWorktree, Worktree } from './worktree';

interface Deps {
  checkouts: Checkouts;
  repositories: SourceRepositories;
  provisioner: WorktreeProvisioner;
  relocator: WorkspaceRelocator;
}

/** Recreates a worktree's folder from what was last saved of it. */
export class WorktreeRebuilder {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Returns notes for the user. The caller clears `isRebuilding`, and until then this is safe to repeat. */
  async rebuild(worktree: Worktree, agentName: string): Promise<string[]> {
    const { checkouts, provisioner, repositories, relocator } = this.deps;
    if (worktree.isArchived && !(await repositories.find(worktree))) await relocator.reassignArchived(worktree);
    const { id, path, last } = worktree;
    const source = await repositories.require(worktree);
    const isResumed = worktree.isRebuilding && isOwnWorktree(path, id);
    if (!isResumed && (await readdir(path).catch(() => [])).some((entry) => entry !== '.git'))
      throw new MusterError('in-use', `${path} contains files and is not a Muster worktree; move it away first.`);
    const hasHead = last !== undefined && (await restoreCommits(source, parentsOf(last), last.commits));
    worktree.update({ isRebuilding: true, hasAgentWork: true });
    await repositories.withLock(source, async () => {
      if (!existsSync(path)) await forgetWorktree(source.git, path);
      if (!isResumed) await this.chooseBranch(worktree, source.git, agentName, hasHead ? last.head : undefined);
    });
    const notes: string[] = [];
    await provisioner.checkOut(worktree, source, (note) => notes.push(note));
    const checkout = await checkouts.find(path);
    if (!last || !checkout) return notes;
    const clashes = await restoreFiles(checkout, worktree, last, hasHead);
    if (!hasHead)
      notes.push(
        'The commits that it was based on are no longer in the repository, so its changes were restored as uncommitted edits.',
      );
    if (clashes.length > 0)
      notes.push(`Its branch has changed since, and the saved version was taken where they clash: ${listed(clashes)}.`);
    return notes;
  }

  /** Keeps the old branch if it is not checked out elsewhere and still has `head`. Otherwise makes one at `head`. */
  private async chooseBranch(worktree: Worktree, git: Git, agentName: string, head: string | undefined): Promise<void> {
    const all = await listBranches(git);
    const own = all.find((branch) => branch.name === worktree.branch && branch.local);
    const isFree = own?.local && (own.checkout ?? worktree.path) === worktree.path;
    const isMerging = Boolean(worktree.last?.merging?.length);
    const hasHead = async (tip: string): Promise<boolean> =>
      !head || tip === head || (!isMerging && tip !== worktree.last?.branchTip && (await isAncestor(git, head, tip)));
    if (isFree && own.local && (await hasHead(own.local))) return;
    const base = await findBase(worktree, git);
    const names = all.map(({ name }) => name);
    const branch = own ? ownBranchName(agentName, names) : worktree.branch;
    await git.run([
      'branch',
      '--no-track',
      '--',
      branch,
      head ?? own?.local ?? (base ? await tipOf(git, base) : 'HEAD'),
    ]);
    worktree.update({ branch, isOwnBranch: worktree.isOwnBranch || own !== undefined });
  }
}

/** Applies the saved changes to what is checked out. Returns the files where they conflict; the saved version wins. */
async function restoreFiles(
  checkout: Checkout,
  worktree: Worktree,
  last: SavedWorktree,
  hasHead: boolean,
): Promise<string[]> {
  const { git } = checkout;
  const [theirs] = last.merging ?? [];
  const isAtHead = (await resolve(git, 'HEAD')) === last.head;
  if (isAtHead && theirs) {
    await beginMerge(checkout, theirs, `Merge ${worktree.base ?? 'the base'} into ${worktree.branch}`);
    await updateChangedSubmodules(checkout, last.head, theirs);
  }
  const tree = hasHead ? await treeOf(git, last.head) : last.base;
  if (!tree)
    throw new MusterError(
      'not-found',
      `The commit ${last.head.slice(0, 7)} that it was saved on is not in ${worktree.source}.`,
    );
  const plan = await planRestore(checkout, {
    from: isAtHead ? await checkout.snapshot() : { tree },
    to: last.snapshot,
  });
  await applyRestore(checkout, plan);
  // These edits were never meant to be committed.
  const input = nulTerminated(last.snapshot.excludedEdits?.map(encodePath) ?? []);
  if (input)
    await git.run(['update-index', '--skip-worktree', '-z', '--stdin'], { input, encoding: 'latin1', expect: [128] });
  return plan.clashes;
}
