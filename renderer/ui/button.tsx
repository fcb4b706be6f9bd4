import { type ReactNode, useRef, useState } from 'react';
import { attempt } from './toasts';

interface Props {
  look?: 'button' | 'button primary' | 'button danger' | 'text-button';
  title?: string;
  'aria-label'?: string;
  disabled?: boolean;
  /** A failure is shown to the user. `operationId` names this press to the host. */
  run(operationId: string): unknown;
  children: ReactNode;
}

/** It takes no second press until the work of the first is done. */
export function Button({ look = 'button', run, ...rest }: Props): ReactNode {
  const pressed = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const press = async (): Promise<void> => {
    if (pressed.current) return;
    pressed.current = true;
    setBusy(true);
    await attempt(Promise.try(run, crypto.randomUUID()));
    pressed.current = false;
    setBusy(false);
  };
  return <button type="button" className={look} aria-disabled={isBusy || undefined} onClick={press} {...rest} />;
}
