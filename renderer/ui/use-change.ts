import { useState } from 'react';
import { errorData } from '../../shared/contract/errors';

interface Changing {
  /** Increases after each change. Use it as a key to reload a list. */
  round: number;
  isBusy: boolean;
  error: string | undefined;
  change(work: () => Promise<unknown>): Promise<void>;
}

/** For a dialog that stays open while the user changes its lists. Runs one change at a time. */
export function useChange(): Changing {
  const [state, setState] = useState<Omit<Changing, 'change'>>({ round: 0, isBusy: false, error: undefined });
  const change = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.isBusy) return;
    setState({ ...state, isBusy: true, error: undefined });
    const error = await Promise.try(work).then(
      () => undefined,
      (failure: unknown) => errorData(failure).message,
    );
    setState({ round: state.round + 1, isBusy: false, error });
  };
  return { ...state, change };
}
