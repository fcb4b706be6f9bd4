import { useEffect, useState } from 'react';
import { bridge } from '../../shell/bridge';

/** The share that is indexed while that goes on, and a number that changes whenever more may be found. */
export function useIndexing(): { share?: number; round: number } {
  const [state, setState] = useState<{ share?: number; round: number }>({ round: 0 });
  useEffect(
    () =>
      bridge.onEvent((event) => {
        if (event.type !== 'indexing') return;
        const { doneBytes, totalBytes } = event.indexing;
        const share = doneBytes < totalBytes ? doneBytes / totalBytes : undefined;
        const tenth = (part = 1): number => Math.floor(part * 10);
        setState((before) => ({
          share,
          round: before.round + (share === undefined || tenth(share) !== tenth(before.share) ? 1 : 0),
        }));
      }),
    [],
  );
  return state;
}
