// In Claude an ask rule beats an allow rule, so it beats a pattern of Muster's too. The TUI does not say why it asks.
import { z } from 'zod';
import { readShellLine } from '../../platform/shell-syntax';
import type { SettingsFile } from './user-settings';

const permissionsSchema = z.object({ ask: z.array(z.unknown()) }).catch({ ask: [] });

/** Looser than Claude's own matching: the rule's words may be anywhere in the command, as behind `timeout 5`. */
function mayMatch(content: string, words: string): boolean {
  let at = 0;
  for (const piece of ` ${content.replace(/:\*$/, ' *').trim()} `.split('*')) {
    const found = words.indexOf(piece, at);
    if (found < 0) return false;
    // The space that ends one piece may also start the next.
    at = found + piece.trimEnd().length;
  }
  return true;
}

/** The user's ask rule that may be about a part of this command. */
export function findAskRule(command: string, files: SettingsFile[]): string | undefined {
  const line = readShellLine(command);
  if (line.obstacle !== undefined) return undefined;
  const parts = line.commands.flatMap(({ program, args }) =>
    (['text', 'value'] as const).map((form) => ` ${[program, ...args].map((word) => word[form]).join(' ')} `),
  );
  return files
    .flatMap(({ settings }) => permissionsSchema.parse(settings.permissions).ask)
    .map(String)
    .find((rule) => {
      const content = rule === 'Bash' ? '*' : /^Bash\((.*)\)$/s.exec(rule)?.[1];
      return content !== undefined && parts.some((words) => mayMatch(content, words));
    });
}
