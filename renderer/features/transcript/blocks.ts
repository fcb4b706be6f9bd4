/** Splits growing Markdown at blank lines outside code fences. It reads only the lines that are new since the last call. */
export class BlockSplitter {
  /** The length of the complete lines that have been read. */
  private readLength = 0;
  private finished: string[] = [];
  /** Where the last block starts. */
  private start = 0;
  private fence: string | undefined;
  private isAfterBlank = false;
  /** All that the split so far depends on: those lines, and the first character of a block that starts right after them. */
  private prefix = '';

  /** `finished` stays the same array until another block is finished. */
  split(markdown: string): { finished: string[]; growing: string } {
    if (markdown.slice(0, this.prefix.length) !== this.prefix) Object.assign(this, new BlockSplitter());
    let at = this.readLength;
    for (const line of markdown.slice(at).split(/(?<=\n)/)) {
      // An indented line belongs to the list item above it.
      if (this.isAfterBlank && !this.fence && at > this.start && /^\S/.test(line)) {
        this.finished = [...this.finished, markdown.slice(this.start, at)];
        this.start = at;
      }
      if (!line.endsWith('\n')) break;
      const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
      if (mark && (!this.fence || mark.startsWith(this.fence))) this.fence = this.fence ? undefined : mark;
      this.isAfterBlank = line.trim() === '';
      at += line.length;
    }
    this.readLength = at;
    this.prefix = markdown.slice(0, Math.max(at, this.start + 1));
    return { finished: this.finished, growing: markdown.slice(this.start) };
  }
}

/** About how much plain text the browser lays out again when some is appended. */
const CHUNK_CHARS = 2000;

/** Splits plain text after line ends. Appending to the text changes only the last chunk, or adds more. */
export function chunksOf(text: string): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf('\n', start + CHUNK_CHARS) + 1 || text.length;
    chunks.push(text.slice(start, end));
    start = end;
  }
  return chunks;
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
