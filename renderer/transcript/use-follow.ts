import { type RefObject, useCallback, useEffect, useRef, useState } from 'react';

const END_SLACK_PX = 24;
const UPWARD_KEYS = ['ArrowUp', 'PageUp', 'Home'];

const endRequests = new EventTarget();

/** Takes an agent's transcript back to its end, wherever it is shown. */
export const showEnd = (agentId: string): void => void endRequests.dispatchEvent(new Event(agentId));

interface Following {
  /** For code that does not draw again when it changes. */
  current: RefObject<boolean>;
  isFollowing: boolean;
  stop(): void;
}

/**
 * Keeps a scrolling element at its end while it grows or shrinks, until the user scrolls up. The list moves its own
 * offset as it measures rows, so the offset alone does not say what the user did.
 */
export function useFollow(agentId: string, scroller: HTMLElement | null): Following {
  const current = useRef(true);
  const [isFollowing, setFollowing] = useState(true);
  const follow = useCallback((isOn: boolean): void => {
    current.current = isOn;
    setFollowing(isOn);
  }, []);

  useEffect(() => {
    if (!scroller) return;
    const lifetime = new AbortController();
    const options = { signal: lifetime.signal, passive: true };
    let lastOffset = scroller.scrollTop;
    /** A finger, or the pointer on the scrollbar or in a selection. */
    let isDragging = false;
    const distanceToEnd = (): number => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    const keepAtEnd = (): void => {
      if (scroller.scrollHeight <= scroller.clientHeight) follow(true);
      if (!current.current) return;
      scroller.scrollTop = scroller.scrollHeight;
      lastOffset = scroller.scrollTop;
    };
    const onScroll = (): void => {
      const step = scroller.scrollTop - lastOffset;
      lastOffset = scroller.scrollTop;
      if (step > 0 && distanceToEnd() <= END_SLACK_PX) follow(true);
      else if (step < 0 && isDragging && distanceToEnd() > 1) follow(false);
    };
    // These act before the offset moves, or the next word to arrive would take it back.
    const goUp = (): void => void (scroller.scrollTop > 0 && follow(false));
    const onKeyDown = ({ key, shiftKey }: KeyboardEvent): void => {
      if (UPWARD_KEYS.includes(key) || (key === ' ' && shiftKey)) goUp();
    };
    const onFocusIn = (): void =>
      void (distanceToEnd() > END_SLACK_PX && scroller.matches(':has(:focus-visible)') && goUp());
    const onEndRequest = (): void => {
      follow(true);
      keepAtEnd();
    };

    scroller.addEventListener('scroll', onScroll, options);
    scroller.addEventListener('wheel', ({ deltaX, deltaY }) => -deltaY > Math.abs(deltaX) && goUp(), options);
    scroller.addEventListener('keydown', onKeyDown, options);
    scroller.addEventListener('focusin', onFocusIn, options);
    for (const type of ['mousedown', 'touchstart']) scroller.addEventListener(type, () => (isDragging = true), options);
    for (const type of ['mouseup', 'touchend', 'touchcancel', 'dragend', 'contextmenu'])
      addEventListener(type, () => (isDragging = false), options);
    endRequests.addEventListener(agentId, onEndRequest, options);
    const observer = new ResizeObserver(keepAtEnd);
    for (const element of [scroller, ...scroller.children]) observer.observe(element);
    return () => {
      observer.disconnect();
      lifetime.abort();
    };
  }, [agentId, scroller, follow]);

  return { current, isFollowing, stop: () => follow(false) };
}
