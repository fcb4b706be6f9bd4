import { type RefObject, useCallback, useEffect, useRef, useState } from 'react';

const END_SLACK_PX = 24;
/** A click on the scrollbar's track starts scrolling only after the button is released. */
const RELEASE_MS = 200;
const KEY_DIRECTIONS: Record<string, number> = {
  ArrowUp: -1,
  PageUp: -1,
  Home: -1,
  ArrowDown: 1,
  PageDown: 1,
  End: 1,
  ' ': 1,
};

const endRequests = new EventTarget();

/** Takes an agent's transcript back to its end, wherever it is shown. */
export const showEnd = (agentId: string): void => void endRequests.dispatchEvent(new Event(agentId));

interface Following {
  /** The same value as a ref, for code that must not render again when it changes. */
  current: RefObject<boolean>;
  isFollowing: boolean;
  stop(): void;
}

/**
 * Calls `follow` when the user scrolls away from the end or back to it. The virtual list also moves the offset as it
 * measures rows, so the direction is taken from the user's input.
 */
function watchUser(scroller: HTMLElement, follow: (isOn: boolean) => void, options: AddEventListenerOptions): void {
  let lastOffset = scroller.scrollTop;
  let isGoingUp = false;
  /** Until when a drag counts as active: a touch, the scrollbar or a selection. */
  let draggedUntil = 0;
  const distanceToEnd = (): number => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
  // React to the wheel and keys before the offset moves, or text arriving meanwhile would scroll back to the end.
  const go = (direction: number): void => {
    isGoingUp = direction < 0;
    if (isGoingUp && scroller.scrollTop > 0) follow(false);
    if (!isGoingUp && distanceToEnd() <= END_SLACK_PX) follow(true);
  };
  const onScroll = ({ timeStamp }: Event): void => {
    const isDragging = timeStamp < draggedUntil;
    const step = scroller.scrollTop - lastOffset;
    lastOffset = scroller.scrollTop;
    if (isDragging && step < 0 && distanceToEnd() > 1) follow(false);
    else if (step > 0 && (isDragging || !isGoingUp)) go(step);
  };
  const onKeyDown = ({ key, shiftKey }: KeyboardEvent): void => {
    const direction = key === ' ' && shiftKey ? -1 : KEY_DIRECTIONS[key];
    if (direction) go(direction);
  };
  // Tab scrolls to the control that it reaches.
  const onFocusIn = ({ target }: FocusEvent): void => {
    const isTabbedTo = target instanceof Element && target !== scroller && target.matches(':focus-visible');
    if (isTabbedTo && distanceToEnd() > END_SLACK_PX) go(-1);
  };

  scroller.addEventListener('scroll', onScroll, options);
  scroller.addEventListener(
    'wheel',
    ({ deltaX, deltaY }) => Math.abs(deltaY) > Math.abs(deltaX) && go(deltaY),
    options,
  );
  scroller.addEventListener('keydown', onKeyDown, options);
  scroller.addEventListener('focusin', onFocusIn, options);
  scroller.addEventListener('pointerdown', () => (draggedUntil = Number.POSITIVE_INFINITY), options);
  // A touch that starts scrolling cancels its pointer, so touch events are needed too.
  for (const type of ['pointerup', 'touchend', 'touchcancel', 'dragend', 'contextmenu'])
    addEventListener(type, ({ timeStamp }) => (draggedUntil = Math.min(draggedUntil, timeStamp + RELEASE_MS)), options);
}

/** Keeps a scrolling element at its end while it grows or shrinks, until the user scrolls up. */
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
    const keepAtEnd = (): void => {
      if (scroller.scrollHeight <= scroller.clientHeight) follow(true);
      if (current.current) scroller.scrollTop = scroller.scrollHeight;
    };
    const onEndRequest = (): void => {
      follow(true);
      keepAtEnd();
    };
    watchUser(scroller, follow, options);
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
