// Works out what an agent's files come to, from its git status.
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import { counted, excerpt, listed } from '../../../shared/util/text';
import { parentsOf } from '../../git/checkout';
import { type MergeResult, temporaryCommit } from '../../git/merge';
import { treeOf } from '../../git/refs';
import { digest } from '../../platform/digest';
import type { Checks } from '../checks/checks';
import type { GitStatus } from '../git-status/reader';
import type { LastLandings } from '../landing/last-landings';
import { mergeWithBase } from '../worktrees/merge-base';
import type { SetupConfig } from '../worktrees/setup';
import { mayWrite, type WorkingCopy } from '../worktrees/working-copy';
import { flagsOf, gatherEvidence, type RunOptions, type Subject } from './evidence';
import type { Judged } from './state';

interface Deps {
  checks: Checks;
  setup: SetupConfig;
  lastLandings: LastLandings;
}

type Outcome = Pick<Judged, 'verdict' | 'merged'>;

/** A check has to run, and may not. */
export class RunRefused extends MusterError {
  readonly reason: Verdict['reason'];

  constructor(reason: Verdict['reason'], message: string) {
    super('needs-confirmation', message);
    this.reason = reason;
  }
}

export function uncheckedFor(error: unknown): Verdict {
  const { code, message } = errorData(error);
  if (code === 'unconfirmed') {
    const summary = "The workspace's commands are new or have changed, and wait for you to confirm them";
    return { state: 'unchecked', reason: 'unconfirmed', summary, flags: [] };
  }
  const reason = error instanceof RunRefused ? error.reason : 'error';
  return { state: 'unchecked', reason, summary: excerpt(message, 500), flags: [] };
}

/** A reviewer shares the worktree of the agent whose work it is. */
function hasOwnChanges({ agent: { record }, worktree }: WorkingCopy, { files }: GitStatus): boolean {
  return files.length > 0 && (!worktree || worktree.id === record.id || record.kind === 'shell' || mayWrite(record));
}

export const isCommitted = ({ files, unlanded }: GitStatus): boolean => {
  const open = new Set(unlanded.map(({ path }) => path));
  return !files.some(({ path }) => open.has(path));
};

export async function mergedTreeOf(status: GitStatus): Promise<MergeResult> {
  const { checkout, base, tree } = status;
  if (!base || (base.mergeBase.commit === base.tip && !base.mergeBase.strayTips)) return { tree, conflicts: [] };
  return mergeWithBase(checkout.storeGit, await temporaryCommit(checkout.storeGit, tree, parentsOf(status)), base);
}

export class Judge {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** It differs whenever the agent's files or its base do. */
  filesKeyOf(copy: WorkingCopy, status: GitStatus): string {
    const { to, from, base, merge, checkout } = status;
    const landedAt = this.deps.lastLandings.of(copy.agent.record.id)?.at;
    if (!hasOwnChanges(copy, status)) return `unchanged ${landedAt} ${merge?.conflicts.length ?? 0}`;
    const place = copy.worktree ? [base?.name, base?.tip ?? from, checkout.isRebasing] : [from, isCommitted(status)];
    return digest([
      to,
      place,
      merge?.conflicts,
      this.isMerged(copy, status),
      this.deps.checks.ownCommandOf(copy.agent),
    ]);
  }

  /** `before` is the last outcome since the agent's last turn. */
  async judge(copy: WorkingCopy, status: GitStatus, before: Judged | undefined, options: RunOptions): Promise<Outcome> {
    const { checkout, base, to, from, branch = 'detached' } = status;
    const about = { tree: to, base: base?.name };
    const plain = this.withoutRunning(copy, status, before);
    if (plain) return { verdict: { flags: [], ...plain, ...about } };
    const git = checkout.storeGit;
    const [{ tree, conflicts }, baseTree] = await Promise.all([
      mergedTreeOf(status),
      base ? treeOf(git, base.tip) : from,
    ]);
    if (conflicts.length > 0) {
      const summary = `It conflicts with ${base?.name} in ${listed(conflicts, 3)}`;
      return { verdict: { state: 'failing', summary, flags: [], conflicts: conflicts.slice(0, 100), ...about } };
    }
    const target = { tree, heads: base ? [base.tip] : parentsOf(status), branch };
    const verdict = await this.examine({ copy, git, target, baseTree, base: base?.name }, options);
    return { verdict: { ...verdict, ...about }, merged: tree };
  }

