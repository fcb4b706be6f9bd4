import { useState } from 'react';
import { errorData } from '../../shared/contract/errors';

interface Changing {
  /** Counts the changes that were made, for a list to load again. */
  round: number;
  isBusy: boolean;
  error: string | undefined;
  change(work: () => Promise<unknown>): Promise<void>;
}

/** For a dialog that stays open while its lists are changed. It takes one change at a time, which `Busy` shows. */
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
