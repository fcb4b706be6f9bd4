import { useEffect, useState } from 'react';
import type { HostEvent } from '../../../shared/contract/events';
import { bridge } from '../../shell/bridge';
import { type Loaded, useLoaded } from '../../ui/use-loaded';

/** A busy team changes many times a second. */
const GATHER_MS = 150;

/** Asks again whenever that part of the team's work, or the key, has changed. */
export function useTeam<Value>(
  part: Extract<HostEvent, { type: 'team' }>['part'],
  key: string,
  load: () => Promise<Value>,
): Loaded<Value> {
  const [changes, setChanges] = useState(0);
  useEffect(() => {
    let timer: number | undefined;
    const unsubscribe = bridge.onEvent((event) => {
      if (event.type !== 'team' || event.part !== part) return;
      timer ??= window.setTimeout(() => {
        timer = undefined;
        setChanges((count) => count + 1);
      }, GATHER_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [part]);
  return useLoaded(`${changes} ${key}`, load);
}
