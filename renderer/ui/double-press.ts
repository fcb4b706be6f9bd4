// Keeps a press that was meant for one control from pressing it again, or whatever has taken its place.

/** Longer than it takes to stop a click or a key that was meant for what was there before. */
export const ARMING_MS = 600;
const DOUBLE_TAP_MS = 350;
const CLEARANCE_PX = 12;
/** Every control is guarded, except one that is meant to be pressed in quick succession and says so. */
const REPEATING = '[data-repeats]';
const BUTTON = 'button, a, summary, [role="menuitem"], [role="option"]';

/** Where the pointer went down, for as long as it rests there. */
let lastPress: PointerEvent | undefined;
/** The last Enter, Space or Esc, until the user does anything else. */
let lastKey: { key: string; target: EventTarget | null; at: number } | undefined;

const isIn = ({ target }: Event, selector: string): boolean =>
  target instanceof Element && target.closest(selector) !== null;

const isNear = (a: PointerEvent, b: PointerEvent): boolean =>
  Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) <= CLEARANCE_PX;

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function guardClicks(): void {
  // Not every browser counts taps as it counts clicks.
  let isSecondTap = false;
  let first: MouseEvent | undefined;
  const isSecond = ({ detail }: MouseEvent): boolean =>
    detail > (isSecondTap ? 0 : 1) && !(first && isIn(first, REPEATING));
  const onPointerDown = (event: PointerEvent): void => {
    isSecondTap =
      event.pointerType === 'touch' &&
      lastPress !== undefined &&
      event.timeStamp - lastPress.timeStamp < DOUBLE_TAP_MS &&
      isNear(event, lastPress);
    lastPress = event;
    lastKey = undefined;
  };
  const onPointerMove = (event: PointerEvent): void => {
    if (lastPress && !isNear(event, lastPress)) lastPress = undefined;
  };
  const onMouseDown = (event: MouseEvent): void => {
    if (!isSecond(event)) first = event;
    // It would take the keyboard from what the first click opened. In text it selects a word, and is left alone.
    else if (first && isIn(first, BUTTON)) swallow(event);
  };
  addEventListener('pointerdown', onPointerDown, true);
  addEventListener('pointermove', onPointerMove, true);
  addEventListener('mousedown', onMouseDown, true);
  for (const type of ['click', 'auxclick'] as const)
    addEventListener(type, (event) => isSecond(event) && swallow(event), true);
}

function guardKeys(): void {
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, target, timeStamp, repeat } = event;
    const pressesButton = (key === 'Enter' || key === ' ') && isIn(event, BUTTON);
    const acts = (pressesButton || key === 'Enter' || key === 'Escape') && !isIn(event, REPEATING);
    const isSecond = lastKey?.key === key && (repeat || timeStamp - lastKey.at < ARMING_MS);
    // In one and the same field or terminal, a second Enter or Esc is meant.
    if (acts && isSecond && (pressesButton || target !== lastKey?.target)) swallow(event);
    else lastKey = acts ? { key, target, at: timeStamp } : undefined;
  };
  addEventListener('keydown', onKeyDown, true);
  addEventListener('input', () => (lastKey = undefined), true);
}

export function guardPresses(): void {
  guardClicks();
  guardKeys();
}

/**
 * Keeps the press that opened a dialog from answering it: a second Enter waits however late the dialog has come, and
 * the dialog moves down if its main button appears where the pointer still rests. Returns what ends that.
 */
export function guardDialog(dialog: HTMLElement): () => void {
  if (lastKey) lastKey.at = performance.now();
  const opening = lastPress;
  const observer = new ResizeObserver(() => {
    const box = dialog.querySelector('[type="submit"]')?.getBoundingClientRect();
    if (!box || !opening || opening !== lastPress) return;
    const { clientX: x, clientY: y } = opening;
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) return;
    dialog.style.marginTop = `${dialog.getBoundingClientRect().top + y - box.top + CLEARANCE_PX}px`;
  });
  observer.observe(dialog);
  return () => observer.disconnect();
}
