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
export interface Shown {
  /** Absent while a dialog has taken its place. */
  composer?: 'empty' | 'draft';
  draft?: string;
  permissionMode?: string;
  effort?: string;
  /** The line that announces another attempt at a model call. */
  retry?: string;
  hasDialog: boolean;
  /** In the folder-trust dialog, which answer is selected. */
  trust?: 'yes' | 'no';
}

// Replies are indented, so nothing that an agent prints can pass for these.
const isRule = (line: string | undefined): boolean => /^─{3}/.test(line ?? '');
const PROMPT = /^[❯>!](\s|$)/;

export function readScreen({ lines, solidLines }: Screen): Shown {
  const bottom = lines.findLastIndex(isRule);
  const top = lines.slice(0, Math.max(bottom, 0)).findLastIndex(isRule);
  if (top < 0 || !PROMPT.test(lines[top + 1] ?? '')) {
    const all = lines.join('\n');
    const yes = lines.find((line) => /Yes, I trust this (folder|repository)/.test(line));
    const hasDialog = /enter to (confirm|continue|select)|esc to (cancel|exit)|press enter|^\s*❯ \S/im.test(all);
    return { hasDialog, trust: yes === undefined ? undefined : yes.includes('❯') ? 'yes' : 'no' };
  }

  const inside = (source: string[]): string =>
    source
      .slice(top + 1, bottom)
      .join('\n')
      .slice(2);
  const typed = inside(solidLines).trimEnd();
  // A placeholder is faint, but for the letter under the cursor.
  const isPlaceholder = typed.length === 1 && inside(lines).trimEnd().length > 1;
  const isEmpty = (typed === '' || isPlaceholder) && !lines[top + 1]?.startsWith('!');
  const footer = lines.slice(bottom + 1).join('\n');
  const spinner = lines.slice(Math.max(0, top - 4), top).findLast((line) => /^[^\s●❯].* · retrying\b/i.test(line));
  return {
    composer: isEmpty ? 'empty' : 'draft',
    draft: isEmpty ? undefined : typed.replaceAll('\n  ', '\n'),
    permissionMode: MODE_WORDS[/^\s*[⏵⏸]+ ([a-z' ]+?) on\b/m.exec(footer)?.[1] ?? ''],
    effort: /(\w+) · \/effort$/m.exec(`${lines[top - 1]}\n${footer}`)?.[1],
    retry: spinner?.slice(2).replace(/ · retrying[^·]*/i, ''),
    hasDialog: false,
  };
}
