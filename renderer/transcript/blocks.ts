/** Cuts Markdown at the blank lines outside code fences, so that text which grows is parsed again only at its end. */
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
