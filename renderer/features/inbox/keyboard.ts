import { type KeyboardEvent, type RefObject, useLayoutEffect, useRef } from 'react';
import { focusPane } from '../../shell/tabs';

const TEXT_FIELD = 'textarea, input:not([type=radio], [type=checkbox])';

/** Handles keys in an inbox item, which is a card or a result. A letter clicks the button that has it as its `data-key`. */
function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
  const { key, target, currentTarget: item, repeat, ctrlKey, metaKey, altKey } = event;
  // React also bubbles key events from portals, such as menus.
  if (!(target instanceof Element) || !item.contains(target) || event.defaultPrevented) return;
  const isTyping = target.matches(TEXT_FIELD);
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  // Ignore key repeats, so that a held key cannot answer the next request too.
  if (repeat && (key === 'Enter' || (!isTyping && !step && key !== 'Tab'))) event.preventDefault();
  else if (key === 'Escape') focusPane();
  else if (step && !target.matches('input, textarea')) {
    event.preventDefault();
    const items = [...(item.closest('.inbox, .requests')?.querySelectorAll<HTMLElement>('[data-inbox-item]') ?? [])];
    items[items.indexOf(item) + step]?.focus();
  } else if (/^[a-z]$/i.test(key) && !isTyping && !ctrlKey && !metaKey && !altKey) {
    event.preventDefault();
    item.focus();
    item.querySelector<HTMLElement>(`[data-key="${key.toUpperCase()}"]`)?.click();
  }
}

interface InboxItemProps {
  ref: RefObject<HTMLLIElement | null>;
  tabIndex: number;
  'data-inbox-item': boolean;
  onKeyDown: typeof onKeyDown;
  onSubmit(): void;
  onInput(): void;
  onClickCapture(event: { target: EventTarget }): void;
}

/** Props for an inbox item. If it is removed while focused, the focus moves to the next item, or else to the pane. */
export function useInboxItem(): InboxItemProps {
  const ref = useRef<HTMLLIElement>(null);
  const isSubmitted = useRef(false);
  useLayoutEffect(() => {
    const item = ref.current;
    return () => {
      if (!item?.contains(document.activeElement)) return;
      // It was answered elsewhere while the user was typing. The remaining letters must not answer the next item.
      if (document.activeElement?.matches(TEXT_FIELD) && !isSubmitted.current) return;
      const list = item.closest('.inbox, .requests');
      // After a click, the user does not expect keys to go to the inbox.
      const isByKeyboard = item.matches(':focus-visible, :has(:focus-visible)');
      queueMicrotask(() => {
        const next = isByKeyboard && list?.isConnected && list.querySelector<HTMLElement>('[data-inbox-item]');
        if (next) next.focus();
        else focusPane();
      });
    };
  }, []);
  // A button loses the focus when it is disabled, so move the focus to the item first.
  const onClickCapture: InboxItemProps['onClickCapture'] = ({ target }) => {
    if (target instanceof Element && target.closest('form button')) ref.current?.focus();
  };
  const noteSubmitted = (value: boolean) => (): void => {
    isSubmitted.current = value;
  };
  const handlers = { onKeyDown, onClickCapture, onSubmit: noteSubmitted(true), onInput: noteSubmitted(false) };
  return { ref, tabIndex: -1, 'data-inbox-item': true, ...handlers };
}
