import { useEffect, useState } from 'react';
import { ARMING_MS } from '../../ui/double-press';

/** False from when `position` changes until the user has not typed for `ARMING_MS`. */
export function useArmed(position: string): boolean {
  const [armedAt, setArmedAt] = useState<string>();
  useEffect(() => {
    let timer = setTimeout(setArmedAt, ARMING_MS, position);
    const startOver = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
      if (key.length > 1 || ctrlKey || metaKey) return;
      clearTimeout(timer);
      timer = setTimeout(setArmedAt, ARMING_MS, position);
    };
    window.addEventListener('keydown', startOver, true);
    return () => {
      clearTimeout(timer);
      window.removeEventListener('keydown', startOver, true);
    };
  }, [position]);
  return armedAt === position;
}
