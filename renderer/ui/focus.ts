/** Gives an element the keyboard once what was just asked for has been drawn. False if there is none. */
export async function focusSoon(selector: string): Promise<boolean> {
  await new Promise(requestAnimationFrame);
  const element = document.querySelector<HTMLElement>(selector);
  element?.focus();
  return element !== null;
}

/** The `ref` of a field that opens at the user's request. */
export const takeKeyboard = (field: HTMLElement | null): void => field?.focus();

/** The `ref` of a control that comes late, by when the user may have gone to another. */
export function takeFreeKeyboard(control: HTMLElement | null): void {
  if (document.activeElement === document.body) control?.focus();
}

/** The `ref` of what must be seen as soon as it is drawn. */
export const bringIntoView = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: 'nearest' });
