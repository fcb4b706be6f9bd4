import { Check } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import type { MenuRequest } from './menu-types';

export function MenuPopup({ items, anchor, opener, button, onClose }: MenuRequest & { onClose(): void }): ReactNode {
  const { left, top, width, height } = anchor;
  const hasLeft = useRef(false);
  /** The chosen item runs after the menu has closed and restored the focus, so that it can move the focus itself. */
  const chosen = useRef<() => void>(undefined);
  return (
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      <DropdownMenu.Trigger asChild>
        <span aria-hidden style={{ position: 'fixed', pointerEvents: 'none', left, top, width, height }} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="menu"
          aria-labelledby={button}
          align={button ? 'center' : 'start'}
          collisionPadding={8}
          onInteractOutside={(event) => {
            // A click on the menu's own button closes it through that button's handler.
            if (button && opener?.contains(event.target as Node)) event.preventDefault();
            else hasLeft.current = true;
          }}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (!hasLeft.current && opener instanceof HTMLElement) opener.focus();
            chosen.current?.();
          }}
        >
          {items.map(({ label, hint, shortcut, isChosen, isDisabled, run }) => (
            <DropdownMenu.Item
              key={label}
              className="menu-item row"
              disabled={isDisabled}
              aria-description={hint}
              onSelect={() => {
                chosen.current = run;
              }}
            >
              <span className="grow">
                {label}
                {hint && (
                  <span className="hint dim small" aria-hidden>
                    {hint}
                  </span>
                )}
              </span>
              {isChosen && <Check size={13} aria-label="chosen" />}
              {shortcut && <kbd>{shortcut}</kbd>}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
