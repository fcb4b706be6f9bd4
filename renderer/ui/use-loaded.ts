import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { errorData } from '../../shared/contract/errors';

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  /** The key that the value or the error belongs to. They stay until the next key has loaded. */
  key?: string;
}

/** Calls `load` on mount and whenever the key changes. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const ask = useEffectEvent(load);
  const rounds = useRef({ asked: 0, shown: 0 });
  useEffect(() => {
    const round = ++rounds.current.asked;
    // Show results for earlier keys too, in order. Otherwise a key that keeps changing would never show anything.
    const show = (answer: Loaded<Value>): void => {
      if (round < rounds.current.shown) return;
      rounds.current.shown = round;
      setLoaded({ ...answer, key });
    };
    ask().then(
      (value) => show({ value }),
      (error: unknown) => round === rounds.current.asked && show({ error: errorData(error).message }),
    );
  }, [key]);
  return loaded;
}
