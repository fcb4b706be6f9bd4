import type { ReactNode } from 'react';

/** Marks its controls as busy while a change is being made. Unlike `disabled`, it does not move the focus. */
export function Busy({ isBusy, children }: { isBusy: boolean; children: ReactNode }): ReactNode {
  return (
    <fieldset className="busy-area" aria-disabled={isBusy}>
      {children}
    </fieldset>
  );
}
