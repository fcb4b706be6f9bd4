import './remove-button.css';
import { type ReactNode, useId, useRef } from 'react';
import { Button } from './button';

interface Props {
  label?: string;
  confirmation?: string;
  run(): unknown;
}

/** Asks for confirmation in a popover below the button, since a dialog cannot open over another. */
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
        <Button variant="button danger" run={confirm}>
          {confirmation}
        </Button>
      </div>
    </>
  );
}
