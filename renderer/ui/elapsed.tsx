import { type ReactNode, useEffect, useMemo, useReducer } from 'react';
import { shortDuration } from '../../shared/format/wording';
import { betweenKeys } from './between-keys';

const MINUTE_MS = 60_000;

/** The time since `since`. Renders again each second, and after a minute each minute, in step with other instances. */
export function useElapsed(since: number): number {
  const [ticks, redraw] = useReducer((count: number) => count + 1, 0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a tick moves the clock, since a change at any other render would delay a key
  const elapsed = useMemo(() => Math.max(0, Date.now() - since), [since, ticks]);
  useEffect(() => {
    const step = elapsed < MINUTE_MS ? 1000 : MINUTE_MS;
    const timer = setTimeout(() => betweenKeys(redraw), step - (Date.now() % step));
    return () => clearTimeout(timer);
  });
  return elapsed;
}

export function Elapsed({ since }: { since: number }): ReactNode {
  return <span className="dim small nowrap">{shortDuration(useElapsed(since))}</span>;
}
