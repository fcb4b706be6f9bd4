import { type RefObject, useEffect, useRef } from 'react';

const END_SLACK_PX = 24;

/** Keeps a scrolling element at its end while it grows or shrinks, until the person scrolls up. */
export function useFollow(scroller: HTMLElement | null, isFollowing: RefObject<boolean>): void {
  const lastOffset = useRef(0);
  useEffect(() => {
    if (!scroller) return;
    // Rows that grow move the end away too, and that is no wish of the person's.
    const onScroll = (): void => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      if (scrollTop + clientHeight >= scrollHeight - END_SLACK_PX) isFollowing.current = true;
      else if (scrollTop < lastOffset.current) isFollowing.current = false;
      lastOffset.current = scrollTop;
    };
    const observer = new ResizeObserver(() => {
      if (!isFollowing.current) return;
      scroller.scrollTop = scroller.scrollHeight;
      lastOffset.current = scroller.scrollTop;
    });
    for (const element of [scroller, ...scroller.children]) observer.observe(element);
    scroller.addEventListener('scroll', onScroll);
    return () => {
      observer.disconnect();
      scroller.removeEventListener('scroll', onScroll);
    };
  }, [scroller, isFollowing]);
}
