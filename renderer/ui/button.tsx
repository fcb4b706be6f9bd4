import type { ReactNode } from 'react';
import { attempt } from '../state/toasts';

interface Props {
  look?: 'button' | 'button primary' | 'button danger' | 'text-button';
  title?: string;
  disabled?: boolean;
  /** A failure is shown to the person. */
  run(): unknown;
  children: ReactNode;
}

export function Button({ look = 'button', run, ...rest }: Props): ReactNode {
  return <button type="button" className={look} onClick={() => attempt(Promise.try(run))} {...rest} />;
}
