const REGIONS = '.roster, .pane > .tab-strip, .pane-body, main:not(:has(.pane)), #panel aside, .app > footer';
const FOCUSABLE = 'button:enabled, input:enabled, textarea, select, [tabindex="0"]';
/** The elements that get the focus first when their region does. */
const PREFERRED_TARGETS =
  '.xterm-helper-textarea, [data-composer], [data-focus], [aria-current="true"], [aria-selected="true"]';

/** Moves the focus to the next part of the window. A terminal uses Tab itself, so this is the only key that leaves one. */
export function focusNextRegion(): void {
  const regions = [...document.querySelectorAll(REGIONS)];
  const at = regions.findIndex((region) => region.contains(document.activeElement));
  const targets = [...regions.slice(at + 1), ...regions].flatMap(
    (region) =>
      region.querySelector<HTMLElement>(PREFERRED_TARGETS) ?? region.querySelector<HTMLElement>(FOCUSABLE) ?? [],
  );
  targets[0]?.focus();
}
