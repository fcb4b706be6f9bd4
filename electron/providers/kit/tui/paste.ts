import { stripControlChars } from '../../../../shared/util/text';

const asTyped = (text: string): string => stripControlChars(text).replaceAll('\n', '\r');

export const bracketedPaste = (text: string): string => `\x1b[200~${asTyped(text)}\x1b[201~`;

/** The input that pastes a text and presses Enter. */
export const pasteAndEnter = (text: string, isBracketed: boolean): string =>
  `${isBracketed ? bracketedPaste(text) : asTyped(text)}\r`;
