// Keeps a click that was meant for one button from pressing it again, or the one that has taken its place.

const ACTING = '.button, .text-button';
const CLEARANCE_PX = 12;

let lastPress: { x: number; y: number } | undefined;

export function guardButtons(): void {
  const swallow = (event: Event): void => {
    if (!(event.target instanceof Element && event.target.closest(ACTING))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('click', (event) => event.detail > 1 && swallow(event), true);
  addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && swallow(event), true);
  addEventListener('pointerdown', ({ clientX: x, clientY: y }) => (lastPress = { x, y }), true);
  addEventListener(
    'pointermove',
    ({ clientX, clientY }) => {
      if (lastPress && Math.hypot(clientX - lastPress.x, clientY - lastPress.y) > CLEARANCE_PX) lastPress = undefined;
    },
    true,
  );
}

/** Moves a dialog down if its main button appears where the pointer still rests. Returns what ends that. */
export function keepFromPointer(dialog: HTMLElement): () => void {
  const opening = lastPress;
  const observer = new ResizeObserver(() => {
    const box = dialog.querySelector('[type="submit"]')?.getBoundingClientRect();
    if (!box || !opening || opening !== lastPress) return;
    const { x, y } = opening;
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) return;
    dialog.style.marginTop = `${dialog.getBoundingClientRect().top + y - box.top + CLEARANCE_PX}px`;
  });
  observer.observe(dialog);
  return () => observer.disconnect();
}
