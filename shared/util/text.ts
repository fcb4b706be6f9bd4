const EXCERPT_CHARS = 200;

/** The start of a text as one line, for a roster row or a notice. */
export function excerpt(text: string, maxChars = EXCERPT_CHARS): string {
  const line = text
    .slice(0, maxChars * 10)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}

/** Replaces the control characters that a terminal program would take for a key or a command. */
export function stripControlChars(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, (control) =>
      control < ' ' ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : '\ufffd',
    );
}

export const capitalised = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** A comma-separated list of the first items, and how many more there are. */
export function listed(items: string[], most = 10): string {
  const shown = items.slice(0, most).map((item) => excerpt(item));
  return shown.join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}

/** As a Markdown code block, which nothing in the text can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** The text, or as much of its start as fits, with its lines kept and the cut marked. */
export function clipped(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars).replace(/[\ud800-\udbff]$/, '')}\n… ${text.length - maxChars} more characters were cut`;
}
