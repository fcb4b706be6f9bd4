// What the TUI's screen shows of its composer.
import type { Screen } from '../../keeper/protocol';

const DIALOG = /^\s*[›>] \d\. |press enter to|enter (select|confirm|continue)/im;
const DIALOG_KEYS = /\benter (to )?(select|confirm|continue)\b/i;
/** The composer's first line, with `!` in shell mode. Earlier prompts start alike, and the rest of a draft is indented. */
const PROMPT = /^[›»!]( |$)/;
const FOLLOW_UPS = /^• (Queued follow-up inputs|Messages to be submitted at end of turn)\s*$/;
const STEERS = /^• Messages to be submitted after next tool call \(/;

export interface Composer {
  hasText: boolean;
  hasImage: boolean;
  /** A list of commands or files is open over it, and takes the keys. */
  hasPopup: boolean;
  /** Queued with Tab. Only the TUI has them. */
  hasFollowUps: boolean;
  /** Sent during a turn, and not in the session yet. */
  hasSteers: boolean;
  isVimInsert: boolean;
}

export const holdsInput = ({ hasText, hasFollowUps, hasSteers }: Composer): boolean =>
  hasText || hasFollowUps || hasSteers;

const promptLine = (lines: string[]): number => lines.findLastIndex((line) => PROMPT.test(line));

/** Matches words that a draft could contain too, so use it only during start-up, when there is no draft. */
export const looksLikeDialog = ({ lines }: Screen): boolean =>
  DIALOG.test(lines.slice(Math.max(0, promptLine(lines))).join('\n'));

/** Undefined while a dialog is in its place. */
export function readComposer({ lines, solidLines }: Screen): Composer | undefined {
  const top = promptLine(lines);
  if (top < 0 || DIALOG_KEYS.test(lines.findLast((line) => line.trim() !== '') ?? '')) return undefined;
  const [first = '', solid = ''] = [lines[top], solidLines[top]];
  const isPlaceholder = first.slice(2).trim() !== '' && solid.slice(2).trim() === '';
  const above = lines.slice(0, top);
  const nearest = above.findLast((line) => line.trim() !== '') ?? '';
  return {
    hasText: !isPlaceholder || first.startsWith('!'),
    hasImage: /\[Image #\d+\]/.test(lines.slice(top).join('\n')),
    hasPopup: nearest.includes('esc close') || (/^› \/\S*\s*$/.test(first) && /^[› ] \/\S+ {2}/.test(nearest)),
    hasFollowUps: above.some((line) => FOLLOW_UPS.test(line)),
    hasSteers: above.some((line) => STEERS.test(line)),
    isVimInsert: lines.slice(top + 1).some((line) => / {2}INSERT\b/.test(line)),
  };
}
