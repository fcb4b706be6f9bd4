import { MusterError } from '../../../../shared/contract/errors';
import { getChanges, getFile } from '../../../../shared/contract/review/commands';
import type { Comment } from '../../../../shared/contract/review/schemas';
import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';
import {
  commentMessages,
  markViewed,
  NO_NOTES,
  placeComments,
  type ReviewNotes,
  withComment,
  withoutComments,
  withViewed,
} from '../../review/review-notes';
import type { MessageSender } from '../messaging/message-sender';
import type { Peers } from '../presence/peers';
import type { CallClient } from './call-client';
import type { RemoteHandlers, Target } from './handlers';

/** Reviewing an agent of another host. The diffs come from there, and the user's notes stay here. */
export function reviewHandlers(calls: CallClient, peers: Peers, sender: MessageSender): RemoteHandlers {
  const notesOf = ({ agent }: Target): ReviewNotes => peers.annotationOf(agent.id).review ?? NO_NOTES;

  function saveNotes({ agent }: Target, review: ReviewNotes): null {
    peers.annotate(agent.id, { review });
    return null;
  }

  /** The comments on their current lines. While the agent's host is offline, on the lines where they were written. */
  async function commentsOf(target: Target): Promise<Comment[]> {
    const { comments } = notesOf(target);
    if (comments.length === 0) return [];
    try {
      const { from, to, files } = await calls.forward(target, getChanges, {});
      return await placeComments(comments, {
        files,
        diffOf: ({ path, oldPath }) => calls.forward(target, getFile, { from, to, path, oldPath }),
      });
    } catch {
      return comments;
    }
  }

  return {
    'review.changes': async (input, target) => {
      if (input.scope === 'unreviewed')
        throw new MusterError('unsupported', 'The last review is known only on the host of the agent.');
      const changes = await calls.forward(target, getChanges, input);
      return { ...changes, files: withViewed(notesOf(target), changes.files) };
    },
    'review.markViewed': (file, target) => saveNotes(target, markViewed(notesOf(target), file)),
    'review.comments': (_, target) => commentsOf(target),
    'review.comment': ({ agent: _agent, blob: _blob, ...comment }, target) =>
      saveNotes(target, withComment(notesOf(target), comment)),
    'review.send': async (_, target) => {
      const comments = await commentsOf(target);
      const receipts = [];
      for (const { text, comments: sent } of commentMessages(comments, MAX_TEAM_TEXT_CHARS)) {
        receipts.push(await sender.send(target.actor, target, { text, attachments: [] }));
        saveNotes(target, withoutComments(notesOf(target), sent));
      }
      return { id: '', state: 'queued', ...receipts[0], count: comments.length };
    },
  };
}
