import { savedState, saveState } from '../../shell/store';
import type { PageLayout } from '../../shell/tabs';
import { useLayout, watchTabs } from '../../shell/tabs';

interface Sizes {
  roster?: number;
  panel?: number;
  /** Percentages, by pane. */
  panes?: Record<string, number>;
}

export const savedSizes = (): Sizes => savedState<Sizes>('sizes');

export function rememberSizes(sizes: Sizes): void {
  const given = Object.entries(sizes).filter(([, size]) => size !== undefined);
  saveState('sizes', { ...savedSizes(), ...Object.fromEntries(given) });
}

export const savedLayout = (): Partial<PageLayout> => savedState<PageLayout>('layout');

/** Opens the saved tabs, and saves the layout whenever it changes. */
export function restoreLayout(): void {
  useLayout.setState(savedLayout());
  watchTabs();
  useLayout.subscribe((layout) => saveState('layout', layout));
}
