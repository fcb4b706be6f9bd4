import { type ReactNode, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import type { ChangedFile, Changes, Comment } from '../../../shared/contract/review/schemas';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { attempt } from '../../ui/toasts';
import type { Line } from './diff-rows';

const MAX_CODE_CHARS = 2000;

const placeOf = ({ sign, number = 0, oldNumber = 0 }: Line): Pick<Comment, 'line' | 'isOld'> => ({
  line: sign === '-' ? oldNumber : number,
  isOld: sign === '-',
});

export interface Comments {
  all: Comment[];
  /** Comments whose line is not in the displayed changes. */
  orphans: Comment[];
  on(path: string, line: Line): Comment | undefined;
  start(file: ChangedFile, line: Line): void;
  change(comment: Comment): void;
  remove(comment: Comment): void;
  /** Resolves to the number of comments sent. */
  send(): Promise<number>;
}

/** Every keystroke is saved, so nothing is lost when a row scrolls away or the window closes. */
export function useComments(agent: string, { from, to }: Partial<Changes> = {}): Comments {
  const [all, setAll] = useState<Comment[]>([]);
  const touched = useRef(new Set<string>());
  useEffect(() => {
    let isWanted = true;
    touched.current.clear();
    // Take positions from the host, but keep the edits and deletions made here since the request.
    const place = (placed: Comment[]): void =>
      setAll((here) => [
        ...placed.filter(({ id }) => !touched.current.has(id)),
        ...here.flatMap((own) =>
          touched.current.has(own.id) ? { ...(placed.find(({ id }) => id === own.id) ?? own), text: own.text } : [],
        ),
      ]);
    if (to) void attempt(call('review.comments', { agent, from, to }).then((placed) => isWanted && place(placed)));
    return () => {
      isWanted = false;
    };
  }, [agent, from, to]);
  const put = (comment: Comment, isKept = true): void => {
    touched.current.add(comment.id);
    const replaced = (here: Comment[]): Comment[] =>
      here.flatMap((other) => (other.id !== comment.id ? other : isKept ? comment : []));
    setAll((here) => (here.some(({ id }) => id === comment.id) ? replaced(here) : [...here, comment]));
  };
  const store = ({ isOrphan: _, ...comment }: Comment): void =>
    void attempt(call('review.comment', { agent, ...comment }));
  const on: Comments['on'] = (path, line) => {
    const place = placeOf(line);
    return all.find(
      (comment) =>
        !comment.isOrphan && comment.path === path && comment.line === place.line && comment.isOld === place.isOld,
    );
  };
  return {
    all: all.filter(({ text }) => text.trim()),
    orphans: all.filter(({ isOrphan }) => isOrphan),
    on,
    start({ path, id, oldId }, line) {
      const comment = on(path, line) ?? {
        id: crypto.randomUUID(),
        path,
        ...placeOf(line),
        code: line.text.slice(0, MAX_CODE_CHARS),
        text: '',
        blob: line.sign === '-' ? oldId : id,
      };
      // Waiting for the next frame would lose the first keys on a busy machine.
      flushSync(() => put(comment));
      document.querySelector<HTMLElement>(`[data-comment="${comment.id}"]`)?.focus();
    },
    change(comment) {
      put(comment);
      store(comment);
    },
    remove(comment) {
      put(comment, false);
      store({ ...comment, text: '' });
    },
    async send() {
      const { count } = await call('review.send', { agent });
      setAll([]);
      return count;
    },
  };
}

export function OrphanedComments({ comments }: { comments: Comments }): ReactNode {
  const { orphans } = comments;
  return (
    orphans.length > 0 && (
      <section className="orphans" aria-label="Comments without a line">
        <p className="warn small">
          {orphans.length === 1 ? 'The line of this comment is' : 'The lines of these comments are'} not among these
          changes. Unless you delete a comment, it is sent too.
        </p>
        {orphans.map((comment) => (
          <div key={comment.id}>
            <p className="dim small truncate mono">
              {comment.path}: {comment.code}
            </p>
            <CommentBox comment={comment} comments={comments} />
          </div>
        ))}
      </section>
    )
  );
}

export function CommentBox({ comment, comments }: { comment: Comment | undefined; comments: Comments }): ReactNode {
  return (
    comment && (
      <div className="comment row">
        <textarea
          data-comment={comment.id}
          aria-label={`Your comment on line ${comment.line}`}
          placeholder="What should change here?"
          maxLength={20_000}
          value={comment.text}
          onChange={({ target }) => comments.change({ ...comment, text: target.value })}
        />
        <Button variant="text-button" run={() => comments.remove(comment)}>
          Delete
        </Button>
      </div>
    )
  );
}
