import { inert } from '../../shared/text';

/** The input that pastes a text and presses Enter. */
export function pasteAndEnter(text: string, isBracketed: boolean): string {
  const lines = inert(text).replaceAll('\n', '\r');
  return isBracketed ? `\x1b[200~${lines}\x1b[201~\r` : `${lines}\r`;
}
