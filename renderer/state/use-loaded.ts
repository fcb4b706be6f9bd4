import { useEffect, useEffectEvent, useState } from 'react';
import { errorData } from '../../shared/errors';

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  /** The key that the value or the error is for. Until the next has loaded, the last stays. */
  key?: string;
}

/** Asks again whenever the key changes. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const ask = useEffectEvent(load);
  useEffect(() => {
    let isWanted = true;
    ask().then(
      (value) => isWanted && setLoaded({ value, key }),
      (error: unknown) => isWanted && setLoaded({ error: errorData(error).message, key }),
    );
    return () => {
      isWanted = false;
    };
  }, [key]);
  return loaded;
}
