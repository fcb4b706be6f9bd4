// For a few refreshes after the browser has drawn something, a key waits for the next refresh. While the user types,
// streamed text and clocks are therefore drawn only now and then, and right after a key, when the next key is furthest away.

/** The user has stopped typing after this long without a key. */
const PAUSE_MS = 200;
/** How often they are drawn during typing. */
const DRAW_GAP_MS = 2000;

const waiting: (() => void)[] = [];
/** Set while the user types. */
let pauseTimer: number | undefined;
let drawnAt = 0;

function runWaiting(): void {
  drawnAt = performance.now();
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
  if (performance.now() - drawnAt >= DRAW_GAP_MS) requestAnimationFrame(() => setTimeout(runWaiting));
}

addEventListener('keydown', onKeyDown, { capture: true, passive: true });

/** Runs an update of the page at once or, while the user types, after a later key has been drawn. The order is kept. */
export function betweenKeys(update: () => void): void {
  if (pauseTimer === undefined) update();
  else waiting.push(update);
}
