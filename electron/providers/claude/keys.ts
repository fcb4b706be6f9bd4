// The keys that Muster presses in Claude's TUI, as the user's keybindings.json has them.
import { join } from 'node:path';
import { z } from 'zod';
import { readJson } from './user-settings';

/** For each action, the context in which Muster needs it, and the keys that Claude gives it. */
const DEFAULTS = {
  'chat:submit': { context: 'Chat', keys: ['enter'] },
  'chat:cancel': { context: 'Chat', keys: ['escape'] },
  'app:interrupt': { context: 'Chat', keys: ['ctrl+c'] },
  'chat:externalEditor': { context: 'Chat', keys: ['ctrl+g', 'ctrl+x ctrl+e'] },
  'chat:stash': { context: 'Chat', keys: ['ctrl+s'] },
  'history:previous': { context: 'Chat', keys: ['up'] },
  'select:cancel': { context: 'Select', keys: ['escape'] },
};
export type Action = keyof typeof DEFAULTS;

const fileSchema = z
  .object({ bindings: z.array(z.object({ context: z.string(), bindings: z.record(z.string(), z.unknown()) })) })
  .catch({ bindings: [] });

const [SHIFT, ALT, CTRL, SUPER] = [1, 2, 4, 8];
const MODIFIERS: Record<string, number> = {
  shift: SHIFT,
  ...{ alt: ALT, opt: ALT, option: ALT, meta: ALT },
  ...{ ctrl: CTRL, control: CTRL },
  ...{ cmd: SUPER, command: SUPER, super: SUPER, win: SUPER },
};
const CODES: Record<string, number> = { enter: 13, return: 13, escape: 27, esc: 27, tab: 9, space: 32, backspace: 127 };
const CURSOR_KEYS: Record<string, string> = { up: 'A', down: 'B', right: 'C', left: 'D', end: 'F', home: 'H' };

/** Claude always reads the kitty keyboard protocol, in which Esc cannot be taken for the start of the next key. */
function encodeStroke(stroke: string): string | undefined {
  const names = stroke.toLowerCase().split('+');
  const key = names.pop() ?? '';
  if (!names.every((name) => name in MODIFIERS)) return undefined;
  const held = names.reduce((sum, name) => sum | (MODIFIERS[name] ?? 0), /^[A-Z]$/.test(stroke) ? SHIFT : 0);
  if (key in CURSOR_KEYS) return `\x1b[${held ? `1;${held + 1}` : ''}${CURSOR_KEYS[key]}`;
  const code = CODES[key] ?? (key.length === 1 ? key.charCodeAt(0) : undefined);
  if (code === undefined) return undefined;
  if (held === CTRL && /^[a-gkln-z]$/.test(key)) return String.fromCharCode(code - 96);
  if (held === 0 && code !== CODES.escape) return String.fromCharCode(code);
  return `\x1b[${code}${held ? `;${held + 1}` : ''}u`;
}

function encode(chord: string): string | undefined {
  const strokes = chord.trim().split(/\s+/).map(encodeStroke);
  return strokes.includes(undefined) ? undefined : strokes.join('');
}

/** The input that performs the action, unless the user has unbound it. Claude reloads the file, so it is read each time. */
export function keyFor(configDir: string, action: Action): string | undefined {
  const { context, keys } = DEFAULTS[action];
  const actions = new Map<string | undefined, unknown>(keys.map((key) => [encode(key), action]));
  for (const block of fileSchema.parse(readJson(join(configDir, 'keybindings.json'))).bindings) {
    if (block.context !== context && block.context !== 'Global') continue;
    for (const [chord, bound] of Object.entries(block.bindings)) actions.set(encode(chord), bound);
  }
  return [...actions].find(([input, bound]) => input !== undefined && bound === action)?.[0];
}
