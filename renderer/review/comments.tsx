import { type ReactNode, useEffect, useState } from 'react';
import type { Comment } from '../../shared/work';
import { call } from '../state/bridge';
import { attempt } from '../state/toasts';
import { Button } from '../ui/button';
import { focusSoon } from '../ui/focus';
import type { Line } from './diff-rows';

const MAX_CODE_CHARS = 2000;

const placeOf = ({ sign, number = 0, oldNumber = 0 }: Line): Pick<Comment, 'line' | 'isOld'> => ({
  line: sign === '-' ? oldNumber : number,
  isOld: sign === '-',
});

export interface Comments {
  all: Comment[];
  on(path: string, line: Line): Comment | undefined;
  start(path: string, line: Line): void;
  change(comment: Comment): void;
  remove(comment: Comment): void;
  send(): Promise<void>;
}

/** Each key is stored as it is typed, so a row can scroll away and the window can close. */
export function useComments(agent: string): Comments {
  const [all, setAll] = useState<Comment[]>([]);
  useEffect(() => void attempt(call('review.comments', { agent }).then(setAll)), [agent]);
  const without = ({ id }: Comment): Comment[] => all.filter((other) => other.id !== id);
  const on: Comments['on'] = (path, line) => {
    const place = placeOf(line);
    return all.find((comment) => comment.path === path && comment.line === place.line && comment.isOld === place.isOld);
  };
  return {
    all: all.filter(({ text }) => text.trim()),
    on,
    start(path, line) {
      const comment = on(path, line) ?? {
        id: crypto.randomUUID(),
        path,
        ...placeOf(line),
        code: line.text.slice(0, MAX_CODE_CHARS),
        text: '',
      };
      setAll([...without(comment), comment]);
      void focusSoon(`[data-comment="${comment.id}"]`);
    },
    change(comment) {
      setAll([...without(comment), comment]);
      void attempt(call('review.comment', { agent, ...comment }));
    },
    remove(comment) {
      setAll(without(comment));
      void attempt(call('review.comment', { agent, ...comment, text: '' }));
    },
    send: () => call('review.send', { agent }).then(() => setAll([])),
  };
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
        <Button look="text-button" run={() => comments.remove(comment)}>
          Delete
        </Button>
      </div>
    )
  );
}
