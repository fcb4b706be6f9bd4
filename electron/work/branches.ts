import { MusterError } from '../../shared/errors';
import { excerpt, listed } from '../../shared/text';
import type { Supervisor } from '../agents/supervisor';
import type { Checkout } from '../workspaces/git/checkout';
import { commit, conflictError, treeOf } from '../workspaces/git/commits';
import { changedEntries, type Entry } from '../workspaces/git/diff';
import { conflictLines, mergeCommits } from '../workspaces/git/merge';
import { fetchBranch, headBranch, isAncestor, resolve, tipOf } from '../workspaces/git/refs';
import { type Git, readable } from '../workspaces/git/run';
import { listIndex } from '../workspaces/git/seed';
import type { Snapshot } from '../workspaces/git/snapshot';
import { isIgnored, overwritten, statusLines } from '../workspaces/git/unsaved';
import type { Work } from './work';
import type { Worktree } from './worktrees';

const SUBJECT_CHARS = 72;

/** An agent's work as one commit, which no ref points to yet. */
export interface Sealed {
  worktree: Worktree;
  checkout: Checkout;
  snapshot: Snapshot;
  /** The one that is checked out, which the agent may have switched to. */
  branch: string;
  head: string;
  tip: string;
  /** The paths whose edits the commit lacks. */
  leftOut: string[];
}

/** What puts back the files that are marked `skip-worktree` or `assume-unchanged`, which no commit should take in. */
async function overlookedEdits(git: Git, tree: string, head: string): Promise<Entry[]> {
  const overlooked = new Set((await listIndex(git, { encoding: 'latin1' })).overlooked);
  return overlooked.size > 0 ? (await changedEntries(git, tree, head)).filter(({ path }) => overlooked.has(path)) : [];
}

/** Commits for an agent, whose sandbox may keep it out of `.git`, and brings its base's commits into its branch. */
export class Branches {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** The first line of its task. */
  message({ record }: Supervisor): string {
    const task = this.work.store.transcripts.history(record.id).findLast((text) => !/^\s*[/!]/.test(text));
    return excerpt(task?.trim().split('\n')[0] ?? '', SUBJECT_CHARS).replace(/\.$/, '') || `Work of ${record.name}`;
  }

  requireWorktree({ record }: Supervisor): Worktree {
    const worktree = this.work.worktrees.around(record.cwd);
    if (!worktree)
      throw new MusterError(
        'unsupported',
        `${record.name} works in place, so its changes are in ${record.cwd} already.`,
      );
    return worktree;
  }

  requireQuiet(agent: Supervisor): void {
    const busy = this.work.survey
      .neighbours(agent)
      .find((other) => other.isBusy && this.work.sharing.mayWrite(other.record));
    if (busy)
      throw new MusterError('in-use', `${busy.record.name} is in the middle of a turn; wait for it, or interrupt it.`);
  }

  async seal(agent: Supervisor, message = this.message(agent)): Promise<Sealed> {
    const worktree = this.requireWorktree(agent);
    const checkout = await this.work.requireCheckout(agent);
    const { git } = checkout;
    const { name } = agent.record;
    this.requireQuiet(agent);
    if (checkout.isRebasing)
      throw new MusterError('in-use', `${name} is in the middle of a rebase; have it finish or abort that first.`);
    const [snapshot, head = '', merging] = await Promise.all([
      checkout.snapshot(),
      resolve(git, 'HEAD'),
      checkout.mergeHeads(),
    ]);
    const branch = (await headBranch(git)) ?? worktree.branch;
    const own = branch === worktree.branch ? undefined : await resolve(git, `refs/heads/${worktree.branch}`);
    if (own && !(await isAncestor(git, own, head)))
      throw new MusterError(
        'dirty',
        `${name} has switched to ${branch}, which lacks commits of ${worktree.branch}; have it switch back, or merge them.`,
      );
    const withheld = await overlookedEdits(git, snapshot.tree, head);
    const tree = withheld.length > 0 ? await checkout.treeWith(snapshot.tree, withheld) : snapshot.tree;
    const unmerged = await git.fields(['diff-files', '--name-only', '--diff-filter=U', '-z']);
    const marked: string[] = [];
    for (const path of new Set([...(worktree.conflicts ?? []), ...unmerged]))
      if ((await conflictLines(git, { tree, conflicts: [] }, path)).length > 0) marked.push(path);
    if (marked.length > 0) throw new MusterError('dirty', `${name} still has conflict markers in ${listed(marked)}.`);
    const isCommitted = merging.length === 0 && tree === (await treeOf(git, head));
    const text = merging.length > 0 ? `Merge ${worktree.base ?? 'the base'} into ${branch}` : message;
    return {
      worktree,
      checkout,
      snapshot,
      branch,
      head,
      leftOut: [...(snapshot.leftOut ?? []), ...withheld.map(({ path }) => readable(path))],
      tip: isCommitted ? head : await commit(git, tree, [head, ...merging], text),
    };
  }

