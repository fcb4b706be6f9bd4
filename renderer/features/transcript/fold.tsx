import { ChevronDown, ChevronRight } from 'lucide-react';
import { createContext, type ReactNode, use, useState } from 'react';

/** What the user opened or closed. It is kept outside the rows, which are dropped as they scroll away. */
export const Folds = createContext(new Map<string, boolean>());

interface Props {
  id: string;
  summary: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

export function Fold({ id, summary, startsOpen = false, children }: Props): ReactNode {
  const folds = use(Folds);
  const [chosen, setChosen] = useState(folds.get(id));
  const isOpen = chosen ?? startsOpen;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  const toggle = (): void => {
    folds.set(id, !isOpen);
    setChosen(!isOpen);
  };
  return (
    <>
      <button type="button" className="tool row" aria-expanded={isOpen} onClick={toggle}>
        <Chevron size={12} aria-hidden />
        {summary}
      </button>
      {isOpen && children}
    </>
  );
}
