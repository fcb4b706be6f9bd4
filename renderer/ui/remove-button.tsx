import { type ReactNode, useState } from 'react';
import { Button } from './button';

/** Asks once more in its own place, since a dialog cannot open over another. */
export function RemoveButton({ label = 'Remove', run }: { label?: string; run(): unknown }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const press = (): unknown => {
    setAsking(!isAsking);
    return isAsking && run();
  };
  return (
    <Button look={isAsking ? 'button danger' : 'button'} run={press}>
      {isAsking ? `Really ${label.toLowerCase()}` : label}
    </Button>
  );
}
