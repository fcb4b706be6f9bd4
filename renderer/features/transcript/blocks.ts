/** Splits Markdown at blank lines outside code fences, so that only the last block of growing text is parsed again. */
export function blocksOf(markdown: string): string[] {
  const blocks = [''];
  let fence: string | undefined;
  let isAfterBlank = false;
  for (const line of markdown.split(/(?<=\n)/)) {
    // An indented line belongs to the list item above it.
    if (isAfterBlank && !fence && /^\S/.test(line)) blocks.push('');
    blocks[blocks.length - 1] += line;
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    isAfterBlank = line.trim() === '';
  }
  return blocks;
}

/** Limits the number of elements in one row. */
const MAX_PARTS = 200;

/** Splits a text into fenced code, without the fences, and the text around it. An unclosed fence stays text. */
export function splitAtFences(text: string): { text: string; isCode: boolean }[] {
  const parts: { text: string; isCode: boolean }[] = [];
  const addWords = (words: string): void => {
    if (words.trim()) parts.push({ text: words.replace(/^\n+/, '').trimEnd(), isCode: false });
  };
  let taken = 0;
  let opening: RegExpExecArray | undefined;
  for (const fence of text.matchAll(/^(`{3,})(\w*)$/gm)) {
    if (parts.length >= MAX_PARTS) break;
    if (!opening) {
      opening = fence;
    } else if (fence[0] === opening[1]) {
      addWords(text.slice(taken, opening.index));
      parts.push({ text: text.slice(opening.index + opening[0].length + 1, fence.index - 1), isCode: true });
      taken = fence.index + fence[0].length;
      opening = undefined;
    }
  }
  addWords(text.slice(taken));
  return parts;
}
