import type { Screen } from '../../keeper/protocol';

const MODE_WORDS: Record<string, string> = {
  'manual mode': 'default',
  'accept edits': 'acceptEdits',
  'plan mode': 'plan',
  'auto mode': 'auto',
  "don't ask": 'dontAsk',
  'bypass permissions': 'bypassPermissions',
};

/** What the TUI shows and sends no signal for. */
export interface ScreenContent {
  /** Absent while a dialog has taken its place. */
  composer?: 'empty' | 'draft';
  /** The draft, if it is a single line that the screen shows as it was typed. */
  plainDraft?: string;
  /** The draft starts with a slash. */
  isCommand?: boolean;
  /** The composer takes a shell command. */
  isShell?: boolean;
  hasStash?: boolean;
  /** Vim's insert mode, which Esc leaves. */
  isInserting?: boolean;
  /** Drawn for a screen reader, with no lines around the composer. */
  isFlat?: boolean;
  permissionMode?: string;
  effort?: string;
  /** The line that announces another attempt at a model call. */
  retry?: string;
  hasDialog: boolean;
  /** The dialog that Claude opens by itself at a usage limit. */
  isLimitMenu?: boolean;
  /** In the folder-trust dialog, the next key on the way to Yes. */
  trustKey?: string;
}

// Replies and the status line are indented, so nothing that they print can match these.
const isRule = (line: string | undefined): boolean => /^─{3}/.test(line ?? '');
const PROMPT = /^[❯>!](\s|$)/;
const MODE = /^\s*(?:-- [A-Z ]+ --\s+)?[⏵⏸]+ ([a-z' ]+?) on\b/m;
const FLAT_MODE = new RegExp(`^(-- [A-Z ]+ --\\s+)?(${Object.keys(MODE_WORDS).join('|')}) on\\b`);
const DIALOG = /enter to (confirm|continue|select)|esc(ape)? to (cancel|exit)|press enter|^\s*❯ \S/im;
const FLAT_DIALOG = /^(Select with numbers|Enter y\/n)|esc to (cancel|exit)$/m;
const FLAT_HINT = /^(ctrl\+\w again to exit|! for shell mode|paste again to expand)/i;

/** `wasFlat` says that an earlier screen of this TUI was drawn for a screen reader. */
export function readScreen(screen: Screen, wasFlat = false): ScreenContent {
  const content = readBox(screen) ?? (screen.lines.some(isRule) && !wasFlat ? undefined : readFlat(screen, wasFlat));
  return content ?? readDialog(screen.lines);
}

function readHints(hints: string): ScreenContent {
  return { hasDialog: false, hasStash: /(draft|›) stashed$/m.test(hints), isInserting: hints.includes('-- INSERT --') };
}

function readBox({ lines, solidLines }: Screen): ScreenContent | undefined {
  const bottom = lines.findLastIndex(isRule);
  if (bottom < 0) return undefined;
  const top = lines.slice(0, bottom).findLastIndex(isRule);
  const footer = lines.slice(bottom + 1).join('\n');
  const hints = readHints(`${lines[top - 1] ?? ''}\n${footer}`);
  if (top < 0 || !PROMPT.test(lines[top + 1] ?? '')) {
    // A long draft scrolls inside the box, or pushes its top off the screen.
    const isIndented = lines.slice(top + 1, bottom).every((line) => /^( {2}|$)/.test(line));
    const isLong = top < 0 ? MODE.test(footer) || PROMPT.test(lines[0] ?? '') : /↑ \d+ more/.test(lines[top] ?? '');
    return isLong && (isIndented || PROMPT.test(lines[0] ?? '')) ? { ...hints, composer: 'draft' } : undefined;
  }

  const inside = (source: string[]): string =>
    source
      .slice(top + 1, bottom)
      .join('\n')
      .slice(2)
      .trimEnd();
  const [typed, text] = [inside(solidLines), inside(lines)];
  const isShell = lines[top + 1]?.startsWith('!');
  // A placeholder is faint, except for the letter under the cursor.
  const isEmpty = (typed === '' || (typed.length === 1 && text.length > 1)) && !isShell;
  const isPlain = !isEmpty && bottom === top + 2 && typed === text && !/\[(Pasted|Image|\.\.\.)/.test(text);
  const spinner = lines.slice(Math.max(0, top - 4), top).findLast((line) => /^[^\s●❯].* · retrying\b/i.test(line));
  return {
    ...hints,
    composer: isEmpty ? 'empty' : 'draft',
    plainDraft: isPlain ? text : undefined,
    isCommand: text.startsWith('/'),
    isShell,
    permissionMode: MODE_WORDS[MODE.exec(footer)?.[1] ?? ''],
    effort: /(\w+) · \/effort$/m.exec(`${lines[top - 1]}\n${footer}`)?.[1],
    retry: spinner?.slice(2).replace(/ · retrying[^·]*/i, ''),
  };
}

/**
 * For a screen reader the hints come first, and the composer is the end of the screen, from a `$` on. A reply could look
 * like a hint there, so the mode and the effort are left to the hooks.
 */
function readFlat({ lines: all }: Screen, wasFlat: boolean): ScreenContent | undefined {
  const lines = all.join('\n').trimEnd().split('\n');
  const first = lines.findLastIndex((line) => FLAT_MODE.test(line) || FLAT_HINT.test(line));
  const prompt = lines.findIndex((line, index) => index > first && /^\$(\s|$)/.test(line));
  const isShell = lines[first]?.startsWith('!');
  const isEmpty = lines.at(-1) === '$' && prompt === lines.length - 1 && !isShell;
  if (!isEmpty && FLAT_DIALOG.test(lines.slice(-3).join('\n'))) return undefined;
  const isTooLong = wasFlat && first < 0 && lines.length === all.length;
  if (!isEmpty && !isShell && !isTooLong && (first < 0 || prompt < 0)) return undefined;
  const hints = readHints(first < 0 ? '' : lines.slice(first, Math.max(prompt, first)).join('\n'));
  const isCommand = /^\$\s+\//.test(lines[prompt] ?? '');
  return { ...hints, composer: isEmpty ? 'empty' : 'draft', isCommand, isShell, isFlat: true };
}

function readDialog(lines: string[]): ScreenContent {
  const all = lines.join('\n');
  return {
    hasDialog: DIALOG.test(all),
    isLimitMenu: /^\W*\d\. .*Stop and wait for limit to reset/m.test(all),
    trustKey: trustKeyOf(lines),
  };
}

function trustKeyOf(lines: string[]): string | undefined {
  const yes = lines.find((line) => /Yes, I trust this (folder|repository)/.test(line));
  if (yes?.startsWith('y.')) return lines.some((line) => /^Enter y\/n: y/.test(line)) ? '\r' : 'y';
  return yes && (yes.includes('❯') ? '\r' : '\x1b[B');
}
