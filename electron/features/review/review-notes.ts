// What the user has noted while reviewing an agent, here or on another host.
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import {
  type ChangedFile,
  type Changes,
  type Comment,
  commentSchema,
  type FileDiff,
} from '../../../shared/contract/review/schemas';
import { fenced } from '../../../shared/util/text';

const MAX_COMMENTS = 1000;
const OPENING = 'I have reviewed your changes. Please address these comments.';

/** This is a stored format: add to it, or migrate. */
export const reviewNotesSchema = z.object({
  /** Each viewed file's path, and the blob that was viewed. */
  viewed: z.array(z.tuple([z.string(), z.string()])),
  comments: z.array(commentSchema),
  /** The agent's tree at the last review, and the tree that it was compared with then. */
  reviewed: z.string().optional(),
  reviewedBase: z.string().optional(),
});
export type ReviewNotes = z.infer<typeof reviewNotesSchema>;

export const NO_NOTES: ReviewNotes = { viewed: [], comments: [] };

export function withViewed({ viewed }: ReviewNotes, files: ChangedFile[]): Changes['files'] {
  const blobs = new Map(viewed);
  return files.map((file) => ({ ...file, isViewed: blobs.get(file.path) === file.id }));
}

/** A file counts as viewed until it changes again. */
export function markViewed(notes: ReviewNotes, file: { path: string; id: string; isViewed: boolean }): ReviewNotes {
  const others = notes.viewed.filter(([path]) => path !== file.path);
  return { ...notes, viewed: file.isViewed ? [...others, [file.path, file.id]] : others };
}

/** An edited comment keeps its original line and blob, because its current line is worked out from those. */
export function withComment(notes: ReviewNotes, given: Comment): ReviewNotes {
  const others = notes.comments.filter(({ id }) => id !== given.id);
  const comment = { ...(notes.comments.find(({ id }) => id === given.id) ?? given), text: given.text };
  if (others.length >= MAX_COMMENTS)
    throw new MusterError('invalid', 'A review holds at most 1,000 comments; send these first.');
  return { ...notes, comments: [...others, ...(comment.text.trim() ? [comment] : [])] };
}

export const withoutComments = (notes: ReviewNotes, sent: Comment[]): ReviewNotes => ({
  ...notes,
  comments: notes.comments.filter(
    ({ id, text }) => !sent.some((comment) => comment.id === id && comment.text === text),
  ),
});

/** The lines of one side of a diff, by number. */
function linesOf(diff: FileDiff, isOld: boolean): Map<number, string> {
  const lines = new Map<number, string>();
  for (const hunk of diff.kind === 'text' ? diff.hunks : []) {
    let number = isOld ? hunk.oldStart : hunk.newStart;
    for (const line of hunk.lines) {
      const isOnSide = line[0] === (isOld ? '-' : '+');
      if (isOnSide || (line[0] === ' ' && !isOld)) lines.set(number, line.slice(1).replace(/\r$/, ''));
      if (isOnSide || line[0] === ' ') number++;
    }
  }
  return lines;
}

interface CommentPlacer {
  files: ChangedFile[];
  diffOf(file: ChangedFile): Promise<FileDiff>;
  /** The comment's line in the file's current version: `null` if it is gone, undefined if that is unknown. */
  follow?(comment: Comment, file: ChangedFile): Promise<number | null | undefined>;
}

/** Gives each comment its current line number. A comment whose line is not in the diff is marked as an orphan. */
export async function placeComments(comments: Comment[], { files, diffOf, follow }: CommentPlacer): Promise<Comment[]> {
  const diffs = new Map<ChangedFile, Promise<FileDiff>>();
  const place = async (comment: Comment): Promise<Comment> => {
    const file =
      files.find(({ path }) => path === comment.path) ?? files.find(({ oldPath }) => oldPath === comment.path);
    if (!file) return { ...comment, isOrphan: true };
    const diff = diffs.get(file) ?? diffOf(file);
    diffs.set(file, diff);
    const [lines, followed] = [linesOf(await diff, comment.isOld), await follow?.(comment, file)];
    const alike = [...lines].flatMap(([number, text]) => (text.slice(0, 2000) === comment.code ? number : []));
    const [nearest] = alike.sort((a, b) => Math.abs(a - comment.line) - Math.abs(b - comment.line));
    const line = followed === undefined ? nearest : followed;
    return line && lines.has(line) ? { ...comment, path: file.path, line } : { ...comment, isOrphan: true };
  };
  const placed: Comment[] = [];
  for (const comment of comments) placed.push(await place(comment));
  return placed.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
}

/** Packs the comments into as few messages as possible. */
export function commentMessages(comments: Comment[], maxChars: number): { text: string; comments: Comment[] }[] {
  if (comments.length === 0) throw new MusterError('nothing-to-do', 'There are no comments to send.');
  const messages: ReturnType<typeof commentMessages> = [];
  for (const comment of comments) {
    const { path, line, isOld, isOrphan, code, text } = comment;
    const place = isOrphan
      ? `${path} (a line that is no longer among your changes)`
      : `${path}:${line}${isOld ? ' (a line that you removed)' : ''}`;
    const part = `\n\n${place}\n${fenced(code)}\n${text.trim()}`;
    const last = messages.at(-1);
    if (last && last.text.length + part.length <= maxChars)
      Object.assign(last, { text: last.text + part, comments: [...last.comments, comment] });
    else messages.push({ text: OPENING + part, comments: [comment] });
  }
  return messages;
}
