import type { KeyboardEvent } from 'react';

/** Up and Down go through the lines, from the first that has changed. Esc goes from a comment back to its line. */
export function moveAmongLines(event: KeyboardEvent<HTMLElement>): void {
  const { currentTarget: review, key } = event;
  const target = event.target as HTMLElement;
  if (key === 'Escape') target.closest('.comment')?.parentElement?.querySelector<HTMLElement>('.numbers')?.focus();
  const by = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!by || !(target === review || target.matches('.diff, .numbers'))) return;
  event.preventDefault();
  const lines = [...review.querySelectorAll<HTMLElement>('.numbers')];
  const at = lines.indexOf(target);
  const next = at < 0 ? lines.find((line) => line.matches(':not([data-sign=" "]) > *')) : lines[at + by];
  next?.focus();
}
