// The browser draws one frame per refresh, so a key that comes just after streamed text was drawn waits for the next
// refresh. While the user types, such text is therefore drawn right after a key, when the next key is furthest away.

/** The user has stopped typing after this long without a key. */
const PAUSE_MS = 200;

const waiting: (() => void)[] = [];
/** Set while the user types. */
let pauseTimer: number | undefined;

function runWaiting(): void {
  for (const update of waiting.splice(0)) update();
}

function stopTyping(): void {
  clearTimeout(pauseTimer);
  pauseTimer = undefined;
  runWaiting();
}

function onKeyDown({ key }: KeyboardEvent): void {
  // What Enter or Esc leads to must show at once.
  if (key === 'Enter' || key === 'Escape') return stopTyping();
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(stopTyping, PAUSE_MS);
  requestAnimationFrame(() => setTimeout(runWaiting));
}

addEventListener('keydown', onKeyDown, { capture: true, passive: true });

/** Runs an update of the page at once or, while the user types, after the next key has been drawn. The order is kept. */
export function betweenKeys(update: () => void): void {
  if (pauseTimer === undefined) update();
  else waiting.push(update);
}
