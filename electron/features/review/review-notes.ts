// What the user has noted while reviewing an agent, here or on another host.
import { MusterError } from '../../../shared/contract/errors';
import type { ChangedFile, Changes, Comment, FileDiff } from '../../../shared/contract/review/schemas';
import { fenced } from '../../../shared/util/text';

const MAX_COMMENTS = 1000;
const OPENING = 'I have reviewed your changes. Please address these comments.';

/** Its JSON is a stored format. */
export interface ReviewNotes {
  /** The blob that was viewed, by path. */
  viewed: [path: string, id: string][];
  comments: Comment[];
  /** The tree at the last review, and the one that the agent's work counted from then. */
  reviewed?: string;
  reviewedBase?: string;
}

declare module '../../store/store' {
  interface AgentData {
    review: ReviewNotes;
  }
}

export const NO_NOTES: ReviewNotes = { viewed: [], comments: [] };

export const reviewOwner = (agentId: string): string => `agents/${agentId}/review`;

export const reviewObjects = ({ reviewed, reviewedBase, comments }: ReviewNotes): string[] =>
  [...comments.map(({ blob }) => blob), reviewedBase, reviewed].filter((id) => id !== undefined);

export function withViewed({ viewed }: ReviewNotes, files: ChangedFile[]): Changes['files'] {
  const blobs = new Map(viewed);
  return files.map((file) => ({ ...file, isViewed: blobs.get(file.path) === file.id }));
}

/** It counts as viewed until it changes again. */
export function markViewed(notes: ReviewNotes, file: { path: string; id: string; isViewed: boolean }): ReviewNotes {
  const others = notes.viewed.filter(([path]) => path !== file.path);
  return { ...notes, viewed: file.isViewed ? [...others, [file.path, file.id]] : others };
}

/** A comment that is there already keeps the place where it was made, from which its present one is worked out. */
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
  /** Where its line is in the file's present version, or `null` if it is gone. Nothing if that cannot be told. */
  follow?(comment: Comment, file: ChangedFile): Promise<number | null | undefined>;
}

/** Puts each comment on its line as the changes have it now, and marks those whose line they no longer show. */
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

/** As few messages as hold them all, each with its comments. */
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
