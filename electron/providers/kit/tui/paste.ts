import { stripControlChars } from '../../../../shared/util/text';

const asTyped = (text: string): string => stripControlChars(text).replaceAll('\n', '\r');

/** No text can end the paste early, or press a key inside it. */
export const bracketedPaste = (text: string): string => `\x1b[200~${asTyped(text)}\x1b[201~`;

/** The input that pastes a text and presses Enter, or the key that the user has bound in its place. */
export const pasteAndEnter = (text: string, isBracketed: boolean, enter = '\r'): string =>
  `${isBracketed ? bracketedPaste(text) : asTyped(text)}${enter}`;
