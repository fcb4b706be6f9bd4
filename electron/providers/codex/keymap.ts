// The input that presses a key of the user's `tui.keymap`.
import { lookUp } from '../kit/look-up';
import type { UserConfig } from './user-config';

const ACTIONS = {
  editor: ['global', 'open_external_editor', 'ctrl-g'],
  editQueued: ['chat', 'edit_queued_message', 'shift-left'],
  interrupt: ['chat', 'interrupt_turn', 'esc'],
} as const;

/** Unlike the bare character, this cannot be read as the start of the next key. */
export const ESC = '\x1b[27;1u';

const MODIFIERS: Record<string, number> = { shift: 1, alt: 2, ctrl: 4 };
const FUNCTION_KEYS = [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24];

/** The number and the last character of each key's sequence. Codex reads the kitty protocol's in any terminal. */
const NAMED: Record<string, string> = {
  ...{ up: '1A', down: '1B', right: '1C', left: '1D', end: '1F', home: '1H' },
  ...{ delete: '3~', pageup: '5~', pagedown: '6~' },
  ...{ tab: '9u', enter: '13u', esc: '27u', space: '32u', minus: '45u', backspace: '127u' },
  ...Object.fromEntries(FUNCTION_KEYS.map((code, index) => [`f${index + 1}`, `${code}~`])),
};

function strokeInput(stroke: string): string | undefined {
  const parts = stroke.toLowerCase().split('-');
  const name = parts.filter((part) => !lookUp(MODIFIERS, part)).join('');
  const modifiers = parts.reduce((sum, part) => sum + (lookUp(MODIFIERS, part) ?? 0), 1);
  const code = name.length === 1 ? `${name.charCodeAt(0)}u` : lookUp(NAMED, name);
  return code && `\x1b[${code.slice(0, -1)};${modifiers}${code.at(-1)}`;
}

/** Undefined if the user has unbound the action. */
export function inputFor(action: keyof typeof ACTIONS, { tui }: UserConfig): string | undefined {
  const [context, name, usual] = ACTIONS[action];
  return [tui?.keymap[context]?.[name] ?? usual]
    .flat()
    .map((chord) => String(chord).split(/\s+/).map(strokeInput))
    .find((strokes) => strokes.every(Boolean))
    ?.join('');
}