  private async examine(subject: Subject, options: RunOptions): Promise<Verdict> {
    const { checks, setup } = this.deps;
    const { agent } = subject.copy;
    try {
      const [command, ...others] = await checks.requiredFor(agent);
      if (command) return await gatherEvidence(checks, subject, [command, ...others], options);
      const [proposal, flags] = await Promise.all([setup.propose(agent.record.workspaceId), flagsOf(subject)]);
      const proposedCheck = proposal?.file.check;
      return { state: 'unchecked', reason: 'no-check', summary: 'The workspace has no check', flags, proposedCheck };
    } catch (error) {
      options.watcher?.signal?.throwIfAborted();
      return { ...uncheckedFor(error), flags: await flagsOf(subject) };
    }
  }

  private isMerged({ worktree }: WorkingCopy, { tree }: GitStatus): boolean {
    return worktree?.pullRequest?.state === 'merged' && worktree.pullRequest.tree === tree;
  }

  private withoutRunning(
    copy: WorkingCopy,
    status: GitStatus,
    before: Judged | undefined,
  ): Omit<Verdict, 'flags'> | undefined {
    const { checkout, merge, submodules, base, head, branch } = status;
    if (merge && merge.conflicts.length > 0) {
      const conflicts = merge.conflicts.map(({ path }) => path).slice(0, 100);
      const summary = `${counted(merge.conflicts.length, 'unresolved conflict')}: ${listed(conflicts, 3)}`;
      return { state: 'incomplete', summary, conflicts };
    }
    if (checkout.isRebasing && (copy.worktree || status.files.length > 0))
      return { state: 'incomplete', summary: 'It is in the middle of a rebase' };
    if (this.isMerged(copy, status))
      return { state: 'landed', summary: `#${copy.worktree?.pullRequest?.number} is merged` };
    if (!hasOwnChanges(copy, status)) return this.withoutChanges(copy, status, before);
    // A later commit says nothing of bad work that the agent had committed itself.
    const staysOpen = before?.isCommitted && ['failing', 'suspect'].includes(before.verdict.state);
    if (!copy.worktree && before?.head && before.head !== head && isCommitted(status) && !staysOpen)
      return { state: 'landed', summary: `It was committed, with ${branch ?? 'HEAD'} at ${head?.slice(0, 7)}` };
    if (!copy.worktree && status.merging.length > 0)
      return { state: 'incomplete', summary: 'A merge is unfinished in its folder' };
    if (copy.worktree?.base && !base)
      return { state: 'unchecked', reason: 'error', summary: `Its base, ${copy.worktree.base}, is gone` };
    const summary = `A check cannot see the uncommitted changes in the submodule ${listed(submodules, 3)}`;
    return submodules.length > 0 ? { state: 'unchecked', reason: 'error', summary } : undefined;
  }

  private withoutChanges(
    { agent }: WorkingCopy,
    { to, base }: GitStatus,
    before: Judged | undefined,
  ): Omit<Verdict, 'flags'> {
    const landing = this.deps.lastLandings.of(agent.record.id);
    if (landing && landing.at >= (agent.record.state.lastTurn?.at ?? 0))
      return {
        state: 'landed',
        summary: `On ${landing.base} as ${landing.commit.slice(0, 7)}`,
        commit: landing.commit,
      };
    // The same files had changes, so the user has taken them into the base some other way.
    if (base && before?.verdict.tree === to && before.verdict.state !== 'unchanged')
      return { state: 'landed', summary: `${base.name} has its changes` };
    return { state: 'unchanged', summary: 'No file changed' };
  }
}
