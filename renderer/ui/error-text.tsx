import type { ReactNode } from 'react';
import { bringIntoView } from './focus';

export function ErrorText({ text }: { text: string | undefined }): ReactNode {
  return (
    text && (
      <p key={text} ref={bringIntoView} className="bad selectable" role="alert">
        {text}
      </p>
    )
  );
}
