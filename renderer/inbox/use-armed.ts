import { useEffect, useState } from 'react';

/** Longer than it takes to stop a click or a key that was meant for what was there before. */
const ARMING_MS = 600;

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
