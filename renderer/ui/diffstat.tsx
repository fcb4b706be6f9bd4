import type { ReactNode } from 'react';

export function Diffstat({ added, removed }: { added?: number; removed?: number }): ReactNode {
  return (
    <span className="small nowrap">
      {added ? <span className="ok">+{added}</span> : null} {removed ? <span className="bad">−{removed}</span> : null}
    </span>
  );
}
