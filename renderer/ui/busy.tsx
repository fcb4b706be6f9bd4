import type { ReactNode } from 'react';

/** Shows that its controls take no change while another is being made. Unlike `disabled`, it leaves the focus alone. */
export function Busy({ isBusy, children }: { isBusy: boolean; children: ReactNode }): ReactNode {
  return (
    <fieldset className="busy-area" aria-disabled={isBusy}>
      {children}
    </fieldset>
  );
}
