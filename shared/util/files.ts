const IMAGE_TYPES = new Map(
  Object.entries({ png: 'image/png', jpg: 'image/jpeg', jpeg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' }),
);

export const fileName = (path: string): string => path.split(/[\\/]/).at(-1) ?? path;

/** The media type of an image that models and the window both take, by its name. */
export const imageType = (path: string): string | undefined =>
  IMAGE_TYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');

const FILE_PLACE = /(?<![\w/.:@-])(?:file:\/\/)?(\/?(?:[\w@.-]+\/)*[\w@.-]*\.[A-Za-z]\w{0,9}):(\d{1,7})(?::\d+)?/g;

export interface FilePlace {
  path: string;
  line: number;
  /** Where the text names it. */
  start: number;
  end: number;
}

/** Each `file:line` in a text. */
export function filePlaces(text: string): FilePlace[] {
  return [...text.matchAll(FILE_PLACE)].map(({ 0: whole, 1: path = '', 2: line, index }) => ({
    path,
    line: Math.max(1, Number(line)),
    start: index,
    end: index + whole.length,
  }));
}
