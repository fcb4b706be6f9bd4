/** Focuses an element after the next render. Returns false if nothing matches. */
export async function focusSoon(selector: string): Promise<boolean> {
  await new Promise(requestAnimationFrame);
  const element = document.querySelector<HTMLElement>(selector);
  element?.focus();
  return element !== null;
}

/** A `ref` that focuses the element when it mounts. */
export const focusOnMount = (field: HTMLElement | null): void => field?.focus();

/** A `ref` that focuses the element when it mounts, unless the user has focused something else. */
export function focusOnMountIfFree(control: HTMLElement | null): void {
  if (document.activeElement === document.body) control?.focus();
}

/** A `ref` that scrolls the element into view when it mounts. */
export const bringIntoView = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: 'nearest' });
