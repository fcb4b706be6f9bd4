// Tells code from strings and comments, well enough for most languages and with no parser.

const DOUBLE = String.raw`"(?:\\.|[^"\\\n])*"`;
const SINGLE = String.raw`'(?:\\.|[^'\\\n])*'`;
/** A quote in a regular expression starts no string. */
const PATTERN = String.raw`\/(?<=(?:[=(,:[!&|?]|return) ?\/)(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,200}\/`;
const HASH_STYLE = new RegExp(`(#.*)|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${DOUBLE}|${SINGLE}`, 'g');
const SLASH_STYLE = new RegExp(
  String.raw`((?<!\\)\/\/.*|(?<![\w\\])\/\*[^]*?(?:\*\/|$))|${PATTERN}|${DOUBLE}|${SINGLE}|\x60(?:\\[^]|[^\x60\\])*\x60`,
  'g',
);

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

/** The text with the inside of each string blanked, and each comment unless it is kept. Every position stays the same. */
export function codeOf(path: string, text: string, { keepsComments = false } = {}): string {
  const style = /\.(pyi?|rb|sh|bats|exs?)$/.test(path) ? HASH_STYLE : SLASH_STYLE;
  return text.replace(style, (match, comment?: string) => {
    if (comment) return keepsComments ? match : blank(match);
    return blank(match).replace(/^ | $/g, '"');
  });
}
