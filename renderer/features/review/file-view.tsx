import '../../ui/prose.css';
import './review.css';
import { type ReactNode, useMemo } from 'react';
import { VList } from 'virtua';
import type { CommandInput } from '../../../shared/contract/command';
import type { FileDiff, Hunk } from '../../../shared/contract/review/schemas';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';
import { diffRows, type Line } from './diff-rows';
import { tokensOf } from './highlight';

const MAX_LINE_CHARS = 2000;
const NOTHING_TO_SHOW = { binary: 'This file is binary.', 'too-large': 'This change is too large to show.' };

interface Handlers {
  isSplit?: boolean;
  onComment?(line: Line): void;
  onRevert?(hunk: Hunk, operationId: string): Promise<unknown>;
  /** What goes under a line. */
  below?(line: Line): ReactNode;
}

function LineView({
  line,
  numbers,
  path,
  onComment,
}: { line?: Line; numbers: (number | undefined)[]; path: string } & Handlers): ReactNode {
  if (!line) return <div className="line none" />;
  const { sign, text, lacksNewline } = line;
  const cut = text.length - MAX_LINE_CHARS;
  const tokens = cut > 0 ? [{ text: text.slice(0, MAX_LINE_CHARS) }] : tokensOf(line, path);
  const label = sign === '-' ? `removed line ${line.oldNumber}` : `line ${line.number}`;
  return (
    <div className="line" data-sign={sign}>
      <button
        type="button"
        className="numbers"
        aria-label={`Comment on ${label}`}
        disabled={!onComment}
        tabIndex={-1}
        onClick={() => onComment?.(line)}
      >
        <span>{numbers[0]}</span>
        {numbers.length > 1 && <span>{numbers[1]}</span>}
        <span>{sign}</span>
      </button>
      <code>
        {tokens.map((token, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line's tokens never move
          <span key={at} className={token.className}>
            {token.text}
          </span>
        ))}
        {cut > 0 && <i className="dim"> … {cut} more characters</i>}
        {lacksNewline && <i className="dim"> (no newline at the end)</i>}
      </code>
    </div>
  );
}

function TextDiff({
  hunks,
  path,
  isSplit = false,
  onComment,
  onRevert,
  below,
}: { hunks: Hunk[]; path: string } & Handlers): ReactNode {
  const rows = useMemo(() => diffRows(hunks, isSplit), [hunks, isSplit]);
  if (rows.length === 0) return <p className="empty">No line has changed.</p>;
  return (
    <VList className="diff" data={rows} role="group" tabIndex={0} aria-label={`Changes to ${path}`}>
      {(row, at) =>
        'hunk' in row ? (
          <div key={at} className="hunk row dim small">
            <span className="grow">From line {row.hunk.newStart}</span>
            {onRevert && (
              <Button variant="text-button" run={(operationId) => onRevert(row.hunk, operationId)}>
                Revert this
              </Button>
            )}
          </div>
        ) : (
          <div key={at}>
            <div className="sides">
              <LineView
                path={path}
                onComment={onComment}
                line={row.sides[0]}
                numbers={isSplit ? [row.sides[0]?.oldNumber] : [row.sides[0]?.oldNumber, row.sides[0]?.number]}
              />
              {isSplit && (
                <LineView path={path} onComment={onComment} line={row.sides[1]} numbers={[row.sides[1]?.number]} />
              )}
            </div>
            {row.sides[0] && below?.(row.sides[0])}
            {row.sides[1] && row.sides[1] !== row.sides[0] && below?.(row.sides[1])}
          </div>
        )
      }
    </VList>
  );
}

function Images({ before, after }: Extract<FileDiff, { kind: 'image' }>): ReactNode {
  return (
    <div className="images row">
      {Object.entries({ Before: before, After: after }).map(
        ([label, url]) =>
          url && (
            <figure key={label}>
              <figcaption className="dim small">{label}</figcaption>
              <img src={url} alt={label} />
            </figure>
          ),
      )}
    </div>
  );
}

/** One file's diff. It reloads when `stamp` changes. Use the path as its React key. */
export function FileView({
  range,
  stamp,
  ...handlers
}: { range: CommandInput<'review.file'>; stamp: string } & Handlers): ReactNode {
  const { value: diff, error, key } = useLoaded(stamp, () => call('review.file', range));
  if (!diff) return error && <p className="empty bad">{error}</p>;
  if (diff.kind === 'image') return <Images {...diff} />;
  if (diff.kind !== 'text') return <p className="empty">{NOTHING_TO_SHOW[diff.kind]}</p>;
  // While a newer diff loads, the hunks on screen are out of date and must not be reverted.
  return (
    <TextDiff
      hunks={diff.hunks}
      path={range.path}
      {...handlers}
      onRevert={key === stamp ? handlers.onRevert : undefined}
    />
  );
}
