import { type KeyboardEvent, type RefObject, useLayoutEffect, useRef } from 'react';
import { focusPane } from '../../shell/tabs';

const TEXT_FIELD = 'input:not([type=radio], [type=checkbox])';

/** The stops are the inbox's cards and results. A letter presses the button of the stop that has it as its `data-key`. */
function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
  const { key, target, currentTarget: stop, repeat, ctrlKey, metaKey, altKey } = event;
  // A portal's keys bubble here too.
  if (!(target instanceof Element) || !stop.contains(target) || event.defaultPrevented) return;
  const isTyping = target.matches(TEXT_FIELD);
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  // A key that is held down answers only the request that it was pressed for.
  if (repeat && (key === 'Enter' || (!isTyping && !step && key !== 'Tab'))) event.preventDefault();
  else if (key === 'Escape') focusPane();
  else if (step && !target.matches('input')) {
    event.preventDefault();
    const stops = [...(stop.closest('.inbox, .requests')?.querySelectorAll<HTMLElement>('[data-stop]') ?? [])];
    stops[stops.indexOf(stop) + step]?.focus();
  } else if (/^[a-z]$/i.test(key) && !isTyping && !ctrlKey && !metaKey && !altKey) {
    event.preventDefault();
    stop.focus();
    stop.querySelector<HTMLElement>(`[data-key="${key.toUpperCase()}"]`)?.click();
  }
}

interface StopProps {
  ref: RefObject<HTMLLIElement | null>;
  tabIndex: number;
  'data-stop': boolean;
  onKeyDown: typeof onKeyDown;
  onSubmit(): void;
  onInput(): void;
  onClickCapture(event: { target: EventTarget }): void;
}

/** Makes an element a stop. If it goes while it has the keyboard, the next stop gets it, or else the agent's pane. */
export function useStop(): StopProps {
  const ref = useRef<HTMLLIElement>(null);
  const isSubmitted = useRef(false);
  useLayoutEffect(() => {
    const stop = ref.current;
    return () => {
      if (!stop?.contains(document.activeElement)) return;
      // It was answered elsewhere in the middle of a sentence, whose other letters must answer nothing.
      if (document.activeElement?.matches(TEXT_FIELD) && !isSubmitted.current) return;
      const list = stop.closest('.inbox, .requests');
      // Keys that follow a click are not meant for the inbox.
      const isByKeyboard = stop.matches(':focus-visible, :has(:focus-visible)');
      queueMicrotask(() => {
        const next = isByKeyboard && list?.isConnected && list.querySelector<HTMLElement>('[data-stop]');
        if (next) next.focus();
        else focusPane();
      });
    };
  }, []);
  // A button that is disabled while it has the keyboard drops it.
  const onClickCapture: StopProps['onClickCapture'] = ({ target }) => {
    if (target instanceof Element && target.closest('form button')) ref.current?.focus();
  };
  const noteSubmitted = (value: boolean) => (): void => {
    isSubmitted.current = value;
  };
  const handlers = { onKeyDown, onClickCapture, onSubmit: noteSubmitted(true), onInput: noteSubmitted(false) };
  return { ref, tabIndex: -1, 'data-stop': true, ...handlers };
}
