import { type ReactNode, useRef, useState } from 'react';
import { attempt } from './toasts';

interface Props {
  variant?: 'button' | 'button primary' | 'button danger' | 'text-button';
  title?: string;
  'aria-label'?: string;
  disabled?: boolean;
  /** Errors are shown to the user. `operationId` is unique to this press, so the host can ignore a repeat. */
  run(operationId: string): unknown;
  children: ReactNode;
}

/** A button that ignores presses until the work of the previous one has finished. */
export function Button({ variant = 'button', run, ...rest }: Props): ReactNode {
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
  return <button type="button" className={variant} aria-disabled={isBusy || undefined} onClick={press} {...rest} />;
}
