import { type ActionId, chordOf } from '../../shared/contract/desktop/actions';
import { isMac } from './bridge';
import { useHost } from './store';

const KEY_NAMES: Record<string, string> = {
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
const MAC_SYMBOLS: Record<string, string> = { Ctrl: '⌃', Alt: '⌥', Shift: '⇧', Cmd: '⌘' };

export const boundChord = (id: ActionId): string => chordOf(id, useHost.getState().preferences.keys, isMac);

export function pressedChord({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyboardEvent): string {
  // Letters go by `key` and not by `code`, since their positions differ between keyboard layouts.
  const name = /^[a-z]$/i.test(key) ? key.toUpperCase() : (KEY_NAMES[code] ?? code.replace(/^(Key|Digit|Arrow)/, ''));
  return [ctrlKey && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', metaKey && 'Cmd', name].filter(Boolean).join('+');
}

/** An action's shortcut, in the platform's notation. */
export function shortcutOf(id: ActionId): string | undefined {
  const chord = boundChord(id);
  return (isMac ? chord.replace(/(\w+)\+/g, (_, name: string) => MAC_SYMBOLS[name] ?? name) : chord) || undefined;
}
