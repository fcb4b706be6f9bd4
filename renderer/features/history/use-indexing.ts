import { useState } from 'react';
import { useEvent } from '../../shell/host-events';

/** Indexing progress from 0 to 1 while it runs, and a counter that increases whenever a search could find more. */
export function useIndexing(): { share?: number; round: number } {
  const [state, setState] = useState<{ share?: number; round: number }>({ round: 0 });
  useEvent('indexing', ({ indexing: { doneBytes, totalBytes } }) => {
    const share = doneBytes < totalBytes ? doneBytes / totalBytes : undefined;
    const tenth = (part = 1): number => Math.floor(part * 10);
    setState((before) => ({
      share,
      round: before.round + (share === undefined || tenth(share) !== tenth(before.share) ? 1 : 0),
    }));
  });
  return state;
}
