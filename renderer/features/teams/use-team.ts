import { useEffect, useState } from 'react';
import type { HostEvent } from '../../../shared/contract/events';
import { onEvent } from '../../shell/host-events';
import { type Loaded, useLoaded } from '../../ui/use-loaded';

/** A busy team changes many times a second. */
const THROTTLE_MS = 150;

/** Loads a value, and reloads it when `key` or that part of the team's data changes. */
export function useTeam<Value>(
  part: HostEvent<'team'>['part'],
  key: string,
  load: () => Promise<Value>,
): Loaded<Value> {
  const [changes, setChanges] = useState(0);
  useEffect(() => {
    let timer: number | undefined;
    const unsubscribe = onEvent('team', (event) => {
      if (event.part !== part) return;
      timer ??= window.setTimeout(() => {
        timer = undefined;
        setChanges((count) => count + 1);
      }, THROTTLE_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [part]);
  return useLoaded(`${changes} ${key}`, load);
}
