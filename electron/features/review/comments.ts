import { randomUUID } from 'node:crypto';
import type { CommandResults } from '../../../shared/contract/command';
import { MAX_MESSAGE_CHARS } from '../../../shared/contract/limits';
import type { Comment } from '../../../shared/contract/review/schemas';
import type { Lifetime } from '../../core/lifetime';
import { changedFiles, fileDiff, followLine, isAbsent } from '../../git/diff';
import type { Leases } from '../../jobs/leases';
import type { GitStatusTracker } from '../git-status/tracker';
import { sendAsUser } from '../worktrees/messages';
import type { WorkingCopy } from '../worktrees/working-copy';
import { commentMessages, placeComments, withComment, withoutComments } from './review-notes';
import type { StoredReviewNotes } from './stored-notes';

interface Deps {
  lifetime: Lifetime;
  leases: Leases;
  gitStatus: GitStatusTracker;
  notes: StoredReviewNotes;
}

/** The user's comments on an agent's changes, until they are sent to it. */
export class ReviewComments {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Each comment has its line number in the diff between two trees. By default that is all of the agent's changes. */
  async list(copy: WorkingCopy, range: { from?: string; to?: string } = {}): Promise<Comment[]> {
    const { notes, gitStatus } = this.deps;
    const { agent } = copy;
    if (notes.of(agent).comments.length === 0) return [];
    const { storeGit: git } = await copy.checkout();
    const { from, to } = range.from && range.to ? { from: range.from, to: range.to } : await gitStatus.read(agent);
    return placeComments(notes.of(agent).comments, {
      files: await changedFiles(git, from, to),
      diffOf: ({ path, oldPath }) => fileDiff(git, { from, to, path, oldPath }),
      follow: async ({ blob, line, isOld }, { id, oldId }) => {
        const present = isOld ? oldId : id;
        if (!blob) return undefined;
        if (blob === present || isAbsent(present)) return blob === present ? line : null;
        return followLine(git, blob, present, line).then(
          (found) => found ?? null,
          () => undefined,
        );
      },
    });
  }

  save(copy: WorkingCopy, comment: Comment): void {
    const { notes, lifetime } = this.deps;
    const { agent } = copy;
    const isNewBlob = !notes.of(agent).comments.some(({ blob }) => blob === comment.blob);
    notes.update(agent, (before) => withComment(before, comment));
    if (!isNewBlob || !comment.blob) return;
    void lifetime.inBackground(copy.checkout().then(({ storeGit }) => notes.keepObjects(agent.record.id, storeGit)));
  }

  send(copy: WorkingCopy, operationId: string = randomUUID()): Promise<CommandResults['review.send']> {
    const { leases, notes } = this.deps;
    const { agent } = copy;
    return leases.hold([`comments on ${agent.record.id}`], 'the comments', async () => {
      const comments = await this.list(copy);
      const receipts = [];
      for (const message of commentMessages(comments, MAX_MESSAGE_CHARS)) {
        receipts.push(await sendAsUser(agent, message.text, `${operationId} ${receipts.length}`));
        notes.update(agent, (before) => withoutComments(before, message.comments));
      }
      return { id: '', state: 'queued', ...receipts[0], count: comments.length };
    });
  }
}
