import { useEffect, useState } from 'react';
import { ARMING_MS } from '../../ui/double-press';

/** False after `place` has changed, until there has been a moment with no typing. */
export function useArmed(place: string): boolean {
  const [armedAt, setArmedAt] = useState<string>();
  useEffect(() => {
    let timer = setTimeout(setArmedAt, ARMING_MS, place);
    const startOver = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
      if (key.length > 1 || ctrlKey || metaKey) return;
      clearTimeout(timer);
      timer = setTimeout(setArmedAt, ARMING_MS, place);
    };
    window.addEventListener('keydown', startOver, true);
    return () => {
      clearTimeout(timer);
      window.removeEventListener('keydown', startOver, true);
    };
  }, [place]);
  return armedAt === place;
}
