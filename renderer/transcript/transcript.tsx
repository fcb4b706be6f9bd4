import './transcript.css';
import { memo, type ReactNode, useMemo, useRef, useState } from 'react';
import { Virtualizer } from 'virtua';
import { EntryView } from './entry-view';
import { Folds } from './fold';
import { type Entry, hasText, isShown, toEntries } from './rows';
import { LiveOutput } from './tool-call';
import { useFollow } from './use-follow';
import { useTranscript } from './use-transcript';

export const Transcript = memo(function Transcript({ agentId, query }: { agentId: string; query: string }): ReactNode {
  const isFollowing = useRef(true);
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const [transcript, loadEarlier] = useTranscript(agentId, isFollowing);
  const [folds] = useState(() => new Map<string, boolean>());
  useFollow(scroller, isFollowing);
  const { rows, live = [], from, grewAtStart } = transcript ?? {};
  const settled = useMemo(
    () => (query ? (rows ?? []).filter((row) => isShown(row) && hasText(row, query)) : toEntries(rows ?? [])),
    [rows, query],
  );
  const arriving = live.flatMap((text): Entry[] =>
    query || text.kind === 'output' ? [] : [{ kind: 'live', seq: text.key, live: text }],
  );
  const entries = [...settled, ...arriving];

  const showEarlier = (): void => {
    isFollowing.current = false;
    loadEarlier();
  };
  if (entries.length === 0 && from === undefined)
    return (
      <p className="empty entries">
        {transcript && (query ? 'Nothing matches.' : 'What the agent says and does will show here.')}
      </p>
    );
  return (
    <>
      {from !== undefined && (
        <button type="button" className="earlier small" onClick={showEarlier}>
          {query ? 'Earlier history is not searched. Load more' : 'There is earlier history. Load more'}
        </button>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div ref={setScroller} className="entries" tabIndex={0}>
        <Folds value={folds}>
          <LiveOutput value={live}>
            <Virtualizer data={entries} shift={grewAtStart && !query}>
              {(entry) => <EntryView key={entry.seq} agentId={agentId} entry={entry} />}
            </Virtualizer>
          </LiveOutput>
        </Folds>
      </div>
    </>
  );
});
