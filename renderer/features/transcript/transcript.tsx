import './transcript.css';
import { ArrowDown } from 'lucide-react';
import { memo, type ReactNode, useMemo, useState } from 'react';
import { Virtualizer } from 'virtua';
import { useTranscript } from '../../shell/use-transcript';
import { EntryView } from './entry-view';
import { Folds } from './fold';
import { type Entry, hasText, isShown, toEntries } from './rows';
import { LiveOutput } from './tool-call';
import { showEnd, useFollow } from './use-follow';

export const Transcript = memo(function Transcript({ agentId, query }: { agentId: string; query: string }): ReactNode {
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const following = useFollow(agentId, scroller);
  const [transcript, loadEarlier] = useTranscript(agentId, following.current);
  const [folds] = useState(() => new Map<string, boolean>());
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
    following.stop();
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
      {!following.isFollowing && (
        <div className="to-end">
          <button type="button" className="button row small" onClick={() => showEnd(agentId)}>
            <ArrowDown size={13} aria-hidden /> Jump to the end
          </button>
        </div>
      )}
    </>
  );
});
