import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import { beginMerge } from '../../git/begin-merge';
import { type Checkout, parentsOf } from '../../git/checkout';
import { isAncestor, listBranches, resolve, tipOf, treeOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { applyRestore, planRestore } from '../../git/restore';
import { encodePath, nulTerminated } from '../../git/run';
import { restoreCommits } from '../../git/saved-commits';
import { forgetWorktree, isOwnWorktree } from '../../git/worktree';
import { ownBranchName } from './plan';
import type { Work } from './work';
import type { SavedWorktree, Worktree } from './worktrees';

/** Its old branch, if that is free and is where it was, or has moved on from there. Otherwise a new one, at `head` if that can be had. */
async function chooseBranch(
  work: Work,
  worktree: Worktree,
  { git }: Repository,
  name: string,
  head: string | undefined,
): Promise<void> {
  const all = await listBranches(git);
  const own = all.find((branch) => branch.name === worktree.branch && branch.local);
  const isFree = own?.local && (own.checkout ?? worktree.path) === worktree.path;
  const isMerging = Boolean(worktree.last?.merging?.length);
  const hasAll = async (tip: string): Promise<boolean> =>
    !head || tip === head || (!isMerging && tip !== worktree.last?.branchTip && (await isAncestor(git, head, tip)));
  if (isFree && own.local && (await hasAll(own.local))) return;
  const base = await work.sources.findBase(worktree, git);
  const branch = own
    ? ownBranchName(
        name,
        all.map((each) => each.name),
      )
    : worktree.branch;
  await git.run(['branch', '--no-track', '--', branch, head ?? own?.local ?? (base ? await tipOf(git, base) : 'HEAD')]);
  work.worktrees.change(worktree, { branch, isOwnBranch: worktree.isOwnBranch || own !== undefined });
}

/** Puts the saved files on what is checked out. Returns those in which they clash with it, and win. */
async function putBack(
  work: Work,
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
    await work.commits.updateSubmodules(checkout, last.head, theirs);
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
  const input = nulTerminated(last.snapshot.overlooked?.map(encodePath) ?? []);
  if (input)
    await git.run(['update-index', '--skip-worktree', '-z', '--stdin'], { input, encoding: 'latin1', expect: [128] });
  return plan.clashes;
}

/**
 * Makes a worktree's folder again from what was last saved of it, and returns what the user should know. The caller
 * clears `isRebuilding`; until then this can be repeated.
 */
export async function rebuild(work: Work, worktree: Worktree, name: string): Promise<string[]> {
  const { checkouts, places, worktrees, sources } = work;
  const { id, path, last } = worktree;
  const source = await sources.of(worktree);
  const isResumed = worktree.isRebuilding && isOwnWorktree(path, id);
  if (!isResumed && (await readdir(path).catch(() => [])).some((entry) => entry !== '.git'))
    throw new MusterError('in-use', `${path} holds files and is no worktree of Muster's; move it away first.`);
  const hasHead = last !== undefined && (await restoreCommits(source, parentsOf(last), last.commits));
  worktrees.change(worktree, { isRebuilding: true });
  await places.inRepository(source, async () => {
    if (!existsSync(path)) await forgetWorktree(source.git, path);
    if (!isResumed) await chooseBranch(work, worktree, source, name, hasHead ? last.head : undefined);
  });
  const notes: string[] = [];
  await places.checkOut(worktree, source, (note) => notes.push(note));
  const checkout = await checkouts.find(path);
  if (!last || !checkout) return notes;
  const clashes = await putBack(work, checkout, worktree, last, hasHead);
  if (!hasHead)
    notes.push(
      'The history that its commits stood on is no longer in the repository, so its changes are back as uncommitted ones.',
    );
  if (clashes.length > 0)
    notes.push(`Its branch has changed since, and the saved version was taken where they clash: ${listed(clashes)}.`);
  return notes;
}
