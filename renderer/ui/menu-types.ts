export interface MenuItem {
  label: string;
  /** A line under the label. */
  hint?: string;
  shortcut?: string;
  isDisabled?: boolean;
  isChosen?: boolean;
  run(): void;
}

export interface MenuRequest {
  items: MenuItem[];
  /** The rectangle that the menu opens beside. */
  anchor: DOMRect;
  /** The element that gets the focus back. */
  opener: Element | null;
  /** The id of its button, if it has one. */
  button?: string;
}
