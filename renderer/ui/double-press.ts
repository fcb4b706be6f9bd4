// Stops the second half of a double click or a double key press from acting, on the same control or on a new one.

/** Longer than the time that a user needs to notice a change and hold back a click or a key. */
export const ARMING_MS = 600;
const DOUBLE_TAP_MS = 350;
const CLEARANCE_PX = 12;
/** Controls that are meant to be pressed in quick succession opt out with this attribute. */
const REPEATING = '[data-repeats]';
const BUTTON = 'button, a, summary, [role="menuitem"], [role="option"]';

/** The last pointer press, until the pointer moves away. */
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
  // Not every browser counts taps in `detail`.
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
    // A second mousedown would take the focus from what the first click opened. In text it selects a word, so allow that.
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
    // A second Enter or Esc in the same field or terminal is intentional.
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
 * Stops the press that opened a dialog from also answering it. The guard on a second Enter restarts when the dialog
 * appears, and the dialog moves down if its main button is under the pointer. Returns a function that ends the guard.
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
