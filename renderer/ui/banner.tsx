import './banner.css';
import type { ReactNode } from 'react';

export function Banner({
  text,
  isError,
  children,
}: {
  text: string;
  isError?: boolean;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="banner row" role={isError ? 'alert' : 'status'}>
      <span className="selectable">{text}</span>
      {children}
    </div>
  );
}
