import { useState } from 'react';
import { errorData } from '../../shared/contract/errors';

interface Submission {
  submit(): Promise<void>;
  isBusy: boolean;
  error: string | undefined;
  clearError(): void;
}

/** For a dialog whose work closes it. If that fails, the dialog stays and can be submitted again. */
export function useSubmit(work: () => Promise<void>): Submission {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const submit = async (): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    try {
      await work();
    } catch (failure) {
      setError(errorData(failure).message);
      setBusy(false);
    }
  };
  return { submit, isBusy, error, clearError: () => setError(undefined) };
}
