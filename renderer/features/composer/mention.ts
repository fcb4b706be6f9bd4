import type { SlashCommand } from '../../../shared/contract/providers/schemas';

/** The word before the caret, if it asks for suggestions: `@` anywhere, `/` at the start, or a skill's `$`. */
export interface Mention {
  sign: string;
  query: string;
  start: number;
}

export interface Suggestion {
  /** The text that replaces the mention. */
  text: string;
  description?: string;
}

const MAX_MENTION_CHARS = 300;

export function mentionAt(text: string, caret: number): Mention | undefined {
  const word = /\S*$/.exec(text.slice(Math.max(0, caret - MAX_MENTION_CHARS), caret))?.[0] ?? '';
  const [sign = ''] = word;
  const start = caret - word.length;
  return sign === '@' || sign === '$' || (sign === '/' && start === 0)
    ? { sign, query: word.slice(1), start }
    : undefined;
}

export function matchingCommands(commands: SlashCommand[], { sign, query }: Mention): Suggestion[] {
  const placeIn = ({ name }: SlashCommand): number => name.toLowerCase().indexOf(query.toLowerCase(), 1);
  return commands
    .filter((command) => placeIn(command) > 0 && (sign === '/' || command.name.startsWith(sign)))
    .sort((a, b) => placeIn(a) - placeIn(b) || (query ? a.name.length - b.name.length : 0))
    .map(({ name, description }) => ({ text: name, description }));
}

export const fileSuggestion = (path: string): Suggestion => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` });
