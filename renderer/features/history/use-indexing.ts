import { useState } from 'react';
import { useEvent } from '../../shell/host-events';

/** Indexing progress from 0 to 1 while it runs, and a counter that increases whenever a search could find more. */
export function useIndexing(): { progress?: number; round: number } {
  const [state, setState] = useState<{ progress?: number; round: number }>({ round: 0 });
  useEvent('indexing', ({ indexing: { doneBytes, totalBytes } }) => {
    const progress = doneBytes < totalBytes ? doneBytes / totalBytes : undefined;
    const tenth = (part = 1): number => Math.floor(part * 10);
    setState((before) => ({
      progress,
      round: before.round + (progress === undefined || tenth(progress) !== tenth(before.progress) ? 1 : 0),
    }));
  });
  return state;
}
