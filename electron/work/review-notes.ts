// What the person has noted while reviewing an agent, here or on another host.
import { MusterError } from '../../shared/errors';
import { fenced } from '../../shared/text';
import type { ChangedFile, Changes, Comment } from '../../shared/work';

const MAX_COMMENTS = 40;

/** Its JSON is a stored format. */
export interface ReviewNotes {
  /** The blob that was viewed, by path. */
  viewed: [path: string, id: string][];
  comments: Comment[];
  /** The tree at the last review. */
  reviewed?: string;
}

export const NO_NOTES: ReviewNotes = { viewed: [], comments: [] };

export function withViewed({ viewed }: ReviewNotes, files: ChangedFile[]): Changes['files'] {
  const blobs = new Map(viewed);
  return files.map((file) => ({ ...file, isViewed: blobs.get(file.path) === file.id }));
}

/** It counts as viewed until it changes again. */
export function markViewed(notes: ReviewNotes, file: { path: string; id: string; isViewed: boolean }): ReviewNotes {
  const others = notes.viewed.filter(([path]) => path !== file.path);
  return { ...notes, viewed: file.isViewed ? [...others, [file.path, file.id]] : others };
}

export function withComment(notes: ReviewNotes, comment: Comment): ReviewNotes {
  const others = notes.comments.filter(({ id }) => id !== comment.id);
  if (others.length >= MAX_COMMENTS)
    throw new MusterError('invalid', `A message holds at most ${MAX_COMMENTS} comments; send these first.`);
  const comments = [...others, ...(comment.text.trim() ? [comment] : [])];
  return { ...notes, comments: comments.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line) };
}

export const withoutComments = (notes: ReviewNotes, sent: Comment[]): ReviewNotes => ({
  ...notes,
  comments: notes.comments.filter(({ id }) => !sent.some((comment) => comment.id === id)),
});

export function commentsMessage(comments: Comment[]): string {
  if (comments.length === 0) throw new MusterError('nothing-to-do', 'There are no comments to send.');
  const parts = comments.map(
    ({ path, line, isOld, code, text }) =>
      `${path}:${line}${isOld ? ' (a line that you removed)' : ''}\n${fenced(code)}\n${text.trim()}`,
  );
  return ['I have reviewed your changes. Please address these comments.', ...parts].join('\n\n');
}
