import type { Terminal } from '@xterm/xterm';
import { desktop } from '../../shell/bridge';

const MAX_CLIPBOARD_CHARS = 1_000_000;
const COLOUR_OSCS = [4, 10, 11, 12];
const CLIPBOARD_OSC = 52;

/** The keeper answers every query. A second answer from here would reach the program as typed text. */
export function ignoreQueries({ parser }: Terminal): void {
  for (const prefix of ['', '?', '>']) {
    for (const query of [{ final: 'c' }, { final: 'n' }, { intermediates: '$', final: 'p' }]) {
      parser.registerCsiHandler({ prefix, ...query }, () => true);
    }
  }
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  for (const code of COLOUR_OSCS) parser.registerOscHandler(code, (data) => data.includes('?'));
}

/** A program may write to the clipboard, and never read it. */
export function allowClipboardWrites({ parser }: Terminal): void {
  parser.registerOscHandler(CLIPBOARD_OSC, (data) => {
    const encoded = data.slice(data.indexOf(';') + 1);
    if (encoded.length > MAX_CLIPBOARD_CHARS) return true;
    try {
      void desktop('writeClipboard', { text: new TextDecoder().decode(Uint8Array.fromBase64(encoded)) });
    } catch {
      // The data is a request to read the clipboard, or is not base64.
    }
    return true;
  });
}
