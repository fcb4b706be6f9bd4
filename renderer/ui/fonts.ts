/** Await this before rendering. Otherwise a terminal measures the wrong cell size, and the page is laid out twice. */
export const loadFont = (font: 'Inter' | 'JetBrains Mono'): Promise<unknown> =>
  document.fonts.load(`1em "${font} Variable"`);
