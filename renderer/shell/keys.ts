import { type ActionId, chordOf } from '../../shared/contract/desktop/actions';
import { isMac } from './bridge';
import { useHost } from './store';

const LEGENDS: Record<string, string> = {
  Period: '.',
  Comma: ',',
  BracketLeft: '[',
  BracketRight: ']',
  Slash: '/',
  Backslash: '\\',
  Semicolon: ';',
  Quote: "'",
  Backquote: '`',
  Minus: '-',
  Equal: '=',
};
const MAC_SIGNS: Record<string, string> = { Ctrl: '⌃', Alt: '⌥', Shift: '⇧', Cmd: '⌘' };

export const boundChord = (id: ActionId): string => chordOf(id, useHost.getState().preferences.keys, isMac);

export function pressedChord({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyboardEvent): string {
  // A letter is found by its legend, which on some layouts is not its place.
  const name = /^[a-z]$/i.test(key) ? key.toUpperCase() : (LEGENDS[code] ?? code.replace(/^(Key|Digit|Arrow)/, ''));
  return [ctrlKey && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', metaKey && 'Cmd', name].filter(Boolean).join('+');
}

/** In the platform's own notation. */
export function shortcutOf(id: ActionId): string | undefined {
  const chord = boundChord(id);
  return (isMac ? chord.replace(/(\w+)\+/g, (_, name: string) => MAC_SIGNS[name] ?? name) : chord) || undefined;
}
