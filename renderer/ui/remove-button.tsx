import { type ReactNode, useId, useRef } from 'react';
import { Button } from './button';

interface Props {
  label?: string;
  confirmation?: string;
  run(): unknown;
}

/** Asks once more just below itself, since a dialog cannot open over another. */
export function RemoveButton({
  label = 'Remove',
  confirmation = `Really ${label.toLowerCase()}`,
  run,
}: Props): ReactNode {
  const id = useId();
  const popover = useRef<HTMLDivElement>(null);
  const confirm = (): unknown => {
    popover.current?.hidePopover();
    return run();
  };
  return (
    <>
      <button type="button" className="button" popoverTarget={id}>
        {label}
      </button>
      <div ref={popover} id={id} className="confirmation" popover="auto">
        <Button look="button danger" run={confirm}>
          {confirmation}
        </Button>
      </div>
    </>
  );
}
