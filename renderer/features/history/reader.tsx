import '../transcript/transcript.css';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import type { Source } from '../../../shared/contract/history/inputs';
import type { Stretch } from '../../../shared/contract/history/schemas';
import { call } from '../../shell/bridge';
import { mergeRows } from '../../shell/row-pages';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';
import { EntryView } from '../transcript/entry-view';
import { Folds } from '../transcript/fold';
import { OutsideSessionId } from '../transcript/tool-call';

const joined = (earlier: Stretch, later: Stretch): Stretch => ({
  ...later,
  rows: mergeRows(earlier.rows, later.rows),
  from: earlier.rows.length > 0 ? earlier.from : later.from,
  hasEarlier: earlier.hasEarlier,
});

/** Reads the rows around `seq`, or the last rows without it. */
async function readAround(source: Source, seq: number | undefined): Promise<Stretch> {
  if (seq === undefined) return call('history.read', { source });
  const [earlier, later] = await Promise.all([
    call('history.read', { source, before: seq }),
    call('history.read', { source, from: seq }),
  ]);
  return joined(earlier, later);
}

function Rows({ source, seq, first }: { source: Source; seq?: number; first: Stretch }): ReactNode {
  const list = useRef<VirtualizerHandle>(null);
  const [{ stretch, grewAtStart }, setShown] = useState({ stretch: first, grewAtStart: false });
  const [folds] = useState(() => new Map([[`row-${seq}`, true]]));
  useEffect(() => {
    const at = first.rows.findIndex((row) => row.seq === seq);
    list.current?.scrollToIndex(at < 0 ? first.rows.length - 1 : at, { align: at < 0 ? 'end' : 'center' });
  }, [first, seq]);
  const earlier = async (): Promise<void> =>
    setShown({
      stretch: joined(await call('history.read', { source, before: stretch.from }), stretch),
      grewAtStart: true,
    });
  const later = async (): Promise<void> =>
    setShown({
      stretch: joined(stretch, await call('history.read', { source, from: stretch.before })),
      grewAtStart: false,
    });
  return (
    <>
      {stretch.hasEarlier && (
        <Button variant="text-button" run={earlier}>
          Show earlier rows
        </Button>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="entries" tabIndex={0}>
        <Folds value={folds}>
          <OutsideSessionId value={'session' in source ? source.session : undefined}>
            <Virtualizer ref={list} data={stretch.rows} shift={grewAtStart}>
              {(row) => (
                <div key={row.seq} aria-current={row.seq === seq}>
                  <EntryView agentId={'agent' in source ? source.agent : ''} entry={row} />
                </div>
              )}
            </Virtualizer>
          </OutsideSessionId>
        </Folds>
      </div>
      {stretch.hasLater && (
        <Button variant="text-button" run={later}>
          Show later rows
        </Button>
      )}
    </>
  );
}

/** Shows a snapshot of any transcript, scrolled to the row `seq`. Give it a new key for another transcript. */
export function Reader({ source, seq }: { source: Source; seq?: number }): ReactNode {
  const { value, error } = useLoaded('', () => readAround(source, seq));
  return value ? <Rows source={source} seq={seq} first={value} /> : <p className="empty selectable">{error}</p>;
}
