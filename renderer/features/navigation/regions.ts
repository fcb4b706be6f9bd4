const REGIONS = '.roster, .pane > .tab-strip, .pane-body, main:not(:has(.pane)), #panel aside, .app > footer';
const STOPS = 'button:enabled, input:enabled, textarea, select, [tabindex="0"]';
/** Where a region is entered, if it has one of these. */
const ENTRANCES = '.xterm-helper-textarea, [data-composer], [aria-current="true"], [aria-selected="true"]';

/** Tab belongs to a terminal's program, so this is the way out of one. */
export function focusNextRegion(): void {
  const regions = [...document.querySelectorAll(REGIONS)];
  const at = regions.findIndex((region) => region.contains(document.activeElement));
  const entrances = [...regions.slice(at + 1), ...regions].flatMap(
    (region) => region.querySelector<HTMLElement>(ENTRANCES) ?? region.querySelector<HTMLElement>(STOPS) ?? [],
  );
  entrances[0]?.focus();
}