  /** Moves the agent's branch to the sealed commit. Its files stay as they are. */
  async adopt({ checkout, head, tip }: Sealed): Promise<void> {
    const { git } = checkout;
    if (tip === head) return;
    await checkout.inTurn(async () => {
      await git.run(['update-ref', '-m', 'commit: by Muster', 'HEAD', tip, head]);
      await git.run(['reset', '--quiet', '--no-recurse-submodules']);
    });
  }

  /** Git takes ignored files for expendable, and writes over them without a word. */
  async requireIgnoredSpared({ checkout: { git }, tip }: Sealed, base: string, tree: string): Promise<void> {
    const paths = await overwritten(git, (await statusLines(git)).filter(isIgnored), tip, tree);
    if (paths.length > 0)
      throw new MusterError(
        'dirty',
        `${base} would overwrite the ignored ${listed(paths)} in ${git.cwd}; move that away, and update the agent.`,
      );
  }

  update(agent: Supervisor, handBack: boolean): Promise<{ conflicts: string[] }> {
    const { name } = agent.record;
    const updating = this.work.checkpoints.inTurn(agent, async () => {
      const { base } = this.requireWorktree(agent);
      if (!base) throw new MusterError('unsupported', `${name} started from a detached HEAD, so it has no base.`);
      const { git } = await this.work.requireCheckout(agent);
      const baseTip = await tipOf(git, await fetchBranch(git, base));
      const sealed = await this.seal(agent);
      if (await isAncestor(git, baseTip, sealed.tip))
        throw new MusterError('nothing-to-do', `${name} has all of ${base} already.`);
      const { tree, conflicts } = await mergeCommits(git, sealed.tip, baseTip);
      if (conflicts.length > 0 && !handBack) throw conflictError(name, base, conflicts);
      await this.requireIgnoredSpared(sealed, base, tree);

      await this.adopt(sealed);
      const flags = [
        '--ff',
        '--quiet',
        '--commit',
        '--no-squash',
        '--no-autostash',
        '--no-overwrite-ignore',
        '--no-rerere-autoupdate',
      ];
      const merge = [
        '-c',
        'submodule.recurse=false',
        'merge',
        ...flags,
        '-m',
        `Merge ${base} into ${sealed.branch}`,
        baseTip,
      ];
      await sealed.checkout.inTurn(() => git.run(merge, { expect: conflicts.length > 0 ? [1] : [] }));
      if (conflicts.length === 0)
        this.work.report(
          agent,
          `Its work was committed, and ${base} was merged in.`,
          `Your work was committed, and ${base} was merged into your branch, so files may have changed.`,
        );
      else
        this.work.worktrees.change(sealed.worktree, {
          conflicts: [...new Set([...(sealed.worktree.conflicts ?? []), ...conflicts])],
        });
      return { base, conflicts };
    });
    return updating.then(async ({ base, conflicts }) => {
      await this.work.survey.now([agent]);
      if (conflicts.length > 0 && !agent.provider.isPersonal)
        await this.work.tell(
          agent,
          `I have committed your work and merged ${base} into it, which conflicts in ${listed(conflicts, 50)}. Resolve the conflicts in those files, keeping what both sides meant, and remove the markers. You need not stage or commit: that is done when your work lands.`,
        );
      return { conflicts };
    });
  }
}
